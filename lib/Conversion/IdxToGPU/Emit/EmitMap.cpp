//===- EmitMap.cpp - Kernels that write each element once -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// For a dense destination whose rows allow only narrow vectors. They are read
/// as usual, and pass through shared memory to be stored as the widest.
///
///   for each tile:
///     shared = source(tile)
///     dest[tile] = shared
static void emitJoiningKernel(Kernel &kernel, const MapDescription &map,
                              Int size) {
  const Buffer &dest = map.outputs.front().dest->buffer;
  Int origin = map.outputs.front().dest->origin;
  int64_t wide = kMaxAccessBytes / dest.getScalarBytes();
  int64_t tileSize = kernel.getItemsPerTile() * kernel.getLanes();
  // The tile lies in shared memory as it does among the aligned vectors.
  Int shift = kernel.onHost([&] { return urem(dest.address + origin, wide); });
  Buffer shared = kernel.allocateShared(dest.getScalarType(), tileSize + wide);

  kernel.forEachTile([&](Int tile) {
    Int first = tile * tileSize;
    SmallVector<Item> batch = kernel.getBatch(tile);
    SmallVector<Value> data = map.outputs.front().source->read(
        kernel, kernel.getPoints(map.space, batch));
    for (size_t slot : llvm::seq(batch.size()))
      emitIf(batch[slot].isActive, [&] {
        kernel.store(shared, batch[slot].first - first + shift, data[slot]);
      });
    kernel.barrier();

    Int end = shift + umin(size - first, tileSize);
    auto copy = [&](Int at, unsigned count) {
      kernel.store(dest, origin + first + at - shift,
                   kernel.load(shared, at, count));
    };
    kernel.forEachInBlock(ceilDiv(end, wide), [&](Int vector) {
      Int at = vector * wide;
      emitIf(
          ult(at, shift) | ult(end, at + wide),
          [&] {
            emitFor(kernel.getBuilder(), kernel.getIndexType(), umax(at, shift),
                    umin(at + wide, end), 1, [&](Int one) { copy(one, 1); });
          },
          [&] { copy(at, wide); });
    });
    kernel.barrier();
  });
}

void kernels::emitMap(Lowering &lowering, StringRef subject,
                      const MapDescription &map) {
  Int size = product(map.space.getExtents());
  emitIf(size != 0, [&] {
    Plan plan = lowering.plan(subject, map);
    lowering.launchBest("map", plan, size, [&](Kernel &kernel) {
      if (plan.joinsStores &&
          kernel.getLanes() * map.scalarBytes < kMaxAccessBytes)
        return emitJoiningKernel(kernel, map, size);
      kernel.forEachBatch(map.space, [&](ArrayRef<Point> points) {
        writeOutputs(kernel, map.outputs, points);
      });
    });
  });
}

void kernels::emitMap(Lowering &lowering, StringRef subject, const Array &dest,
                      ReaderFactory makeSource) {
  emitMap(lowering, subject, MapDescription({{dest, makeSource}}));
}

void kernels::forEachRow(Lowering &lowering, StringRef name,
                         const RowsDescription &indices,
                         function_ref<void(Kernel &, const Target &)> body) {
  auto emitKernel = [&](Kernel &kernel) {
    // A point that pads a batch repeats the last one.
    kernel.forEachBatch(indices.space, [&](ArrayRef<Point> points) {
      for (const Target &row : indices.rows.resolve(kernel, points))
        body(kernel, row);
    });
  };
  emitIf(indices.numPositions != 0, [&] {
    lowering.launchBest(name, lowering.plan("indices", indices),
                        indices.numPositions, emitKernel);
  });
}
