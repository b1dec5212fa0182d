//===- TileSlices.h - The slices of a tile of strided_slice_grad ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESLICES_H
#define IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESLICES_H

#include "Codegen/Arrays.h"

namespace mlir::idx {

/// Gives `tiled` the slices that `whole` has within `tile` of its destination,
/// and returns the part of `out_grad` that goes there.
Box tileSlices(ImplicitLocOpBuilder &b, StridedSliceGradOp whole,
               const Box &tile, StridedSliceGradOp tiled);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESLICES_H
