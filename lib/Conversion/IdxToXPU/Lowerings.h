//===- Lowerings.h - The lowering of each op to XDNN calls ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function emits where the library's builder points.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_LOWERINGS_H
#define IDX_LIB_CONVERSION_IDXTOXPU_LOWERINGS_H

#include "Conversion/IdxToXPU/Library.h"

namespace mlir::idx::xpu {

void lower(Library &library, GatherOp op);

/// For a plain sum. `initial` holds what the op adds to; by default its
/// destination.
void lower(Library &library, ScatterOpInterface op, Value initial);

// These fail with a diagnostic if they need a sum that XDNN lacks.
LogicalResult lower(Library &library, IndexPutGradOp op);
LogicalResult lower(Library &library, SelectGradOp op);
LogicalResult lower(Library &library, SumToOp op);

void lower(Library &library, StridedSliceGradOp op);

/// Returns whether `op` is a copy or fill that XDNN can do.
bool isCopyOrFill(Operation *op);
void lowerCopyOrFill(Library &library, Operation *op);

/// Emits a clone of `op` that works on copies of its operands on the host.
void runOnHost(Library &library, Operation *op);

/// XDNN uses no promise, but a false one must fail as on the other targets.
void checkPromisesOnHost(Library &library, ScatterOpInterface op);

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_LOWERINGS_H
