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
// indices are resolved once, and a block gathers from a copy in shared memory.
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Offsets into a slab have 16 bits, and this one stands for a bad index.
static constexpr int64_t kNoOffset = UINT16_MAX;

namespace {
/// A *slab* is all that one outer index has of the table, or of the result.
struct StagedGather : Description {
  StagedGather(const IndexedShapes &shapes, const Array &tableArray,
               const Array &destArray)
      : Description(destArray.shape, destArray.numParts),
        dest(space.add(destArray)),
        tableSpace(tableArray.shape, tableArray.numParts),
        table(tableSpace.add(tableArray)),
        numSlabs(product(ArrayRef(shapes.table).take_front(shapes.axis))),
        rowSize(shapes.getInnerSize() * destArray.numParts),
        tableSlab(product(shapes.getRows()) * rowSize),
        destSlab(product(shapes.index) * rowSize) {
    finish(destArray.buffer.getScalarBytes());
    tableSpace.collapse();
    llvm::append_range(bounds, tableSpace.getBounds());
    VectorRules rules = tableSpace.getVectorRules();
    vectorRules.laneStrides.append(rules.laneStrides);
    vectorRules.offsets.append(rules.offsets);
    for (Int length : {rules.rowLength, tableSlab, destSlab})
      vectorRules.offsets.push_back({length, scalarBytes});
  }

  /// Returns whether staging can be done with `lanes`, and beats a map.
  Bool pays(unsigned lanes, const DeviceInfo &device) const {
    // With fewer slabs, many multiprocessors would stay idle.
    int64_t fewestSlabs = llvm::bit_floor<uint64_t>(device.multiprocessors);
    return ult(rowSize * scalarBytes, kSectorBytes) &
           !ult(numSlabs, fewestSlabs) & !ult(bounds.front(), 1 << 16) &
           !ult(idxrt::kMaxSharedBytes, tableSlab * scalarBytes) &
           ult(tableSlab - 1, kNoOffset) &
           // With fewer indices, a map leaves much of the table unread.
           !ult(destSlab * 4, tableSlab) & vectorRules.test(lanes) &
           fitsIn32Bits();
  }

  /// Returns how many slabs a block takes at a time.
  Int getSlabsPerTile() const {
    constexpr int64_t kTileBytes = 16 << 10;
    return umax(udiv(kTileBytes, umax(tableSlab, destSlab) * scalarBytes), 1);
  }

  const Access &dest;
  Space tableSpace;
  const Access &table;
  /// These count scalars.
  Int numSlabs;
  Int rowSize;
  Int tableSlab;
  Int destSlab;
};
} // namespace

/// for each scalar of a slab of the result:
///   offsets[scalar] = where a slab of the table has it
static void listOffsets(Lowering &lowering, const Addressing &addressing,
                        const StagedGather &gather, const Buffer &offsets) {
  RowsDescription indices(lowering.b, addressing);
  auto list = [&](Kernel &kernel) {
    kernel.forEachItem([&](Int scalar) {
      auto [position, column] = kernel.divide(scalar, gather.rowSize);
      Target row = indices.getRows(kernel, position).front();
      kernel.storeInt(
          offsets, scalar,
          select(row.isValid, row.offset * gather.rowSize + column, kNoOffset));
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
static void emitStagedKernel(Kernel &kernel, const StagedGather &gather,
                             const Buffer &offsets, Int slabsPerTile) {
  Type type = gather.dest.buffer.getScalarType();
  Buffer shared = kernel.allocateShared(
      type, kernel.onHost([&] { return slabsPerTile * gather.tableSlab; }));
  auto locate = [&](const Space &space, const Access &access, Int flat) {
    return access.getOffset(kernel.delinearize(flat, space.getExtents()));
  };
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
            return kernel.load(gather.table,
                               locate(gather.tableSpace, gather.table,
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
                         locate(gather.space, gather.dest,
                                first * gather.destSlab + batch[slot].first),
                         pick(places[slot].first, places[slot].second));
        });
    kernel.barrier();
  });
}

static Plan makePlan(const StagedGather &gather,
                     const PlannerOptions &options) {
  Plan plan = startPlan("staged-rows", gather, gather.vectorRules, options);
  plan.variants = {{plan.variants.front().indexBits,
                    options.getMostLanes(gather.scalarBytes)}};
  plan.batchSize = kBatchSize;
  plan.itemsAreTiles = true;
  plan.amount =
      ceilDiv(gather.numSlabs, gather.getSlabsPerTile()).getConstant();
  plan.scratchBytes = (gather.destSlab * sizeof(uint16_t)).getConstant();
  return plan;
}

static void emitStaged(Lowering &lowering, const Addressing &addressing,
                       const StagedGather &gather) {
  ImplicitLocOpBuilder &b = lowering.b;
  Plan plan = lowering.show("dest", gather, makePlan(gather, lowering.options));
  Int slabsPerTile = gather.getSlabsPerTile();
  Int numTiles = ceilDiv(gather.numSlabs, slabsPerTile);
  Buffer offsets = Buffer::allocate(b, b.getI16Type(), gather.destSlab);
  listOffsets(lowering, addressing, gather, offsets);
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
  StagedGather gather(addressing.shapes, table, dest);
  unsigned lanes = lowering.options.getMostLanes(gather.scalarBytes);
  emitIf(
      gather.pays(lanes, lowering.options.device),
      [&] { emitStaged(lowering, addressing, gather); }, emitAsMap);
}
