//===- EmitScatter.h - From a scatter to kernels --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H

#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

/// Chooses a strategy, at run time if need be, and emits it. With an empty
/// destination it does not look at the indices.
void emitScatter(Lowering &lowering, StringRef subject,
                 const ScatterDescription &scatter);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H
