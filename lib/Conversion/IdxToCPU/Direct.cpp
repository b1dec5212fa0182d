//===- Direct.cpp - Scatters that need no totals --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An extreme and an overwrite round nothing, so the destination itself can hold
// what they have found so far.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToCPU/Scatter.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

Bool cpu::directWritesPay(const ScatterJob &job) {
  // With more updates to a row, threads gain by copies of the destination.
  constexpr int64_t kMostUpdatesInRow = 16;
  Combiner combiner = job.combiner;
  bool isExact = combiner.overwrites() || combiner.isMax() || combiner.isMin();
  if (!isExact || job.scatter.hasUniqueRows)
    return false;
  return ule(job.scatter.numInner, kWidestNarrowRow) &
         ule(udiv(job.positionsInGroup, kMostUpdatesInRow), job.rowsInGroup);
}

static void applyGroup(const ScatterJob &job, Task &task, Group group) {
  ImplicitLocOpBuilder &b = job.b;
  const ScatterDescription &scatter = job.scatter;
  const Access &table = scatter.dest.getTable();
  Combiner combiner = job.combiner;
  Type type = scatter.getScalarType();
  auto write = [&](Int row, function_ref<Value(Int column, Int offset)> get) {
    Place place = job.getRow(task, group, row);
    task.forEachVector(job.row, {0, scatter.numInner}, [&](Int column) {
      place.inner = column;
      Int offset = scatter.getDestOffset(task, place);
      task.store(table, offset, get(column, offset));
    });
  };
  Span positions{0, job.positionsInGroup};
  if (scatter.startsAsZeros)
    task.forEach({0, job.rowsInGroup}, [&](Int row) {
      write(row, [&](Int, Int) { return task.getZero(type); });
    });
  if (!combiner.readsDest() && !combiner.overwrites())
    job.forEachUpdate(task, group, positions, [&](Place, Int row) {
      write(row, [&](Int, Int) {
        return combiner.getIdentity(b, task.getDataType(type));
      });
    });
  job.forEachUpdate(task, group, positions, [&](Place update, Int row) {
    write(row, [&](Int column, Int offset) {
      update.inner = column;
      Value term = scatter.readUpdates(task, update).front();
      Value old =
          combiner.convert(b, task.load(table, offset), job.accumulatorType);
      return combiner.convert(b, combiner.combine(b, old, term), type);
    });
  });
}

void cpu::emitDirect(const ScatterJob &job) {
  Int cost = job.positionsInGroup * job.scatter.numInner;
  job.emitter.forEachTile("direct", job.numGroups, /*length=*/1,
                          /*sliceLength=*/1, cost,
                          [&](Task &task, Span groups, Span) {
                            task.forEach(groups, [&](Int number) {
                              applyGroup(job, task, job.getGroup(task, number));
                            });
                          });
}
