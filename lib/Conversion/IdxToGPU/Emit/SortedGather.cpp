//===- SortedGather.cpp - Gathers from slabs that outgrow shared memory ---===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The result's slab is cut into tiles that fit in shared memory, and the
// scalars of each are sorted once by where the table has them. A block then
// reads its slab of the table in ascending order, so that neighbouring threads
// share sectors, and puts its tile together in shared memory.
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/SlabGather.h"
#include "Conversion/IdxToGPU/Emit/Sort.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
/// A sort's key is a tile, then an offset into a slab of the table.
struct TileLayout {
  explicit TileLayout(const SlabGather &gather)
      : numTiles(umax(ceilDiv(gather.destSlab * gather.scalarBytes,
                              idxrt::kMaxSharedBytes - kLineBytes),
                      1)),
        tileSize(alignTo(ceilDiv(gather.destSlab, numTiles),
                         kLineBytes / gather.scalarBytes)),
        keysPerTile(gather.tableSlab + 1) {
    numTiles = ceilDiv(gather.destSlab, umax(tileSize, 1));
  }

  Int numTiles;
  Int tileSize;
  /// The last stands for a bad index.
  Int keysPerTile;
};
} // namespace

Bool kernels::sortingPays(const SlabGather &gather) {
  TileLayout layout(gather);
  // A shorter slab stays in L1, and the tiles of a longer one share no sectors.
  Int slabBytes = gather.tableSlab * gather.scalarBytes;
  Bool sharesSectors = ule(16 << 10, slabBytes) & ule(slabBytes, 1 << 20);
  Bool outlastsSort = ule(32, gather.numSlabs) & ule(4096, gather.destSlab) &
                      ule(1 << 23, gather.bounds.front());
  return gather.isNarrowAndDense() & sharesSectors & outlastsSort &
         ule(layout.numTiles * layout.keysPerTile, kMax32BitBound);
}

/// for each slab and tile:
///   shared[sorted scalars] = table[slab, sorted offsets]
///   dest[slab, tile] = shared
static void emitTileKernel(Kernel &kernel, const SlabGather &gather,
                           const TileLayout &layout, const Sort &sort) {
  const Buffer &table = gather.table.buffer;
  // One more scalar takes the padding of a batch.
  Buffer shared =
      kernel.allocateShared(table.getScalarType(),
                            kernel.onHost([&] { return layout.tileSize + 1; }));
  kernel.forEachTile([&](Int number) {
    Shape at = kernel.delinearize(number, {gather.numSlabs, layout.numTiles});
    Int slab = at[0], tile = at[1], first = tile * layout.tileSize;
    Int size = umin(layout.tileSize, gather.destSlab - first);
    kernel.forEachPaddedBatchInBlock(size, [&](ArrayRef<Item> batch) {
      SmallVector<Int> sources, places;
      for (const Item &item : batch) {
        Int rank = first + item.first;
        sources.push_back(kernel.loadInt(sort.sortedKeys, rank) -
                          tile * layout.keysPerTile);
        places.push_back(kernel.loadInt(sort.sortedValues, rank) - first);
      }
      auto data = llvm::map_to_vector(sources, [&](Int source) {
        Bool isValid = ult(source, gather.tableSlab);
        Int scalar = slab * gather.tableSlab + select(isValid, source, 0);
        return kernel.zeroUnless(
            isValid, kernel.load(table, gather.getTableOffset(kernel, scalar)));
      });
      // A branch around each store would keep its load from starting early.
      for (auto [item, place, scalar] : llvm::zip_equal(batch, places, data))
        kernel.store(shared, select(item.isActive, place, layout.tileSize),
                     scalar);
    });
    kernel.barrier();
    unsigned lanes = kernel.getLanes();
    kernel.forEachInBlock(udiv(size, lanes), [&](Int vector) {
      Int scalar = slab * gather.destSlab + first + vector * lanes;
      kernel.store(gather.dest, gather.getDestOffset(kernel, scalar),
                   kernel.load(shared, vector * lanes, lanes));
    });
    kernel.barrier();
  });
}

void kernels::emitSortedGather(Lowering &lowering, const SlabGather &gather) {
  ImplicitLocOpBuilder &b = lowering.b;
  TileLayout layout(gather);
  Int numBlocks = gather.numSlabs * layout.numTiles;
  Plan plan =
      startPlan("sorted-tiles", gather, gather.vectorRules, lowering.options);
  plan.dropMiddleVariants();
  plan.threads = 512;
  plan.batchSize = 8;
  plan.keepResident(3, lowering.options.device);
  plan.itemsAreTiles = true;
  plan.amount = numBlocks.getConstant();
  plan.scratchBytes = (gather.destSlab * 3 * sizeof(uint32_t)).getConstant();
  lowering.show("dest", gather, plan);

  Scratch scratch(b);
  Sort sort;
  sort.request(scratch, b.getI32Type(), gather.destSlab);
  sort.requestState(scratch, b.getI32Type());
  scratch.allocate();
  RowsDescription indices(b, gather.addressing);
  auto getKeys = [&](Kernel &kernel, ArrayRef<Int> scalars) {
    SmallVector<Int> keys =
        gather.getSources(kernel, indices, scalars, gather.tableSlab);
    for (auto [key, scalar] : llvm::zip_equal(keys, scalars))
      key = key +
            kernel.divide(scalar, layout.tileSize).first * layout.keysPerTile;
    return keys;
  };
  sort.emit(lowering,
            makePlan(indices, lowering.options).variants.back().indexBits,
            layout.numTiles * layout.keysPerTile, /*numRuns=*/0, getKeys);
  lowering.launchBest("tiles", plan, numBlocks, [&](Kernel &kernel) {
    emitTileKernel(kernel, gather, layout, sort);
  });
}
