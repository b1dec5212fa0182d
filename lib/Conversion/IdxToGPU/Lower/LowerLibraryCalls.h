//===- LowerLibraryCalls.h - Kernels for the runtime's calls --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWERLIBRARYCALLS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWERLIBRARYCALLS_H

#include "Conversion/IdxToGPU/Emit/Launch.h"

namespace mlir::idx::kernels {

/// Replaces the runtime's sorts, lists and clears within `ops` by kernels.
void lowerLibraryCalls(ArrayRef<Operation *> ops, KernelModule &module,
                       const PlannerOptions &options);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWERLIBRARYCALLS_H
