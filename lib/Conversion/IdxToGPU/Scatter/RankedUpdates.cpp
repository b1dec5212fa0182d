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

static ArrayRef<Access *> getArraysToRank(const ScatterDescription &scatter,
                                          const DeviceInfo &device) {
  // With fewer positions, they stay in the cache anyway.
  int64_t fewest = llvm::bit_floor<uint64_t>(device.l2Bytes / 16);
  if (scatter.numPositions.getConstant().value_or(INT64_MAX) < fewest)
    return {};
  return scatter.positionArrays;
}

/// A sort that was made beforehand can carry nothing.
static std::optional<Record> getRecord(const ScatterDescription &scatter,
                                       ArrayRef<Access *> arrays,
                                       unsigned indexBits) {
  return scatter.order ? std::nullopt : Record::get(arrays, indexBits);
}

Int RankedUpdates::countScratchBytes(const ScatterDescription &scatter,
                                     const Plan &plan, Bool goesByRows,
                                     const DeviceInfo &device) {
  ArrayRef<Access *> arrays = getArraysToRank(scatter, device);
  unsigned carried = scatter.numColumns.is(1) ? scatter.scalarBytes : 1;
  unsigned copied = 0;
  if (auto record = getRecord(scatter, arrays, plan.variants.back().indexBits))
    carried = record->getBytes();
  else
    for (const Access *array : arrays)
      copied += array->buffer.getScalarBytes();
  return scatter.numPositions * copied +
         Order::countScratchBytes(scatter, plan, goesByRows,
                                  Order::Use::Updates, carried);
}

RankedUpdates::RankedUpdates(const ScatterJob &job)
    : job(job), scatter(job.scatter),
      arrays(getArraysToRank(scatter, job.lowering.options.device)),
      originals(llvm::make_pointee_range(arrays)),
      record(getRecord(scatter, arrays, job.indexBits)),
      order(job, Order::Use::Updates, choosePayload()) {
  if (record) {
    record->redirect(job.lowering.b, order.getPayloads(), *scatter.position);
    return;
  }
  for (auto [original, array] : llvm::zip_equal(originals, arrays)) {
    copies.push_back(copyInOrder(original));
    *array = {copies.back(), /*origin=*/0, scatter.position->strides, {}};
  }
}

RankedUpdates::~RankedUpdates() {
  for (const Buffer &copy : copies)
    copy.free(job.lowering.b);
  for (auto [original, array] : llvm::zip_equal(originals, arrays))
    *array = original;
}

static Place getFirstColumn(Int position) { return {0, position, 0}; }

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
      return record.pack(kernel,
                         scatter.getPoint(kernel, getFirstColumn(position)));
    });
  };
  return {record.getBytes(), getWords};
}

std::optional<Payload> RankedUpdates::choosePayload() const {
  if (record)
    return carryRecords(scatter, *record);
  if (scatter.numColumns.is(1))
    return carryUpdates(scatter);
  return std::nullopt;
}

/// for each rank:
///   copy[rank] = array[its position]
Buffer RankedUpdates::copyInOrder(const Access &array) const {
  Buffer copy = Buffer::allocate(job.lowering.b, array.buffer.getScalarType(),
                                 scatter.numPositions);
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto data = llvm::map_to_vector(batch, [&](const Item &item) {
        Point point = scatter.getPoint(
            kernel, getFirstColumn(order.getPosition(kernel, item.first)));
        return kernel.load(array.buffer, array.getOffset(point.coordinates));
      });
      for (size_t slot : llvm::seq(batch.size()))
        emitIf(batch[slot].isActive,
               [&] { kernel.store(copy, batch[slot].first, data[slot]); });
    });
  };
  job.lowering.launchScalar("ranked", job.indexBits, scatter.numPositions,
                            kBatchSize, body);
  return copy;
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
