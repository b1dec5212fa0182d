//===- Chains.h - Long runs of updates of one tensor ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_CHAINS_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_CHAINS_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Upstream's analysis takes cubic time on a *chain*: ops of one block that
/// each update the result of the one before. This cuts long chains into pieces
/// that look unrelated, and that still bufferize to one buffer.
void cutLongChains(func::FuncOp function,
                   const bufferization::BufferizationOptions &options,
                   bufferization::BufferizationState &state);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_CHAINS_H
