//===- RankedUpdates.cpp - A scatter's updates by their ranks -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "RankedUpdates.h"

#include "Dialect/Utils/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// With fewer positions, their arrays stay in the cache anyway.
static constexpr int64_t kFewestPositionsToCopy = 1 << 21;

RankedUpdates::RankedUpdates(const ScatterJob &job, const Order &order)
    : job(job), order(order) {
  const ScatterDescription &scatter = job.scatter;
  if ((scatter.hasSortedRows && !scatter.order) || order.hasUpdates() ||
      scatter.numPositions.getConstant().value_or(INT64_MAX) <
          kFewestPositionsToCopy)
    return;
  for (Access *array : scatter.positionArrays) {
    originals.push_back(*array);
    *array = {copyInOrder(*array), /*origin=*/0, scatter.position->strides, {}};
  }
}

RankedUpdates::~RankedUpdates() {
  for (auto [original, array] :
       llvm::zip_first(originals, job.scatter.positionArrays)) {
    array->buffer.free(job.lowering.b);
    *array = original;
  }
}

/// for each rank:
///   copy[rank] = array[its position]
Buffer RankedUpdates::copyInOrder(const Access &array) const {
  const ScatterDescription &scatter = job.scatter;
  Buffer copy = Buffer::allocate(job.lowering.b, array.buffer.getScalarType(),
                                 scatter.numPositions);
  auto body = [&](Kernel &kernel) {
    kernel.forEachBatch([&](ArrayRef<Item> batch) {
      auto data = llvm::map_to_vector(batch, [&](const Item &item) {
        Point point = scatter.getPoint(
            kernel, {0, order.getPosition(kernel, item.first), 0});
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
  if (order.hasUpdates())
    return llvm::map_to_vector(
        ranks, [&](Int rank) { return order.getUpdate(kernel, rank); });
  return job.scatter.readUpdates(
      kernel, llvm::map_to_vector(ranks, [&](Int rank) {
        return column.at(originals.empty() ? order.getPosition(kernel, rank)
                                           : rank);
      }));
}
