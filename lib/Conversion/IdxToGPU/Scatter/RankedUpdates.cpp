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

static ArrayRef<Access *> getArraysToRank(const ScatterDescription &scatter,
                                          const DeviceInfo &device) {
  // They share the cache with the order, and with the rows that are reread.
  Int updateBytes =
      scatter.numPositions * scatter.numColumns * scatter.scalarBytes;
  if (outgrowsCache(scatter.numPositions * 16 +
                        umin(scatter.gatheredBytes, udiv(updateBytes, 2)),
                    device))
    return scatter.positionArrays;
  return {};
}

/// Returns whether records are first packed by position, so that putting one in
/// order misses the cache once, and not for each field.
static bool packsFirst(const ScatterDescription &scatter,
                       const DeviceInfo &device) {
  return scatter.positionArrays.size() > 1 &&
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
  if (record)
    needs.payload = carryRecords(scatter, *record);
  else if (scatter.numColumns.is(1))
    needs.payload = carryUpdates(scatter);
  return needs;
}

Int RankedUpdates::countScratchBytes(const ScatterDescription &scatter,
                                     const Plan &plan, Bool goesByRows,
                                     Int numCounters,
                                     const DeviceInfo &device) {
  ArrayRef<Access *> arrays = getArraysToRank(scatter, device);
  std::optional<Record> record =
      Record::get(arrays, plan.variants.back().indexBits);
  unsigned copied = 0;
  if (!record)
    for (const Access *array : arrays)
      copied += array->buffer.getScalarBytes();
  else if (scatter.order)
    copied = llvm::bit_ceil(record->getBytes()) *
             (packsFirst(scatter, device) ? 2 : 1);
  return scatter.numPositions * copied +
         Order::countScratchBytes(scatter, plan, goesByRows,
                                  getNeeds(scatter, record, numCounters));
}

RankedUpdates::RankedUpdates(const ScatterJob &job, Int numCounters)
    : job(job), scatter(job.scatter),
      arrays(getArraysToRank(scatter, job.lowering.options.device)),
      originals(llvm::make_pointee_range(arrays)),
      record(Record::get(arrays, job.indexBits)),
      order(job, getNeeds(scatter, record, numCounters)) {
  if (record) {
    record->redirect(job.lowering.b,
                     scatter.order ? copyRecordsInOrder() : order.getPayloads(),
                     *scatter.position);
    return;
  }
  for (Access *array : arrays) {
    auto load = [&](Kernel &kernel, Int position) {
      Point point = scatter.getPoint(kernel, getFirstColumn(position));
      return kernel.load(array->buffer, array->getOffset(point.coordinates));
    };
    *array = {copyInOrder(array->buffer.getScalarType(), load),
              /*origin=*/0,
              scatter.position->strides,
              {}};
  }
}

RankedUpdates::~RankedUpdates() {
  for (const Buffer &copy : copies)
    copy.free(job.lowering.b);
  for (auto [original, array] : llvm::zip_equal(originals, arrays))
    *array = original;
}

/// Returns a new buffer with what `compute` gives for each of the numbers of
/// the positions.
static Buffer tabulate(const ScatterJob &job, StringRef name, Type type,
                       function_ref<Value(Kernel &, Int)> compute) {
  Int count = job.scatter.numPositions;
  Buffer table = Buffer::allocate(job.lowering.b, type, count);
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto data = llvm::map_to_vector(
          batch, [&](const Item &item) { return compute(kernel, item.first); });
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive,
               [&] { kernel.store(table, batch[slot].first, data[slot]); });
    });
  };
  job.lowering.launchScalar(name, job.indexBits, count, kBatchSize, body);
  return table;
}

Buffer RankedUpdates::copyInOrder(Type type,
                                  function_ref<Value(Kernel &, Int)> load) {
  return copies.emplace_back(
      tabulate(job, "ranked", type, [&](Kernel &kernel, Int rank) {
        return load(kernel, order.getPosition(kernel, rank));
      }));
}

Buffer RankedUpdates::copyRecordsInOrder() {
  ImplicitLocOpBuilder &b = job.lowering.b;
  Type word = b.getIntegerType(llvm::bit_ceil(record->getBytes()) * 8);
  auto pack = [&](Kernel &kernel, Int position) {
    return packRecord(kernel, scatter, *record, position).materialize(b, word);
  };
  if (!packsFirst(scatter, job.lowering.options.device))
    return copyInOrder(word, pack);
  Buffer packed = tabulate(job, "records", word, pack);
  Buffer ranked = copyInOrder(word, [&](Kernel &kernel, Int position) {
    return kernel.load(packed, position);
  });
  packed.free(b);
  return ranked;
}

SmallVector<Value> RankedUpdates::read(Kernel &kernel, Place column,
                                       ArrayRef<Int> ranks) const {
  const Buffer &payloads = order.getPayloads();
  if (payloads.memref && !record)
    return llvm::map_to_vector(ranks, [&](Int rank) {
      Int word(kernel.getBuilder(), kernel.load(payloads, rank));
      return kernel.fromBits(word, scatter.getScalarType());
    });
  return scatter.readUpdates(
      kernel, llvm::map_to_vector(ranks, [&](Int rank) {
        return column.at(originals.empty() ? order.getPosition(kernel, rank)
                                           : rank);
      }));
}
