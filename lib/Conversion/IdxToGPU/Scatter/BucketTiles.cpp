//===- BucketTiles.cpp - Updates grouped by bucket ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/BucketTiles.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kTileSize = BucketLayout::kTileSize;

static void copyTile(Kernel &kernel, const Buffer &from, const Buffer &to,
                     Int tile) {
  unsigned lanes = kMaxAccessBytes / from.getScalarBytes();
  kernel.forEachInBlock(kTileSize / lanes, [&](Int vector) {
    kernel.store(to, tile * kTileSize + vector * lanes,
                 kernel.load(from, vector * lanes, lanes));
  });
}

void kernels::emitGroupKernel(Kernel &kernel, const ExactSums &sums,
                              const BucketTiles &tiles,
                              const CrowdedBuckets &crowded) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  const BucketLayout &layout = tiles.layout;
  Type i32 = b.getI32Type();
  Buffer keys = kernel.allocateShared(b.getI16Type(), kTileSize);
  Buffer values =
      kernel.allocateShared(tiles.values.getScalarType(), kTileSize);
  // The size of each piece and later its start, then these two.
  Int numPlaced = layout.numBuckets;
  Int top = kernel.onHost([&] { return layout.numBuckets + 1; });
  Buffer counters =
      kernel.allocateShared(i32, kernel.onHost([&] { return top + 1; }));

  kernel.forEachTile([&](Int tile) {
    kernel.clearInBlock(counters, 0, counters.size);
    SmallVector<ElementUpdate> updates =
        sums.read(kernel, kernel.getBatch(tile));
    kernel.barrier();
    SmallVector<Int> ranks;
    Int highest = 1;
    for (const ElementUpdate &update : updates) {
      auto count = [&] {
        Int bucket = layout.locate(kernel, update.element).first;
        return kernel.fetchAndAdd(counters, bucket, 1).getValue();
      };
      ranks.emplace_back(
          b, emitGuarded(update.counts, count, Int(0).materialize(b, i32)));
      highest = umax(highest, sums.getExponent(kernel, update.value));
    }
    kernel.fetchAndMax(counters, top, highest);
    kernel.barrier();

    kernel.forEachInBlock(layout.numBuckets, [&](Int bucket) {
      Int size(b, kernel.load(counters, bucket));
      Int start = kernel.fetchAndAdd(counters, numPlaced, size);
      kernel.storeInt(counters, bucket, start);
      kernel.storeInt(tiles.pieces, tiles.getPieceOffset(bucket, tile),
                      (size << 16) | start);
    });
    emitIf(kernel.getThreadId() == 0, [&] {
      kernel.store(tiles.pieces, tiles.getTopOffset(tile),
                   kernel.load(counters, top));
      emitIf(tile == 0, [&] { crowded.clear(kernel); });
    });
    kernel.barrier();

    for (size_t slot : llvm::seq(updates.size()))
      emitIf(updates[slot].counts, [&] {
        auto [bucket, key] = layout.locate(kernel, updates[slot].element);
        Int place = Int(b, kernel.load(counters, bucket)) + ranks[slot];
        kernel.storeInt(keys, place, key);
        kernel.store(values, place, updates[slot].value);
      });
    kernel.barrier();
    copyTile(kernel, keys, tiles.keys, tile);
    copyTile(kernel, values, tiles.values, tile);
  });
}
