//===- Math.h - Functions that a GPU has no instruction for ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CUDA's libdevice is not linked: compiling needs no Toolkit, and cuda-sim
// gives the bits that a GPU does.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_MATH_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_MATH_H

#include "mlir/IR/Operation.h"

namespace mlir::idx::kernels {

/// Returns whether `op` is a `math` op that a kernel may hold.
bool isSupportedMath(Operation *op);

/// Restates the functions in `ops` that have no exact instruction.
void expandMath(ArrayRef<Operation *> ops);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_MATH_H
