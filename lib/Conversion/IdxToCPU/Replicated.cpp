//===- Replicated.cpp - A scatter into copies of its rows -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The positions of a group are cut into parts, and each part is added to a copy
// of its own. There are only as many as keep the copies smaller than the
// updates.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToCPU/Scatter.h"
#include "Conversion/Kernels/Build/Scratch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

// These fix the order of additions, so changing one changes results.
static constexpr int64_t kMostCopies = 64;
static constexpr int64_t kUpdatesInRowOfCopy = 4;

Bool cpu::replicationPays(const ScatterJob &job) {
  constexpr int64_t kScalarsInCache = 1 << 15;
  if (job.scatter.hasUniqueRows)
    return false;
  // Outer indices share their indices and their sort, but not their copies.
  Int copiedRows = umin(job.numGroups, kMostCopies) * job.rowsInGroup;
  Bool areFew =
      ule(udiv(copiedRows, 4), job.scatter.numPositions) |
      ule(copiedRows * job.scatter.numInner, kMostCopies * kScalarsInCache);
  Bool isNarrow = ule(job.scatter.numInner, kWidestNarrowRow) &
                  ule(udiv(job.rowsInGroup, 4), job.positionsInGroup) & areFew;
  Bool isSmall =
      ule(job.rowsInGroup * job.scatter.numInner, kScalarsInCache) &
      ule(job.rowsInGroup * kUpdatesInRowOfCopy, job.positionsInGroup);
  // A copy of short rows fills four times as fast as their sort, if it stays in
  // the last cache. So four copies keep up with sixteen threads that sort.
  constexpr int64_t kWidestShortRow = 16, kScalarsInLastCache = 1 << 19;
  Bool isCrowded =
      ule(job.scatter.numInner, kWidestShortRow) &
      ule(job.rowsInGroup * job.scatter.numInner, kScalarsInLastCache) &
      ule(job.rowsInGroup * 4 * kUpdatesInRowOfCopy, job.positionsInGroup);
  return isNarrow | isSmall | isCrowded;
}

namespace {
/// Rows count from the start of their group.
class ReplicatedEmitter {
public:
  explicit ReplicatedEmitter(const ScatterJob &job);
  void emit();

private:
  /// Copies share no line of a cache.
  static Int pad(Int size) { return alignTo(size, 32); }

  Int getSlot(Int copy, Int row) const {
    return copy * pad(job.rowsInGroup) + row;
  }

  Int getFirst(Int copy, Int row) const {
    return copy * pad(job.rowsInGroup * scatter.numInner) +
           row * scatter.numInner;
  }

  Int loadCount(Task &task, Int copy, Int row) const {
    return keepsCounts ? task.loadInt(counts, getSlot(copy, row)) : 1;
  }

  void accumulate(Task &task, Group group, Int part, Int copy) const;
  void finish(Task &task, Group group, Int row, Int firstCopy,
              Int numCopies) const;

  const ScatterJob &job;
  ImplicitLocOpBuilder &b;
  const ScatterDescription &scatter;
  Span columns;
  bool keepsCounts;
  Int numParts;
  Int partSize;
  Buffer totals;
  Buffer counts;
};
} // namespace

ReplicatedEmitter::ReplicatedEmitter(const ScatterJob &job)
    : job(job), b(job.b), scatter(job.scatter), columns{0, scatter.numInner},
      keepsCounts(job.combiner.needsCounts() || job.combiner.overwrites()) {
  Int most =
      umin(udiv(job.positionsInGroup, job.rowsInGroup * kUpdatesInRowOfCopy),
           udiv(job.positionsInGroup * scatter.numInner, kScalarsInTask));
  most = umax(umin(most, udiv(kMostCopies, job.numGroups)), 1);
  // A power of two shares out evenly among more numbers of threads.
  numParts = Int(1) << (getBitsBelow(most + 1) - 1);
  partSize = ceilDiv(job.positionsInGroup, numParts);
}

