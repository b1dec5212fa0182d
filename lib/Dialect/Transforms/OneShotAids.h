//===- OneShotAids.h - Steps around one-shot bufferization ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each keeps a program from one of the weak spots of upstream's analysis.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_ONESHOTAIDS_H
#define IDX_LIB_DIALECT_TRANSFORMS_ONESHOTAIDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Turns `cf` branches into `scf` ops, and switches of tensors into `scf.if`.
/// Otherwise upstream misses conflicts and frees buffers that are still needed.
LogicalResult liftBranches(func::FuncOp function);

/// Hides the history of a tensor from the analysis where that is safe: it takes
/// cubic time on a chain of ops that each update the result of the one before.
/// Arguments must say whether they are writable.
void cutLongChains(func::FuncOp function);

/// Copies what a loop's body, or a function that `isCalled`, would hand on
/// twice or does not own. The analysis takes each result for a buffer of its
/// own.
void separateResults(func::FuncOp function, bool isCalled);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_ONESHOTAIDS_H
