//===- EmitGather.cpp - Gathers, staged where that pays -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A gather is a map, except along an inner axis, where a map would fetch a few
// bytes at a time and resolve the same indices for every outer index. There the
// indices are resolved once, and a block gathers from a copy in shared memory
// or, if that would not fit, in sorted order.
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Emit/SlabGather.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Offsets into a slab have 16 bits, and this one stands for a bad index.
static constexpr int64_t kNoOffset = UINT16_MAX;

/// Returns what it takes to copy both the table and the result in vectors.
static VectorRules getStagingRules(const SlabGather &gather) {
  VectorRules rules = gather.vectorRules,
              table = gather.tableSpace.getVectorRules();
  rules.laneStrides.append(table.laneStrides);
  rules.offsets.append(table.offsets);
  for (Int length : {table.rowLength, gather.tableSlab})
    rules.offsets.push_back({length, gather.scalarBytes});
  return rules;
}

/// Returns whether staging can be done, and beats a map.
static Bool stagingPays(const SlabGather &gather,
                        const PlannerOptions &options) {
  // With fewer slabs, many multiprocessors would stay idle.
  int64_t fewestSlabs =
      llvm::bit_floor<uint64_t>(options.device.multiprocessors);
  return gather.isNarrowAndDense() & ule(fewestSlabs, gather.numSlabs) &
         ule(1 << 16, gather.bounds.front()) &
         ule(gather.tableSlab * gather.scalarBytes, idxrt::kMaxSharedBytes) &
         ule(gather.tableSlab, kNoOffset) &
         getStagingRules(gather).test(
             options.getMostLanes(gather.scalarBytes)) &
         fitIn32Bits(gather.bounds);
}

/// Returns how many slabs a block takes at a time.
static Int getSlabsPerTile(const SlabGather &gather) {
  constexpr int64_t kTileBytes = 16 << 10;
  Int slabBytes = umax(gather.tableSlab, gather.destSlab) * gather.scalarBytes;
  return umax(udiv(kTileBytes, slabBytes), 1);
}

/// for each scalar of a slab of the result:
///   offsets[scalar] = where a slab of the table has it
static void listOffsets(Lowering &lowering, const SlabGather &gather,
                        const Buffer &offsets) {
  RowsDescription indices(lowering.b, gather.addressing);
  auto list = [&](Kernel &kernel) {
    kernel.forEachItem([&](Int scalar) {
      kernel.storeInt(
          offsets, scalar,
          gather.getSources(kernel, indices, scalar, kNoOffset).front());
    });
  };
  unsigned indexBits =
      makePlan(indices, lowering.options).variants.back().indexBits;
  lowering.launchScalar("offsets", indexBits, gather.destSlab, /*batchSize=*/1,
                        list);
}

/// for each tile of slabs:
///   shared = table[tile]
///   dest[tile] = shared[offsets], slab by slab
static void emitStagedKernel(Kernel &kernel, const SlabGather &gather,
                             const Buffer &offsets, Int slabsPerTile) {
  Type type = gather.dest.buffer.getScalarType();
  Buffer shared = kernel.allocateShared(
      type, kernel.onHost([&] { return slabsPerTile * gather.tableSlab; }));
  auto pick = [&](Int slab, Value scalars) {
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(kernel.getLanes())) {
      Int offset = kernel.getIntLane(scalars, lane);
      lanes.push_back(emitGuarded(
          offset != kNoOffset,
          [&] { return kernel.load(shared, slab * gather.tableSlab + offset); },
          kernel.getZero(type, /*count=*/1)));
    }
    return kernel.fromLanes(lanes);
  };

  kernel.forEachTile([&](Int tile) {
    Int first = tile * slabsPerTile;
    Int count =
        slabsPerTile.is(1) ? 1 : umin(slabsPerTile, gather.numSlabs - first);
    kernel.forEachBatchInBlock(
        count * gather.tableSlab, [&](ArrayRef<Item> batch) {
          auto data = llvm::map_to_vector(batch, [&](const Item &item) {
            return kernel.load(
                gather.table,
                gather.getTableOffset(kernel,
                                      first * gather.tableSlab + item.first));
          });
          for (size_t slot : llvm::seq(batch.size()))
            kernel.store(shared, batch[slot].first, data[slot]);
        });
    kernel.barrier();
    kernel.forEachBatchInBlock(
        count * gather.destSlab, [&](ArrayRef<Item> batch) {
          auto places = llvm::map_to_vector(batch, [&](const Item &item) {
            Shape place =
                kernel.delinearize(item.first, {slabsPerTile, gather.destSlab});
            return std::pair(place[0],
                             kernel.load(offsets, place[1], kernel.getLanes()));
          });
          for (size_t slot : llvm::seq(batch.size()))
            kernel.store(gather.dest,
                         gather.getDestOffset(kernel, first * gather.destSlab +
                                                          batch[slot].first),
                         pick(places[slot].first, places[slot].second));
        });
    kernel.barrier();
  });
}

static Plan makePlan(const SlabGather &gather, const PlannerOptions &options) {
  Plan plan = startPlan("staged-rows", gather, gather.vectorRules, options);
  plan.variants = {{plan.variants.front().indexBits,
                    options.getMostLanes(gather.scalarBytes)}};
  plan.batchSize = kBatchSize;
  plan.itemsAreTiles = true;
  plan.amount = ceilDiv(gather.numSlabs, getSlabsPerTile(gather)).getConstant();
  plan.scratchBytes = (gather.destSlab * sizeof(uint16_t)).getConstant();
  return plan;
}

static void emitStaged(Lowering &lowering, const SlabGather &gather) {
  ImplicitLocOpBuilder &b = lowering.b;
  Plan plan = lowering.show("dest", gather, makePlan(gather, lowering.options));
  Int slabsPerTile = getSlabsPerTile(gather);
  Int numTiles = ceilDiv(gather.numSlabs, slabsPerTile);
  Buffer offsets = Buffer::allocate(b, b.getI16Type(), gather.destSlab);
  listOffsets(lowering, gather, offsets);
  lowering.launch("staged", plan, plan.variants.front(), numTiles,
                  [&](Kernel &kernel) {
                    emitStagedKernel(kernel, gather, offsets, slabsPerTile);
                  });
  offsets.free(b);
}

void kernels::emitGather(Lowering &lowering, const Addressing &addressing,
                         const Array &table, const Array &dest) {
  auto emitAsMap = [&] {
    emitMap(lowering, "dest", dest, [&](Space &space) {
      return readGathered(lowering.b, space, addressing, table);
    });
  };
  // Batches have indices of their own.
  if (addressing.shapes.axis == 0 || addressing.shapes.batchDims != 0)
    return emitAsMap();
  SlabGather gather(addressing, table, dest);
  emitIf(
      stagingPays(gather, lowering.options),
      [&] { emitStaged(lowering, gather); },
      [&] {
        emitIf(
            sortingPays(gather), [&] { emitSortedGather(lowering, gather); },
            emitAsMap);
      });
}
