//===- Replicated.cpp - A scatter into copies of its rows -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The positions are cut into parts, and each part is added to a copy of its
// own. There are only as many as keep the copies smaller than the updates.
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
  constexpr int64_t kWidestNarrowRow = 4, kScalarsInCache = 1 << 15;
  const ScatterDescription &scatter = job.scatter;
  if (scatter.hasUniqueRows)
    return false;
  // A narrow row costs one miss either way, and a sort would come on top.
  Bool isNarrow = ule(scatter.numInner, kWidestNarrowRow) &
                  ule(udiv(scatter.numRows, 4), scatter.numPositions);
  Bool isSmall =
      ule(scatter.numRows * scatter.numInner, kScalarsInCache) &
      ule(scatter.numRows * kUpdatesInRowOfCopy, scatter.numPositions);
  return isNarrow | isSmall;
}

namespace {
class ReplicatedEmitter {
public:
  explicit ReplicatedEmitter(const ScatterJob &job);
  void emit();

private:
  Int getFirst(Int copy, Int row) const {
    return (copy * scatter.numRows + row) * scatter.numInner;
  }

  Int loadCount(Task &task, Int copy, Int row) const {
    return keepsCounts ? task.loadInt(counts, copy * scatter.numRows + row) : 1;
  }

  void accumulate(Task &task, Int outer, Int part, Int copy) const;
  void finish(Task &task, Int outer, Int row, Int firstCopy,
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
      umin(udiv(scatter.numPositions, scatter.numRows * kUpdatesInRowOfCopy),
           udiv(scatter.numPositions * scatter.numInner, kScalarsInTask));
  most = umax(umin(most, udiv(kMostCopies, scatter.numOuter)), 1);
  // A power of two shares out evenly among more numbers of threads.
  numParts = Int(1) << (getBitsBelow(most + 1) - 1);
  partSize = ceilDiv(scatter.numPositions, numParts);
}

void ReplicatedEmitter::accumulate(Task &task, Int outer, Int part,
                                   Int copy) const {
  task.forEach({0, scatter.numRows}, [&](Int row) {
    job.clear(task, columns, totals, getFirst(copy, row));
    if (keepsCounts)
      task.storeInt(counts, copy * scatter.numRows + row, 0);
  });
  task.forEach(getPart(part, partSize, scatter.numPositions),
               [&](Int position) {
                 Target row = scatter.indices.getRows(task, position).front();
                 emitIf(row.isValid, [&] {
                   job.add(task, {outer, position, 0}, columns, totals,
                           getFirst(copy, row.offset), /*ahead=*/std::nullopt);
                   if (keepsCounts)
                     task.storeInt(counts, copy * scatter.numRows + row.offset,
                                   loadCount(task, copy, row.offset) + 1);
                 });
               });
}

void ReplicatedEmitter::finish(Task &task, Int outer, Int row, Int firstCopy,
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
  emitIf((count != 0) | scatter.startsAsZeros,
         [&] { job.finish(task, {outer, row, 0}, columns, count, getTotal); });
}

void ReplicatedEmitter::emit() {
  // With one part, a task uses its copy for one outer index after another.
  Int cost = (scatter.numPositions + scatter.numRows) * scatter.numInner;
  Int outersInTask = select(
      numParts == 1,
      umax(ceilDiv(scatter.numOuter, kMostCopies), udiv(kScalarsInTask, cost)),
      1);
  Int numCopies = ceilDiv(scatter.numOuter, outersInTask) * numParts;
  Scratch scratch(b);
  scratch.request(totals, job.accumulatorType, getFirst(numCopies, 0));
  scratch.request(counts, b.getI64Type(),
                  keepsCounts ? numCopies * scatter.numRows : 0);
  scratch.allocate();

  job.emitter.runTasks("copies", numCopies, [&](Task &task, Int copy) {
    Int group, part;
    std::tie(group, part) = task.divide(copy, numParts);
    task.forEach(getPart(group, outersInTask, scatter.numOuter),
                 [&](Int outer) {
                   accumulate(task, outer, part, copy);
                   emitIf(numParts == 1, [&] {
                     task.forEach({0, scatter.numRows}, [&](Int row) {
                       finish(task, outer, row, copy, /*numCopies=*/1);
                     });
                   });
                 });
  });
  auto merge = [&](Task &task, Span outers, Span rows) {
    task.forEach(outers, [&](Int outer) {
      task.forEach(rows, [&](Int row) {
        finish(task, outer, row, outer * numParts, numParts);
      });
    });
  };
  emitIf(numParts != 1, [&] {
    Int costOfRow = numParts * scatter.numInner;
    job.emitter.forEachTile("merge", scatter.numOuter, scatter.numRows,
                            ceilDiv(kScalarsInTask, costOfRow), costOfRow,
                            merge);
  });
}

void cpu::emitReplicated(const ScatterJob &job) {
  ReplicatedEmitter(job).emit();
}
