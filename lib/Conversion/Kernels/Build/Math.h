//===- Math.h - Functions that have no instruction ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// No library is called. So compiling needs no CUDA Toolkit, cuda-sim gives the
// bits that a GPU does, and a CPU computes them in vectors.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_BUILD_MATH_H
#define IDX_LIB_CONVERSION_KERNELS_BUILD_MATH_H

#include "mlir/IR/Operation.h"

namespace mlir::idx::kernels {

/// Returns whether `op` is a `math` op that a kernel may hold.
bool isSupportedMath(Operation *op);

/// Restates the functions in `ops` that have no exact instruction.
void expandMath(ArrayRef<Operation *> ops);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_BUILD_MATH_H
