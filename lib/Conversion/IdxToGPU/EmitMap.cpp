//===- EmitMap.cpp - Kernels that write each element once -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/ControlFlow.h"
#include "Emitters.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// for each batch of points:
///   data = source(points), for every output
///   dest[points] = data, for every output
static void emitMapKernel(Kernel &kernel, const MapDescription &map) {
  kernel.forEachBatch(map.space, [&](ArrayRef<Point> points) {
    SmallVector<SmallVector<Value>, 2> data;
    for (const MapDescription::Output &output : map.outputs)
      data.push_back(output.source->read(kernel, points));

    for (auto [slot, point] : llvm::enumerate(points)) {
      for (auto [output, values] : llvm::zip_equal(map.outputs, data)) {
        const Access &dest = *output.dest;
        Int offset = dest.getOffset(point.coordinates);
        Value value = values[slot];
        emitIf(point.isActive & output.isWanted,
               [&] { kernel.store(dest, offset, value); });
      }
    }
  });
}

void kernels::emitMap(Lowering &lowering, StringRef subject,
                      const MapDescription &map) {
  Int size = product(map.space.getExtents());
  emitIf(size != 0, [&] {
    lowering.launchBest("map", lowering.plan(subject, map), map, size,
                        [&](Kernel &kernel) { emitMapKernel(kernel, map); });
  });
}

void kernels::emitMap(Lowering &lowering, StringRef subject, const Array &dest,
                      ReaderFactory makeSource) {
  emitMap(lowering, subject, MapDescription({{dest, makeSource}}));
}

void kernels::emitIndexCheck(Lowering &lowering, const Addressing &addressing) {
  if (!IndexedOpInterface(addressing.op).canReportIndexError())
    return;
  RowsDescription indices(lowering.b, addressing);
  auto check = [&](Kernel &kernel) {
    kernel.forEachBatch(indices.space, [&](ArrayRef<Point> points) {
      indices.rows.resolve(kernel, points);
    });
  };
  emitIf(indices.numPositions != 0, [&] {
    lowering.launchBest("check", lowering.plan("indices", indices), indices,
                        indices.numPositions, check);
  });
}
