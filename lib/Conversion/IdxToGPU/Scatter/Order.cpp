//===- Order.cpp - A scatter's positions, sorted by row -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Order.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Kernel/Search.h"
#include "Conversion/IdxToGPU/Scatter/Promises.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

static SmallVector<Int> getPositions(ArrayRef<Item> batch) {
  return llvm::map_to_vector(batch, std::mem_fn(&Item::first));
}

static void sortRows(Lowering &lowering, const RowsDescription &indices,
                     unsigned indexBits, const Sort &sort, Int numRuns,
                     WordReader getPayloads = nullptr) {
  auto getRows = [&](Kernel &kernel, ArrayRef<Int> positions) {
    return llvm::map_to_vector(
        indices.getRows(kernel, positions),
        [&](const Target &target) { return indices.toRow(target); });
  };
  sort.emit(lowering, indexBits, indices.numRows + 1, numRuns, getRows,
            getPayloads);
}

/// Sorts into `dest`, whose rows and positions are each dense.
static void sortInto(Lowering &lowering, const RowsDescription &indices,
                     const PreparedOrder &dest) {
  ImplicitLocOpBuilder &b = lowering.b;
  Type word = dest.rows.buffer.getScalarType();
  auto view = [&](const Array &array) {
    return array.buffer.view(b, word,
                             array.origin * array.buffer.getScalarBytes(),
                             indices.numPositions);
  };
  Scratch scratch(b);
  Sort sort;
  sort.sortedKeys = view(dest.rows);
  sort.sortedValues = view(dest.positions);
  scratch.request(sort.keys, word, indices.numPositions);
  sort.requestState(scratch, word);
  scratch.allocate();
  Plan plan = makePlan(indices, lowering.options);
  sortRows(lowering, indices, plan.variants.back().indexBits, sort,
           /*numRuns=*/0);
}

void kernels::emitSort(Lowering &lowering, const RowsDescription &indices,
                       const Array &order) {
  auto sortAndCopy = [&] {
    Buffer buffer = Buffer::allocate(lowering.b, order.buffer.getScalarType(),
                                     product(order.shape));
    Array dense{buffer, /*origin=*/0, order.shape,
                getDenseStrides(order.shape)};
    sortInto(lowering, indices, PreparedOrder(dense));
    emitMap(lowering, "order", order,
            [&](Space &space) { return readArray(space, dense); });
    buffer.free(lowering.b);
  };
  emitIf(indices.numPositions != 0, [&] {
    emitIf(
        order.strides.back() == 1,
        [&] { sortInto(lowering, indices, PreparedOrder(order)); },
        sortAndCopy);
  });
}

//===----------------------------------------------------------------------===//
// On the host
//===----------------------------------------------------------------------===//

/// Returns the size of the words in which kernels of `indexBits` keep rows,
/// positions, or payloads of `fewestBytes`.
static unsigned getWordBytes(const ScatterDescription &scatter,
                             unsigned indexBits, unsigned fewestBytes = 1) {
  auto fits = [](Int count) {
    return count.getConstant().value_or(INT64_MAX) <= kMax32BitBound;
  };
  bool allFit = fits(scatter.numPositions) && fits(scatter.numRows);
  return std::max(allFit ? 4 : indexBits / 8, llvm::bit_ceil(fewestBytes));
}

/// Returns the size of the zeros of an order, a multiple of 8 bytes.
static Int countZeros(const ScatterDescription &scatter, Bool goesByRows,
                      Int numCounters) {
  Int size =
      select(goesByRows, scatter.numRows, 0) * 2 + alignTo(numCounters, 2);
  Bool hasState =
      scatter.order ? takesChecksum(scatter, goesByRows) : scatter.needsSort();
  return size + select(hasState, 2, 0);
}

Int Order::countScratchBytes(const ScatterDescription &scatter,
                             const Plan &plan, Bool goesByRows,
                             const Needs &needs) {
  unsigned indexBits = plan.variants.back().indexBits;
  unsigned word = getWordBytes(scatter, indexBits);
  unsigned perPosition = needs.ranks ? word : 0;
  // A sort has its rows and payloads both before and after.
  if (scatter.needsSort() && needs.payload)
    perPosition +=
        2 * (word + getWordBytes(scatter, indexBits, needs.payload->bytes));
  else if (scatter.needsSort())
    perPosition += 3 * word;
  else if (!scatter.order)
    perPosition = word;
  return scatter.numPositions * perPosition +
         countZeros(scatter, goesByRows, needs.numCounters) * word;
}

Order::Order(const ScatterJob &job, const Needs &needs)
    : job(job), scatter(job.scatter), scratch(job.lowering.b),
      numRuns(select(job.goesByRows, scatter.numRows, 0)) {
  allocate(needs);
  if (scatter.needsSort()) {
    sortByRows(needs.payload);
    if (needs.ranks)
      listRanks();
    return;
  }

  emitIf(sort.zeros.size != 0, [&] { sort.zeros.clear(job.lowering.b); });
  if (scatter.order) {
    rows = scatter.order->rows;
    positions = scatter.order->positions;
    checkPrepared();
  } else {
    rows = Array::get(sort.sortedKeys);
    listSortedRows();
  }
}

