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
#include "Conversion/IdxToGPU/Scatter/Promises.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

static SmallVector<Int> getPositions(ArrayRef<Item> batch) {
  return llvm::map_to_vector(batch, std::mem_fn(&Item::first));
}

/// Like `Payload::getWords`.
using GetPayloads =
    function_ref<SmallVector<Int>(Kernel &, ArrayRef<Int> positions)>;

static SmallVector<Int> carryPositions(Kernel &, ArrayRef<Int> positions) {
  return llvm::to_vector(positions);
}

static void sortRows(Lowering &lowering, const RowsDescription &indices,
                     unsigned indexBits, const Buffer &sortedRows,
                     const Buffer &sortedPayloads, GetPayloads getPayloads) {
  ImplicitLocOpBuilder &b = lowering.b;
  Buffer rows =
      Buffer::allocate(b, sortedRows.getScalarType(), sortedRows.size);
  Buffer payloads =
      Buffer::allocate(b, sortedPayloads.getScalarType(), rows.size);
  auto list = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      SmallVector<Int> positions = getPositions(batch);
      SmallVector<Int> words = getPayloads(kernel, positions);
      SmallVector<Target> found = indices.getRows(kernel, positions);
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive, [&] {
          kernel.storeInt(rows, positions[slot], indices.toRow(found[slot]));
          kernel.storeInt(payloads, positions[slot], words[slot]);
        });
    });
  };
  lowering.launchScalar("rows", indexBits, indices.numPositions, kBatchSize,
                        list);
  Int bits = umax(getBitsBelow(indices.numRows + 1), 1);
  rt::SortPairsOp::create(b, rows.memref, payloads.memref, sortedRows.memref,
                          sortedPayloads.memref, bits.asIndex(b));
  rows.free(b);
  payloads.free(b);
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
             sorted.back(), carryPositions);
    PreparedOrder dest(order);
    for (int64_t part : {0, 1}) {
      emitMap(lowering, "order", part == 0 ? dest.rows : dest.positions,
              [&](Space &space) {
                return readArray(space, Array::get(sorted[part]));
              });
      sorted[part].free(b);
    }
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

/// Returns the size of `Order::runs`.
static Int countRunWords(const ScatterDescription &scatter, Bool goesByRows) {
  Bool hasTally = scatter.order ? takesChecksum(scatter, goesByRows) : false;
  return (select(goesByRows, scatter.numRows, 0) + select(hasTally, 1, 0)) * 2;
}

Int Order::countScratchBytes(const ScatterDescription &scatter,
                             const Plan &plan, Bool goesByRows, Use use,
                             unsigned payloadBytes) {
  unsigned indexBits = plan.variants.back().indexBits;
  unsigned word = getWordBytes(scatter, indexBits);
  unsigned perPosition = use == Use::Ranks ? word : 0;
  // A sort has its rows and payloads both before and after.
  if (scatter.needsSort())
    perPosition += 2 * (word + getWordBytes(scatter, indexBits, payloadBytes));
  else if (!scatter.order)
    perPosition = word;
  return scatter.numPositions * perPosition +
         countRunWords(scatter, goesByRows) * word;
}

Order::Order(const ScatterJob &job, Use use,
             const std::optional<Payload> &payload)
    : job(job), scatter(job.scatter) {
  if (scatter.order) {
    rows = scatter.order->rows;
    positions = scatter.order->positions;
  } else {
    rows = Array::get(allocate(scatter.numPositions));
    if (scatter.hasSortedRows) {
      listSortedRows();
      return;
    }
    sort(payload);
  }
  findRuns(use);
}

Order::~Order() {
  for (const Buffer &buffer : scratch)
    buffer.free(job.lowering.b);
}

Buffer Order::allocate(Int size, unsigned fewestBytes) {
  ImplicitLocOpBuilder &b = job.lowering.b;
  unsigned bits = getWordBytes(scatter, job.indexBits, fewestBytes) * 8;
  return scratch.emplace_back(
      Buffer::allocate(b, b.getIntegerType(bits), size));
}

void Order::sort(const std::optional<Payload> &payload) {
  if (payload) {
    payloads = allocate(scatter.numPositions, payload->bytes);
    return sortRows(job.lowering, scatter.indices, job.indexBits, rows.buffer,
                    payloads, payload->getWords);
  }
  positions = Array::get(allocate(scatter.numPositions));
  sortRows(job.lowering, scatter.indices, job.indexBits, rows.buffer,
           positions.buffer, carryPositions);
}

void Order::allocateRuns() {
  Int size = countRunWords(scatter, job.goesByRows);
  if (size.is(0))
    return;
  runs = allocate(size);
  emitIf(size != 0, [&] { runs.clear(job.lowering.b); });
}

/// Notes the runs that end and begin at `rank`, given its row and the one
/// before it.
void Order::noteRuns(Kernel &kernel, Int rank, Int rowBefore, Int row) const {
  auto note = [&](Bool isDue, Int owner, int64_t part, Int bound) {
    emitIf(isDue & ult(owner, scatter.numRows), [&] {
      // Twice a row's number may not fit in the kernel's own arithmetic.
      Int entry = owner.castTo(kernel.getBuilder().getIndexType()) * 2;
      kernel.storeInt(runs, entry + part, bound);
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
  allocateRuns();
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
          reportIfDescending(kernel, scatter, wanted[slot], before, own);
        });
    });
  };
  job.lowering.launchScalar("rows", job.indexBits, scatter.numPositions,
                            kBatchSize, body);
}

void Order::findRuns(Use use) {
  allocateRuns();
  if (use == Use::Ranks)
    ranks = allocate(scatter.numPositions);
  auto note = [&](Kernel &kernel, Int rank, Int rowBefore, Int row) {
    if (ranks.memref)
      kernel.storeInt(ranks, getPosition(kernel, rank), rank);
    noteRuns(kernel, rank, rowBefore, row);
  };
  if (scatter.order)
    return emitOrderCheck(job, runs, [&](Kernel &kernel, const Ranked &entry) {
      emitIf(job.goesByRows,
             [&] { note(kernel, entry.rank, entry.rowBefore, entry.row); });
    });

  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto found = llvm::map_to_vector(batch, [&](const Item &item) {
        return std::pair(getRow(kernel, getRankBefore(item.first)),
                         getRow(kernel, item.first));
      });
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive, [&] {
          note(kernel, batch[slot].first, found[slot].first,
               found[slot].second);
        });
    });
  };
  emitIf(job.goesByRows, [&] {
    job.lowering.launchScalar("runs", job.indexBits, scatter.numPositions,
                              kBatchSize, body);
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
