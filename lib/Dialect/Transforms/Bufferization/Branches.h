//===- Branches.h - Control flow that bufferization can follow ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_BRANCHES_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_BRANCHES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Leaves `scf.if` and loops as the only control flow of tensors. On `cf`
/// branches and on switches, upstream misses conflicts and frees buffers that
/// are still needed.
LogicalResult structureBranches(func::FuncOp function);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_BRANCHES_H
