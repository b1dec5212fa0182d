//===- bufferize.cpp - Bufferizes a file without the pipelines ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/BufferizableOpInterfaceImpl.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<idx::IdxDialect, func::FuncDialect, tensor::TensorDialect>();
  idx::registerBufferizationDependencies(registry);
  MLIRContext context(registry);
  auto module = parseSourceFile<ModuleOp>(argv[argc - 1], &context);
  PassManager pm(&context);
  pm.addPass(idx::createIdxBufferizePass());
  if (!module || failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