void ReplicatedEmitter::accumulate(Task &task, Group group, Int part,
                                   Int copy) const {
  task.forEach({0, job.rowsInGroup}, [&](Int row) {
    job.clear(task, columns, totals, getFirst(copy, row));
    if (keepsCounts)
      task.storeInt(counts, getSlot(copy, row), 0);
  });
  Int lookahead = task.onHost([&] { return job.row.getLookahead(); });
  auto add = [&](Place update, Int row) {
    auto addFetching = [&](std::optional<Int> ahead) {
      job.add(task, update, columns, totals, getFirst(copy, row), ahead);
    };
    // Narrow rows are so little work that the processor looks ahead by itself.
    emitIf(
        ule(scatter.numInner, kWidestNarrowRow),
        [&] { addFetching(std::nullopt); },
        [&] {
          addFetching(umin(update.slot + lookahead, scatter.numPositions - 1));
        });
    if (keepsCounts)
      task.storeInt(counts, getSlot(copy, row), loadCount(task, copy, row) + 1);
  };
  job.forEachUpdate(task, group, getPart(part, partSize, job.positionsInGroup),
                    add);
}

void ReplicatedEmitter::finish(Task &task, Group group, Int row, Int firstCopy,
                               Int numCopies) const {
  auto foldOthers = [&](Value first, function_ref<Value(Int, Value)> step) {
    return numCopies.is(1) ? first
                           : emitFold(b, task.getIndexType(), firstCopy + 1,
                                      firstCopy + numCopies, 1, first, step);
  };
  Int count = loadCount(task, firstCopy, row);
  if (keepsCounts)
    count = {b, foldOthers(count.getValue(), [&](Int copy, Value before) {
               return (Int(b, before) + loadCount(task, copy, row)).getValue();
             })};
  auto getTotal = [&](Int column) {
    auto load = [&](Int copy) {
      return task.loadLanes(totals, getFirst(copy, row) + column);
    };
    return foldOthers(load(firstCopy), [&](Int copy, Value total) {
      return selectValue(loadCount(task, copy, row) == 0, total,
                         job.combiner.combine(b, total, load(copy)));
    });
  };
  emitIf((count != 0) | scatter.startsAsZeros, [&] {
    job.finish(task, job.getRow(task, group, row), columns, count, getTotal);
  });
}

void ReplicatedEmitter::emit() {
  // With one part, a task uses its copy for one group after another.
  Int cost = (job.positionsInGroup + job.rowsInGroup) * scatter.numInner;
  Int groupsInTask = select(
      numParts == 1,
      umax(ceilDiv(job.numGroups, kMostCopies), udiv(kScalarsInTask, cost)), 1);
  Int numCopies = ceilDiv(job.numGroups, groupsInTask) * numParts;
  Scratch scratch(b);
  scratch.request(totals, job.accumulatorType, getFirst(numCopies, 0));
  scratch.request(counts, b.getI64Type(),
                  keepsCounts ? getSlot(numCopies, 0) : 0);
  scratch.allocate();

  job.emitter.runTasks("copies", numCopies, [&](Task &task, Int copy) {
    Int share, part;
    std::tie(share, part) = task.divide(copy, numParts);
    task.forEach(getPart(share, groupsInTask, job.numGroups), [&](Int number) {
      Group group = job.getGroup(task, number);
      accumulate(task, group, part, copy);
      emitIf(numParts == 1, [&] {
        task.forEach({0, job.rowsInGroup}, [&](Int row) {
          finish(task, group, row, copy, /*numCopies=*/1);
        });
      });
    });
  });
  auto merge = [&](Task &task, Span groups, Span rows) {
    task.forEach(groups, [&](Int number) {
      Group group = job.getGroup(task, number);
      task.forEach(rows, [&](Int row) {
        finish(task, group, row, number * numParts, numParts);
      });
    });
  };
  emitIf(numParts != 1, [&] {
    Int costOfRow = numParts * scatter.numInner;
    job.emitter.forEachTile("merge", job.numGroups, job.rowsInGroup,
                            ceilDiv(kScalarsInTask, costOfRow), costOfRow,
                            merge);
  });
}

void cpu::emitReplicated(const ScatterJob &job) {
  ReplicatedEmitter(job).emit();
}
