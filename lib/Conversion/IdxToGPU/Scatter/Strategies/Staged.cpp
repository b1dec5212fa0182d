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

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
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
static void combineRuns(Kernel &kernel, const ScatterDescription &scatter,
                        const Order &order, Int outersPerTile,
                        const Tile &tile) {
  Int size = tile.numOuter * scatter.numRows * scatter.numInner;
  auto combineRun = [&](Place local, Run run) {
    emitIf((run.begin != run.end) | scatter.startsAsZeros, [&] {
      auto read = [&](ArrayRef<Int> ranks) {
        return llvm::map_to_vector(ranks, [&](Int rank) {
          return kernel.load(
              tile.updates,
              scatter.getNumber(local.at(rank), scatter.numPositions));
        });
      };
      Value total = combineInBlocks(kernel, scatter.combiner,
                                    scatter.getAccumulatorType(), run.begin,
                                    run.end, read);
      Place place{tile.firstOuter + local.outer, local.slot, local.inner};
      scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place),
                          run.end - run.begin, total);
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
      combineRun(local, run);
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
      combineRuns(kernel, scatter, order, outersPerTile, tile);
      kernel.barrier();
    });
  });
}

/// Returns how many outer indices a block takes.
static Int getOutersPerTile(const ScatterDescription &scatter) {
  constexpr int64_t kTileBytes = 16 << 10;
  Int perOuter =
      umax(scatter.numPositions, scatter.numRows) * getRowBytes(scatter);
  return umin(umax(udiv(kTileBytes, umax(perOuter, 1)), 1), scatter.numOuter);
}

namespace {
class StagedStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "staged"; }
  bool usesOrder() const override { return true; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    return combiner.overwrites() ? "arithmetic" : "";
  }

  /// The updates of one outer index must fit in shared memory on every chip.
  Bool canRun(const ScatterDescription &scatter) const override {
    return ule(scatter.numPositions * getRowBytes(scatter),
               idxrt::kMaxSharedBytes);
  }

  /// Each block walks all the rows, so they must not far outnumber the updates.
  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    Int mostRows = scatter.numPositions * (scatter.startsAsZeros ? 32 : 4);
    return ult(getRowBytes(scatter), kSectorBytes) & ule(64, scatter.numOuter) &
           ule(scatter.numRows, mostRows) &
           (isLarge(scatter) | !hasFastAtomics(scatter, device));
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Plan plan = startPlan(getName(), scatter, scatter.sourceRules, options);
    plan.dropMiddleVariants();
    // Shared memory limits the blocks at work, so each needs more threads.
    plan.threads = 512;
    plan.batchSize = kBatchSize;
    plan.keepResident(4, options.device);
    plan.itemsAreTiles = true;
    plan.amount =
        ceilDiv(scatter.numOuter, getOutersPerTile(scatter)).getConstant();
    plan.scratchBytes =
        Order::countScratchBytes(scatter, plan, /*goesByRows=*/true,
                                 {/*ranks=*/true})
            .getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    Order order(job, {/*ranks=*/true});
    // The kernel is bound by its instructions, and a constant 1 saves a
    // division for each element.
    Int outersPerTile = getOutersPerTile(job.scatter);
    emitIf(
        outersPerTile == 1, [&] { launchTiles(job, order, 1); },
        [&] { launchTiles(job, order, outersPerTile); });
  }
};
} // namespace

const ScatterStrategy &kernels::getStagedStrategy() {
  static const StagedStrategy strategy;
  return strategy;
}
