//===- Sorted.cpp - A scatter by the owners of its rows -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// So that a popular row keeps no thread to itself, the ranks are cut into
// windows. Those that hold only one row are summed first, by any thread.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToCPU/Scatter.h"
#include "Conversion/Kernels/Build/Scratch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;
using namespace mlir::idx::cpu;

/// This fixes the order of additions, so changing it changes results.
static constexpr int64_t kWindow = 512;

namespace {
class SortedEmitter {
public:
  SortedEmitter(const ScatterJob &job, const PreparedOrder &order)
      : job(job), b(job.b), scatter(job.scatter), order(order),
        numRanks(scatter.numPositions), lookahead(job.row.getLookahead()),
        numWindows(job.combiner.overwrites() ? 0 : udiv(numRanks, kWindow)) {}

  void emit();

private:
  /// The part of the columns that a task works on.
  struct Slice {
    Int outer;
    Span columns;
    Buffer totals;
  };

  /// Past the last rank, the row is that of a bad index.
  Int getRow(Task &task, Int rank) const {
    return select(ult(rank, numRanks),
                  task.loadInt(order.rows, umin(rank, numRanks - 1)),
                  scatter.numRows);
  }

  /// A false order may hold any position.
  Int getPosition(Task &task, Int rank) const {
    Int position = task.loadInt(order.positions, rank);
    return scatter.order ? umin(position, numRanks - 1) : position;
  }

  Int getWindowStart(const Slice &slice, Int window) const {
    return scatter.getNumber({slice.outer, window, 0}, numWindows);
  }

  Int findFirstRank(Task &task, function_ref<Bool(Int)> isPast) const;
  Int findFirstRow(Task &task, Int step) const;
  void fetchBurst(Task &task, const Slice &slice, Int rank) const;
  void addRank(Task &task, const Slice &slice, Int rank) const;
  Int addRun(Task &task, const Slice &slice, Int head, Int row) const;
  void clearRows(Task &task, const Slice &slice, Span rows) const;
  void sumRows(Task &task, const Slice &slice, Span rows, Int firstRank) const;
  void emitWindows();
  void emitOwners();

  const ScatterJob &job;
  ImplicitLocOpBuilder &b;
  const ScatterDescription &scatter;
  const PreparedOrder &order;
  Int numRanks;
  Int lookahead;
  Int numWindows;
  /// The totals of the windows that hold one row, as `[outer, window, inner]`.
  Buffer windows;
};
} // namespace

Int SortedEmitter::findFirstRank(Task &task,
                                 function_ref<Bool(Int)> isPast) const {
  auto halve = [&](ArrayRef<Int> bounds) -> SmallVector<Int> {
    Int middle = udiv(bounds[0] + bounds[1], 2);
    Bool isRight = !isPast(middle);
    return {select(isRight, middle + 1, bounds[0]),
            select(isRight, bounds[1], middle)};
  };
  auto isOpen = [](ArrayRef<Int> bounds) { return ult(bounds[0], bounds[1]); };
  return emitWhile(b, task.getIndexType(), ArrayRef<Int>{0, numRanks}, isOpen,
                   halve)
      .front();
}

/// Tasks take equally many *steps*: ranks, and rows if all are to be written.
Int SortedEmitter::findFirstRow(Task &task, Int step) const {
  if (!scatter.startsAsZeros)
    return umin(getRow(task, step), scatter.numRows);
  Int rank = findFirstRank(
      task, [&](Int each) { return ule(step, getRow(task, each) + each); });
  return umin(step - rank, scatter.numRows);
}

/// A miss of the TLB or of an index stalls the code behind it. So the starts of
/// several rows are fetched back to back, which lets their misses overlap.
void SortedEmitter::fetchBurst(Task &task, const Slice &slice, Int rank) const {
  constexpr int64_t kBurst = 32;
  emitIf(urem(rank, kBurst) == 0, [&] {
    task.forEach(
        {rank + kBurst, umin(rank + 2 * kBurst, numRanks)}, [&](Int later) {
          Place place{slice.outer, getPosition(task, later),
                      slice.columns.begin};
          scatter.source->prefetch(task, scatter.getPoint(task, place),
                                   /*comesInOrder=*/false);
          if (!scatter.startsAsZeros)
            task.prefetch(scatter.destArray.buffer,
                          scatter.getDestOffset(
                              task, place.at(umin(getRow(task, later),
                                                  scatter.numRows - 1))));
        });
  });
}

void SortedEmitter::addRank(Task &task, const Slice &slice, Int rank) const {
  fetchBurst(task, slice, rank);
  Int ahead = getPosition(task, umin(rank + lookahead, numRanks - 1));
  job.add(task, {slice.outer, getPosition(task, rank), 0}, slice.columns,
          slice.totals, /*first=*/0, ahead);
}

