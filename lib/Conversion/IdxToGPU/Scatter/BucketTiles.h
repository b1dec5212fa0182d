//===- BucketTiles.h - Updates grouped by bucket --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETTILES_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETTILES_H

#include "Conversion/IdxToGPU/Scatter/BucketLayout.h"
#include "Conversion/IdxToGPU/Scatter/ExactSums.h"

namespace mlir::idx::kernels {

/// The updates, tile by tile, with each tile grouped by bucket.
struct BucketTiles {
  BucketTiles(ImplicitLocOpBuilder &b, const BucketLayout &layout,
              Type scalarType)
      : b(b), layout(layout),
        keys(Buffer::allocate(b, b.getI16Type(),
                              layout.numTiles * BucketLayout::kTileSize)),
        values(Buffer::allocate(b, scalarType, keys.size)),
        pieces(Buffer::allocate(b, b.getI32Type(),
                                (layout.numBuckets + 1) * layout.numTiles)) {}

  ~BucketTiles() {
    for (const Buffer &buffer : {keys, values, pieces})
      buffer.free(b);
  }

  Int getPieceOffset(Int bucket, Int tile) const {
    return bucket * layout.numTiles + tile;
  }
  Int getTopOffset(Int tile) const {
    return layout.numBuckets * layout.numTiles + tile;
  }

  ImplicitLocOpBuilder &b;
  const BucketLayout &layout;
  /// The number of each update's element within its bucket.
  Buffer keys;
  Buffer values;
  /// The size and start of each piece, in 16 bits each. Then the highest
  /// exponent of each tile.
  Buffer pieces;
};

/// Emits the kernel that fills `tiles`, and clears `crowded`.
void emitGroupKernel(Kernel &kernel, const ExactSums &sums,
                     const BucketTiles &tiles, const CrowdedBuckets &crowded);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETTILES_H
