//===- RankedUpdates.cpp - A scatter's updates by their ranks -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/RankedUpdates.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Returns whether `bytes` that are read at random would miss the cache.
static bool outgrowsCache(Int bytes, const DeviceInfo &device) {
  return !ult(bytes, llvm::bit_floor<uint64_t>(device.l2Bytes)).is(true);
}

static GatherOperands chooseRanked(const ScatterDescription &scatter,
                                   const DeviceInfo &device) {
  GatherOperands ranked = scatter.gathers;
  // They share the cache with the order, and with the rows that are reread.
  Int updateBytes =
      scatter.numPositions * scatter.numColumns * scatter.scalarBytes;
  if (!outgrowsCache(scatter.numPositions * 16 +
                         umin(ranked.tableBytes, udiv(updateBytes, 2)),
                     device)) {
    ranked.scalars.clear();
    ranked.groupWeights.clear();
  }
  return ranked;
}

/// Returns whether the sort takes the records along in place of the positions.
static bool carriesRecords(const ScatterDescription &scatter) {
  return scatter.needsSort() && !scatter.gathers.needsPositions;
}

/// Returns whether records are first packed by position, so that putting one in
/// order misses the cache once, and not for each field.
static bool packsFirst(const ScatterDescription &scatter,
                       const DeviceInfo &device) {
  return scatter.gathers.scalars.size() > 1 &&
         outgrowsCache(scatter.numPositions * 12, device);
}

static Place getFirstColumn(Int position) { return {0, position, 0}; }

static Int packRecord(Kernel &kernel, const ScatterDescription &scatter,
                      const Record &record, Int position) {
  return record.pack(kernel,
                     scatter.getPoint(kernel, getFirstColumn(position)));
}

static Payload carryUpdates(const ScatterDescription &scatter) {
  auto getWords = [&scatter](Kernel &kernel, ArrayRef<Int> positions) {
    auto places = llvm::map_to_vector(positions, getFirstColumn);
    return llvm::map_to_vector(
        scatter.readUpdates(kernel, places),
        [&](Value update) { return kernel.toBits(update); });
  };
  return {scatter.scalarBytes, getWords};
}

static Payload carryRecords(const ScatterDescription &scatter,
                            const Record &record) {
  auto getWords = [&](Kernel &kernel, ArrayRef<Int> positions) {
    return llvm::map_to_vector(positions, [&](Int position) {
      return packRecord(kernel, scatter, record, position);
    });
  };
  return {record.getBytes(), getWords};
}

static Order::Needs getNeeds(const ScatterDescription &scatter,
                             const std::optional<Record> &record,
                             Int numCounters) {
  Order::Needs needs{/*ranks=*/false, numCounters};
  if (record && carriesRecords(scatter))
    needs.payload = carryRecords(scatter, *record);
  else if (scatter.numColumns.is(1))
    needs.payload = carryUpdates(scatter);
  return needs;
}

Int RankedUpdates::countScratchBytes(const ScatterDescription &scatter,
                                     const Plan &plan, Bool goesByRows,
                                     Int numCounters,
                                     const DeviceInfo &device) {
  GatherOperands ranked = chooseRanked(scatter, device);
  std::optional<Record> record =
      Record::get(ranked.scalars, plan.variants.back().indexBits);
  Int copied = 0;
  if (record && !carriesRecords(scatter))
    copied = llvm::bit_ceil(record->getBytes()) *
             (packsFirst(scatter, device) ? 2 : 1);
  if (record)
    ranked.scalars.clear();
  for (const Access *array :
       llvm::concat<Access *>(ranked.scalars, ranked.groupWeights))
    copied = copied + product(scatter.getColumnExtents(*array)) *
                          array->buffer.getScalarBytes();
  return scatter.numPositions * copied +
         Order::countScratchBytes(scatter, plan, goesByRows,
                                  getNeeds(scatter, record, numCounters));
}