/// Returns the end of the run.
Int SortedEmitter::addRun(Task &task, const Slice &slice, Int head,
                          Int row) const {
  auto isInRun = [&](Int rank) { return getRow(task, rank) == row; };
  auto addWindow = [&](Int rank) {
    Int start = getWindowStart(slice, udiv(rank, kWindow));
    task.forEachVector(job.row, slice.columns, [&](Int column) {
      task.combine(job.combiner, slice.totals, column - slice.columns.begin,
                   task.loadLanes(windows, start + column));
    });
  };
  auto advance = [&](Int rank) {
    Bool isWindow = false;
    if (!numWindows.is(0))
      isWindow = emitAnd(urem(rank, kWindow) == 0,
                         [&] { return isInRun(rank + (kWindow - 1)); });
    emitIf(
        isWindow, [&] { addWindow(rank); },
        [&] {
          emitIf(job.combiner.overwrites() ? !isInRun(rank + 1) : true,
                 [&] { addRank(task, slice, rank); });
        });
    return rank + select(isWindow, kWindow, 1);
  };
  job.clear(task, slice.columns, slice.totals, /*first=*/0);
  return emitWhile(b, task.getIndexType(), head, isInRun, advance);
}

void SortedEmitter::clearRows(Task &task, const Slice &slice, Span rows) const {
  if (!scatter.startsAsZeros)
    return;
  task.forEach(rows, [&](Int row) {
    task.forEachVector(job.row, slice.columns, [&](Int column) {
      task.store(scatter.dest.getTable(),
                 scatter.getDestOffset(task, {slice.outer, row, column}),
                 task.getZero(scatter.getScalarType()));
    });
  });
}

void SortedEmitter::sumRows(Task &task, const Slice &slice, Span rows,
                            Int firstRank) const {
  // The state is the next rank, and the first row that is not yet written.
  auto hasRun = [&](ArrayRef<Int> state) {
    return ult(getRow(task, state[0]), rows.end);
  };
  auto sumRun = [&](ArrayRef<Int> state) -> SmallVector<Int> {
    Int head = state[0], row = getRow(task, head);
    clearRows(task, slice, {state[1], row});
    Int end = addRun(task, slice, head, row);
    Int later = umin(getRow(task, end + lookahead), scatter.numRows - 1);
    job.finish(
        task, {slice.outer, row, 0}, slice.columns, end - head,
        [&](Int column) {
          if (!scatter.startsAsZeros)
            task.prefetch(
                scatter.destArray.buffer,
                scatter.getDestOffset(task, {slice.outer, later, column}));
          return task.loadLanes(slice.totals, column - slice.columns.begin);
        });
    return {end, row + 1};
  };
  SmallVector<Int> last =
      emitWhile(b, task.getIndexType(), ArrayRef<Int>{firstRank, rows.begin},
                hasRun, sumRun);
  clearRows(task, slice, {last[1], rows.end});
}

void SortedEmitter::emitWindows() {
  auto sumWindow = [&](Task &task, const Slice &slice, Int window) {
    job.clear(task, slice.columns, slice.totals, /*first=*/0);
    task.forEach({window * kWindow, (window + 1) * kWindow},
                 [&](Int rank) { addRank(task, slice, rank); });
    Int start = getWindowStart(slice, window);
    task.forEachVector(job.row, slice.columns, [&](Int column) {
      task.store(windows, start + column,
                 task.loadLanes(slice.totals, column - slice.columns.begin));
    });
  };
  auto body = [&](Task &task, Span items, Span columns) {
    Buffer totals = task.allocateOnStack(job.accumulatorType, kColumnsInSlice);
    task.forEach(items, [&](Int item) {
      Int outer, window;
      std::tie(outer, window) = task.divide(item, numWindows);
      Int row = getRow(task, window * kWindow);
      emitIf((row == getRow(task, (window + 1) * kWindow - 1)) &
                 ult(row, scatter.numRows),
             [&] { sumWindow(task, {outer, columns, totals}, window); });
    });
  };
  job.emitter.forEachTile("windows", scatter.numOuter * numWindows,
                          scatter.numInner, kColumnsInSlice, kWindow, body);
}

void SortedEmitter::emitOwners() {
  Int numSteps = numRanks + (scatter.startsAsZeros ? scatter.numRows : 0);
  // Finding a run costs about as much as this many scalars.
  Int costOfStep = umin(scatter.numInner, kColumnsInSlice) + 16;
  Int stepsInTask = ceilDiv(kScalarsInTask, costOfStep);
  Int outersInTask = ceilDiv(stepsInTask, numSteps);
  Shape tasks{ceilDiv(scatter.numOuter, outersInTask),
              ceilDiv(numSteps, stepsInTask),
              ceilDiv(scatter.numInner, kColumnsInSlice)};
  job.emitter.runTasks("owners", product(tasks), [&](Task &task, Int number) {
    Buffer totals = task.allocateOnStack(job.accumulatorType, kColumnsInSlice);
    Shape at = task.delinearize(number, tasks);
    Span steps = getPart(at[1], stepsInTask, numSteps);
    Span rows{findFirstRow(task, steps.begin), findFirstRow(task, steps.end)};
    Int firstRank = findFirstRank(
        task, [&](Int rank) { return ule(rows.begin, getRow(task, rank)); });
    Span columns = getPart(at[2], kColumnsInSlice, scatter.numInner);
    task.forEach(getPart(at[0], outersInTask, scatter.numOuter),
                 [&](Int outer) {
                   sumRows(task, {outer, columns, totals}, rows, firstRank);
                 });
  });
}

void SortedEmitter::emit() {
  Scratch scratch(b);
  if (!numWindows.is(0)) {
    scratch.request(windows, job.accumulatorType,
                    numWindows * scatter.numColumns);
    scratch.allocate();
    emitWindows();
  }
  emitOwners();
}

void cpu::emitSorted(const ScatterJob &job, const PreparedOrder &order) {
  SortedEmitter(job, order).emit();
}
