//===- Order.cpp - A scatter's positions, sorted by row -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Order.h"

#include "Conversion/Common/ControlFlow.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

/// Writes the row of each position, and the position too unless `positions` is
/// null.
static void listRows(Lowering &lowering, const RowsDescription &indices,
                     unsigned indexBits, const Buffer &rows,
                     const Buffer &positions) {
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      SmallVector<Target> targets =
          indices.rows.resolve(kernel, kernel.getPoints(indices.space, batch));
      for (size_t slot : llvm::seq(batch.size())) {
        Int position = batch[slot].first;
        Int row = select(targets[slot].isValid, targets[slot].offset,
                         indices.numRows);
        emitIf(batch[slot].isActive, [&] {
          kernel.storeInt(rows, position, row);
          if (positions.memref)
            kernel.storeInt(positions, position, position);
        });
      }
    });
  };
  lowering.launchScalar("rows", indexBits, indices.numPositions, kBatchSize,
                        body);
}

static void sortRows(Lowering &lowering, const RowsDescription &indices,
                     unsigned indexBits, const Buffer &sortedRows,
                     const Buffer &sortedPositions) {
  ImplicitLocOpBuilder &b = lowering.b;
  Buffer rows =
      Buffer::allocate(b, sortedRows.getScalarType(), sortedRows.size);
  Buffer positions = Buffer::allocate(b, rows.getScalarType(), rows.size);
  listRows(lowering, indices, indexBits, rows, positions);
  Int bits = umax(getBitsBelow(indices.numRows + 1), 1);
  rt::SortPairsOp::create(b, rows.memref, positions.memref, sortedRows.memref,
                          sortedPositions.memref, bits.asIndex(b));
  rows.free(b);
  positions.free(b);
}

/// Returns `order[part]`.
static Array getPart(const Array &order, int64_t part) {
  return {order.buffer,
          order.origin + order.strides.front() * part,
          {order.shape.back()},
          {order.strides.back()}};
}

void kernels::emitSort(Lowering &lowering, const RowsDescription &indices,
                       const Array &order) {
  ImplicitLocOpBuilder &b = lowering.b;
  emitIf(indices.numPositions != 0, [&] {
    std::array<Buffer, 2> sorted;
    for (Buffer &part : sorted)
      part = Buffer::allocate(b, order.buffer.getScalarType(),
                              indices.numPositions);
    Plan plan = makePlan(indices, lowering.options);
    sortRows(lowering, indices, plan.variants.back().indexBits, sorted.front(),
             sorted.back());
    for (int64_t part : {0, 1}) {
      emitMap(lowering, "order", getPart(order, part), [&](Space &space) {
        return readArray(space, Array::get(sorted[part]));
      });
      sorted[part].free(b);
    }
  });
}

//===----------------------------------------------------------------------===//
// On the host
//===----------------------------------------------------------------------===//

Order::Order(const ScatterJob &job) : job(job), scatter(job.scatter) {
  if (scatter.order) {
    rows = getPart(*scatter.order, 0);
    positions = getPart(*scatter.order, 1);
    emitIndexCheck(job.lowering, scatter.addressing);
    return;
  }
  rows = Array::get(allocate(scatter.numPositions));
  if (scatter.hasSortedRows) {
    listRows(job.lowering, scatter.indices, job.indexBits, rows.buffer, {});
    return;
  }
  positions = Array::get(allocate(scatter.numPositions));
  sortRows(job.lowering, scatter.indices, job.indexBits, rows.buffer,
           positions.buffer);
}

Order::~Order() {
  for (const Buffer &buffer : scratch)
    buffer.free(job.lowering.b);
}

Buffer Order::allocate(Int size) {
  ImplicitLocOpBuilder &b = job.lowering.b;
  return scratch.emplace_back(Buffer::allocate(
      b, b.getIntegerType(getWordBits(scatter, job.indexBits)), size));
}

/// for each rank:
///   if it begins or ends a run: note that for its row
void Order::findRuns(Bool isWanted, bool listsRanks) {
  if (isWanted.is(false))
    return;
  runs = allocate(select(isWanted, scatter.numRows * 2, 0));
  if (listsRanks && positions.buffer.memref)
    ranks = allocate(scatter.numPositions);

  auto body = [&](Kernel &kernel) {
    kernel.forEachItem([&](Int rank) {
      Int row = getRow(kernel, rank);
      Bool isFirst = isHead(kernel, rank, row);
      Bool isLast = ult(row, scatter.numRows) & !hasRow(kernel, rank + 1, row);
      if (ranks.memref)
        kernel.storeInt(ranks, getPosition(kernel, rank), rank);
      // Twice a row's number may not fit in the kernel's own arithmetic.
      Int entry = row.castTo(kernel.getBuilder().getIndexType()) * 2;
      emitIf(isFirst, [&] { kernel.storeInt(runs, entry, rank); });
      emitIf(isLast, [&] { kernel.storeInt(runs, entry + 1, rank + 1); });
    });
  };
  emitIf(isWanted, [&] {
    runs.clear(job.lowering.b);
    job.launchScalar("runs", scatter.numPositions, body);
  });
}

//===----------------------------------------------------------------------===//
// In a kernel
//===----------------------------------------------------------------------===//

static Int loadWord(Kernel &kernel, const Array &array, Int index) {
  return kernel.loadInt(array.buffer,
                        index * array.strides.front() + array.origin);
}

Int Order::getRow(Kernel &kernel, Int rank) const {
  return loadWord(kernel, rows, rank);
}

Int Order::getPosition(Kernel &kernel, Int rank) const {
  if (!positions.buffer.memref)
    return rank;
  Int position = loadWord(kernel, positions, rank);
  return scatter.order ? umin(position, scatter.numPositions - 1) : position;
}

Run Order::getRun(Kernel &kernel, Int row) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Value pair = kernel.load(runs, row.castTo(b.getIndexType()) * 2, /*count=*/2);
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

/// Doubles a step until it leaves the run, then halves it to find the end. So a
/// short run takes a load or two, and a long one their logarithm.
Int Order::findEnd(Kernel &kernel, Int head, Int row) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type type = kernel.getIndexType();
  Int numBits = emitWhile(
      b, type, 0,
      [&](Int bits) { return hasRow(kernel, head + (1 << bits), row); },
      [](Int bits) { return bits + 1; });
  auto tryStep = [&](Int done, Value reached) {
    Int last(b, reached);
    Int next = last + (1 << (numBits - 1 - done));
    return select(hasRow(kernel, next, row), next, last).getValue();
  };
  return Int(b, emitFold(b, type, 0, numBits, 1, head.materialize(b, type),
                         tryStep)) +
         1;
}
