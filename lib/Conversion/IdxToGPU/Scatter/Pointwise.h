//===- Pointwise.h - Kernels that take each update by itself --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_POINTWISE_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_POINTWISE_H

#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

Plan planPointwise(StringRef strategy, const ScatterDescription &scatter,
                   const PlannerOptions &options);

/// Launches a kernel that calls `write` with each valid update, and its offset
/// in the destination.
void emitPointwise(const ScatterJob &job,
                   function_ref<void(Kernel &, Int offset, Value data)> write);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_POINTWISE_H
