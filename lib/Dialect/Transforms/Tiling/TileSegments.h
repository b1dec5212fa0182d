//===- TileSegments.h - Tiles of the segment ops --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESEGMENTS_H
#define IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESEGMENTS_H

#include "Codegen/Arrays.h"
#include "mlir/Interfaces/TilingInterface.h"

namespace mlir::idx {

/// Computes `tile` of the destination of `whole`.
TilingResult tileSegments(ImplicitLocOpBuilder &b, SegmentIdsOp whole,
                          const Box &tile);

/// Appends the runs that start in `tile` of the ids to those before it.
TilingResult tileSegments(ImplicitLocOpBuilder &b, SegmentOffsetsOp whole,
                          const Box &tile);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_TILING_TILESEGMENTS_H
