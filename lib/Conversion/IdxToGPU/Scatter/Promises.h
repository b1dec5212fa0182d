//===- Promises.h - Checking what a scatter is told -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_PROMISES_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_PROMISES_H

#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

/// Launches a kernel that only reports a false `sorted`.
void emitSortedCheck(Lowering &lowering, const ScatterDescription &scatter);

/// Launches a kernel that reports a false `unique`, and needs the simulator.
void emitUniqueCheck(Lowering &lowering, const ScatterDescription &scatter);

/// Returns whether an order is checked by a checksum, which needs a *tally*.
/// `clearsAnyway` says that the tally would cost no clearing of its own.
Bool takesChecksum(const ScatterDescription &scatter, Bool clearsAnyway);

/// Launches a kernel that reports a false `order` and bad indices. The tally,
/// if it needs one, is the last 8 bytes of `zeros`. So that the order is read
/// only once, the kernel also calls `visit` for each rank.
void emitOrderCheck(const ScatterJob &job, const Buffer &zeros,
                    function_ref<void(Kernel &, const Ranked &)> visit);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_PROMISES_H
