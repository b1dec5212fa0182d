//===- Staged.cpp - Sums from shared memory, for inner axes ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where many outer indices share the index array, and a row of each is only a
// few bytes, owners would fetch scattered bytes from memory. So the indices are
// sorted once, and each block reads its updates in their own order and lays
// them out in shared memory in sorted order, where runs are cheap to walk.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Summation.h"
#include "Conversion/IdxToGPU/Scatter/Order.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
/// The outer indices that a block has in shared memory.
struct Tile {
  /// `[numOuter, positions, inner]`, in sorted order.
  const Buffer &updates;
  Int firstOuter;
  Int numOuter;
};
} // namespace

/// for each update of the tile:
///   shared[outer, rank of its position, inner] = update
static void stage(Kernel &kernel, const ScatterDescription &scatter,
                  const Order &order, Int outersPerTile, const Tile &tile) {
  unsigned lanes = kernel.getLanes();
  unsigned ranksPerVector = scatter.lanesArePositions ? lanes : 1;
  Int size = tile.numOuter * scatter.numPositions * scatter.numInner;
  kernel.forEachBatchInBlock(size, [&](ArrayRef<Item> batch) {
    SmallVector<Place> locals, places;
    SmallVector<SmallVector<Int>, kBatchSize> ranks;
    for (const Item &item : batch) {
      Place local = scatter.getPlace(kernel, item.first, outersPerTile,
                                     scatter.numPositions);
      locals.push_back(local);
      places.push_back(
          {tile.firstOuter + local.outer, local.slot, local.inner});
      ranks.push_back(order.getRanks(kernel, local.slot, ranksPerVector));
    }
    SmallVector<Value> data = scatter.readUpdates(kernel, places);

    for (size_t slot : llvm::seq(batch.size())) {
      for (auto [lane, rank] : llvm::enumerate(ranks[slot]))
        kernel.store(
            tile.updates,
            scatter.getNumber(locals[slot].at(rank), scatter.numPositions),
            ranksPerVector == 1 ? data[slot]
                                : kernel.getLane(data[slot], lane));
    }
  });
}

/// for each element of the tile's destination:
///   dest[element] += the sum of its run in shared memory
static void sumRuns(Kernel &kernel, const ScatterDescription &scatter,
                    const Order &order, Int outersPerTile, const Tile &tile) {
  Type wide = getAccumulatorType(scatter.getScalarType());
  bool writesZeros = scatter.update == ScatterDescription::Update::AddToZeros;
  Int size = tile.numOuter * scatter.numRows * scatter.numInner;
  auto sumRun = [&](Place local, Run run) {
    emitIf((run.begin != run.end) | writesZeros, [&] {
      auto read = [&](ArrayRef<Int> ranks) {
        return llvm::map_to_vector(ranks, [&](Int rank) {
          return kernel.load(
              tile.updates,
              scatter.getNumber(local.at(rank), scatter.numPositions));
        });
      };
      Value sum = sumInBlocks(kernel, wide, run.begin, run.end, read);
      Place place{tile.firstOuter + local.outer, local.slot, local.inner};
      scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place), sum);
    });
  };
  kernel.forEachBatchInBlock(size, /*width=*/1, [&](ArrayRef<Item> batch) {
    SmallVector<std::pair<Place, Run>, kBatchSize> owned;
    for (const Item &item : batch) {
      Place local =
          scatter.getPlace(kernel, item.first, outersPerTile, scatter.numRows);
      owned.emplace_back(local, order.getRun(kernel, local.slot));
    }
    for (auto [local, run] : owned)
      sumRun(local, run);
  });
}

static void launchTiles(const ScatterJob &job, const Order &order,
                        Int outersPerTile) {
  const ScatterDescription &scatter = job.scatter;
  Int tileSize = outersPerTile * scatter.numPositions * scatter.numInner;
  Int numTiles = ceilDiv(scatter.numOuter, outersPerTile);
  job.launch("staged", numTiles, [&](Kernel &kernel) {
    Buffer shared = kernel.allocateShared(scatter.getScalarType(), tileSize);
    kernel.forEachTile([&](Int number) {
      Int first = number * outersPerTile;
      Tile tile{shared, first,
                outersPerTile.is(1)
                    ? 1
                    : umin(outersPerTile, scatter.numOuter - first)};
      stage(kernel, scatter, order, outersPerTile, tile);
      kernel.barrier();
      sumRuns(kernel, scatter, order, outersPerTile, tile);
      kernel.barrier();
    });
  });
}

void kernels::emitStaged(const ScatterJob &job) {
  Order order(job, Order::Use::Ranks);
  // The kernel is bound by its instructions, and a constant 1 saves a division
  // for each element.
  Int outersPerTile = getOutersPerTile(job.scatter);
  emitIf(
      outersPerTile == 1, [&] { launchTiles(job, order, 1); },
      [&] { launchTiles(job, order, outersPerTile); });
}
