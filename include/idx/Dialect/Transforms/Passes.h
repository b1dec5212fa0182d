//===- Passes.h - Passes on the idx dialect -------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_TRANSFORMS_PASSES_H
#define IDX_DIALECT_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::idx {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "idx/Dialect/Transforms/Passes.h.inc"

} // namespace mlir::idx

#endif // IDX_DIALECT_TRANSFORMS_PASSES_H