void Order::allocate(const Needs &needs) {
  auto getWord = [&](unsigned fewestBytes = 1) {
    return job.lowering.b.getIntegerType(
        getWordBytes(scatter, job.indexBits, fewestBytes) * 8);
  };
  Int count = scatter.numPositions;
  if (scatter.needsSort())
    sort.request(scratch, getWord(), count,
                 needs.payload ? getWord(needs.payload->bytes) : Type());
  else if (!scatter.order)
    scratch.request(sort.sortedKeys, getWord(), count);
  if (needs.ranks && (scatter.order || scatter.needsSort()))
    scratch.request(ranks, getWord(), count);
  scratch.request(sort.zeros, getWord(),
                  countZeros(scatter, job.goesByRows, needs.numCounters));
  scratch.allocate();
}

void Order::sortByRows(const std::optional<Payload> &payload) {
  rows = Array::get(sort.sortedKeys);
  if (payload)
    payloads = sort.sortedValues;
  else
    positions = Array::get(sort.sortedValues);
  sortRows(job.lowering, scatter.indices, job.indexBits, sort, numRuns,
           payload ? WordReader(payload->getWords) : nullptr);
}

/// Notes the runs that end and begin at `rank`, given its row and the one
/// before it.
void Order::noteRuns(Kernel &kernel, Int rank, Int rowBefore, Int row) const {
  auto note = [&](Bool isDue, Int owner, int64_t part, Int bound) {
    emitIf(isDue & ult(owner, scatter.numRows), [&] {
      // Twice a row's number may not fit in the kernel's own arithmetic.
      Int entry = owner.castTo(kernel.getBuilder().getIndexType()) * 2;
      kernel.storeInt(sort.zeros, entry + part, bound);
    });
  };
  note(row != rowBefore, rowBefore, 1, rank);
  note((row != rowBefore) | (rank == 0), row, 0, rank);
  note(rank + 1 == scatter.numPositions, row, 1, rank + 1);
}

static Int getRankBefore(Int rank) { return umax(rank, 1) - 1; }

/// Lists the rows of indices that need no sort, and their runs, and checks that
/// they need none.
void Order::listSortedRows() {
  const RowsDescription &indices = scatter.indices;
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      SmallVector<Int> wanted = getPositions(batch);
      for (const Item &item : batch)
        wanted.push_back(getRankBefore(item.first));
      SmallVector<Target> found = indices.getRows(kernel, wanted);
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive, [&] {
          const Target &own = found[slot], &before = found[batch.size() + slot];
          kernel.storeInt(rows.buffer, wanted[slot], indices.toRow(own));
          emitIf(job.goesByRows, [&] {
            noteRuns(kernel, wanted[slot], indices.toRow(before),
                     indices.toRow(own));
          });
          scatter.reportIfDescending(kernel, wanted[slot], before, own);
        });
    });
  };
  job.lowering.launchScalar("rows", job.indexBits, scatter.numPositions,
                            kBatchSize, body);
}

void Order::checkPrepared() {
  emitOrderCheck(job, sort.zeros, [&](Kernel &kernel, const Ranked &entry) {
    if (ranks.memref)
      kernel.storeInt(ranks, getPosition(kernel, entry.rank), entry.rank);
    emitIf(job.goesByRows,
           [&] { noteRuns(kernel, entry.rank, entry.rowBefore, entry.row); });
  });
}

void Order::listRanks() {
  job.launchScalar("ranks", scatter.numPositions, [&](Kernel &kernel) {
    kernel.forEachItem([&](Int rank) {
      kernel.storeInt(ranks, getPosition(kernel, rank), rank);
    });
  });
}

//===----------------------------------------------------------------------===//
// In a kernel
//===----------------------------------------------------------------------===//

Int Order::getRow(Kernel &kernel, Int rank) const {
  return kernel.loadInt(rows, rank);
}

Int Order::getPosition(Kernel &kernel, Int rank) const {
  if (!positions.buffer.memref)
    return rank;
  Int position = kernel.loadInt(positions, rank);
  return scatter.order ? umin(position, scatter.numPositions - 1) : position;
}

Run Order::getRun(Kernel &kernel, Int row) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Value pair =
      kernel.load(sort.zeros, row.castTo(b.getIndexType()) * 2, /*count=*/2);
  Int begin = kernel.getIntLane(pair, 0);
  return {begin, umax(begin, kernel.getIntLane(pair, 1))};
}

SmallVector<Int> Order::getRanks(Kernel &kernel, Int position,
                                 unsigned count) const {
  Value loaded = ranks.memref ? kernel.load(ranks, position, count) : Value();
  return llvm::map_to_vector(llvm::seq(count), [&](unsigned lane) {
    if (!loaded)
      return position + lane;
    Int rank = kernel.getIntLane(loaded, lane);
    return scatter.order ? umin(rank, scatter.numPositions - 1) : rank;
  });
}

/// Returns whether `rank` exists and has `row`.
Bool Order::hasRow(Kernel &kernel, Int rank, Int row) const {
  Bool exists = ult(rank, scatter.numPositions);
  return exists & (getRow(kernel, select(exists, rank, 0)) == row);
}

Bool Order::isHead(Kernel &kernel, Int rank, Int row) const {
  return ult(row, scatter.numRows) & !hasRow(kernel, rank - 1, row);
}

Int Order::findEnd(Kernel &kernel, Int head, Int row) const {
  return kernels::findEnd(kernel, head,
                          [&](Int rank) { return hasRow(kernel, rank, row); });
}

Int Order::count(Kernel &kernel, Int counter) const {
  Int word = numRuns * 2 + counter.castTo(kernel.getBuilder().getIndexType());
  return kernel.fetchAndAdd(sort.zeros, word, 1);
}
