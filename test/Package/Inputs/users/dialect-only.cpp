//===- dialect-only.cpp - Uses the dialect, and nothing else of idx -------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/IR/Idx.h"

int main() {
  mlir::MLIRContext context;
  context.loadDialect<mlir::idx::IdxDialect>();
  llvm::outs() << mlir::idx::SliceAttr::get(&context, 1, std::nullopt, 2)
               << '\n';
  return 0;
}
