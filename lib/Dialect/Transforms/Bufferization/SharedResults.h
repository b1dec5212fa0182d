//===- SharedResults.h - Results that have a buffer to themselves ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SHAREDRESULTS_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SHAREDRESULTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Copies what a loop's body, or a function that `isCalled`, would hand on
/// twice or does not own. Upstream's analysis takes each result for a buffer of
/// its own.
void copySharedResults(func::FuncOp function, bool isCalled);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SHAREDRESULTS_H