RankedUpdates::RankedUpdates(const ScatterJob &job, Int numCounters)
    : job(job), scatter(job.scatter),
      ranked(chooseRanked(scatter, job.lowering.options.device)),
      record(Record::get(ranked.scalars, job.indexBits)),
      order(job, getNeeds(scatter, record, numCounters)) {
  for (Access *array : llvm::concat<Access *>(ranked.ownIndices, ranked.scalars,
                                              ranked.groupWeights))
    originals.emplace_back(array, *array);

  if (record)
    record->redirect(job.lowering.b, carriesRecords(scatter)
                                         ? order.getPayloads()
                                         : rankRecords());
  else
    for (Access *array : ranked.scalars)
      rankArray(*array);
  for (Access *weights : ranked.groupWeights)
    rankArray(*weights);
  const Array &rows = order.getRows();
  for (Access *index : ranked.ownIndices)
    index->readByRank(rows.buffer, rows.origin, rows.strides.front());
}

RankedUpdates::~RankedUpdates() {
  for (const Buffer &copy : copies)
    copy.free(job.lowering.b);
  for (auto &[array, original] : originals)
    *array = original;
}

/// Returns a new buffer with what `compute` gives for each number below
/// `count`, which is also its offset unless `getOffset` gives another.
Buffer RankedUpdates::tabulate(StringRef name, Type type, Int count,
                               function_ref<Value(Kernel &, Int)> compute,
                               function_ref<Int(Kernel &, Int)> getOffset) {
  Buffer table = Buffer::allocate(job.lowering.b, type, count);
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto data = llvm::map_to_vector(
          batch, [&](const Item &item) { return compute(kernel, item.first); });
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive, [&] {
          Int number = batch[slot].first;
          kernel.store(table, getOffset ? getOffset(kernel, number) : number,
                       data[slot]);
        });
    });
  };
  job.lowering.launchScalar(name, job.indexBits, count, kBatchSize, body);
  return table;
}

/// Copies `array` as `[its columns, ranks]`, so that owners who work on one
/// slice of the rows load no weights of another.
void RankedUpdates::rankArray(Access &array) {
  Shape extents = scatter.getColumnExtents(array);
  Int numColumns = product(extents);
  auto load = [&](Kernel &kernel, Int number) {
    auto [rank, column] = kernel.divide(number, numColumns);
    Point point = scatter.getPoint(
        kernel, getFirstColumn(order.getPosition(kernel, rank)));
    point.advance(kernel.delinearize(column, extents));
    return kernel.load(array.buffer, array.getOffset(point));
  };
  auto getOffset = [&](Kernel &kernel, Int number) {
    auto [rank, column] = kernel.divide(number, numColumns);
    return column * scatter.numPositions + rank;
  };
  copies.push_back(tabulate("ranked", array.buffer.getScalarType(),
                            scatter.numPositions * numColumns, load,
                            getOffset));

  Shape steps = getDenseStrides(extents);
  array.readByRank(copies.back(), /*first=*/0, /*step=*/1);
  for (auto [stride, step, extent] :
       llvm::zip_equal(array.strides, steps, extents))
    if (!extent.is(1))
      stride = step * scatter.numPositions;
}

Buffer RankedUpdates::rankRecords() {
  ImplicitLocOpBuilder &b = job.lowering.b;
  Type word = b.getIntegerType(llvm::bit_ceil(record->getBytes()) * 8);
  auto pack = [&](Kernel &kernel, Int position) {
    return packRecord(kernel, scatter, *record, position).materialize(b, word);
  };
  Buffer packed;
  if (packsFirst(scatter, job.lowering.options.device))
    packed = tabulate("records", word, scatter.numPositions, pack);
  copies.push_back(tabulate(
      "ranked", word, scatter.numPositions, [&](Kernel &kernel, Int rank) {
        Int position = order.getPosition(kernel, rank);
        return packed.memref ? kernel.load(packed, position)
                             : pack(kernel, position);
      }));
  if (packed.memref)
    packed.free(b);
  return copies.back();
}

SmallVector<Value> RankedUpdates::read(Kernel &kernel, Place column,
                                       ArrayRef<Int> ranks) const {
  const Buffer &payloads = order.getPayloads();
  if (payloads.memref && !record)
    return llvm::map_to_vector(ranks, [&](Int rank) {
      Int word(kernel.getBuilder(), kernel.load(payloads, rank));
      return kernel.fromBits(word, scatter.getScalarType());
    });
  return scatter.source->read(kernel, llvm::map_to_vector(ranks, [&](Int rank) {
                                Point point = scatter.getPoint(
                                    kernel,
                                    column.at(order.getPosition(kernel, rank)));
                                point.rank = rank;
                                return point;
                              }));
}
