//===- Kernel.cpp - What emitters write kernels with ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Kernel::Kernel(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host,
               const LaunchShape &shape, Variant variant, Int numItems)
    : KernelBuilder(Processor::Gpu, builder, host, variant.indexBits,
                    variant.lanes),
      shape(shape), numItems(numItems) {}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

template <typename Op>
static Int getLaunchValue(ImplicitLocOpBuilder &b, Type type) {
  return Int(b, Op::create(b, gpu::Dimension::x).getResult()).castTo(type);
}

Int Kernel::getThreadId() {
  return getLaunchValue<gpu::ThreadIdOp>(b, indexType);
}

Int Kernel::getBlockId() {
  return getLaunchValue<gpu::BlockIdOp>(b, indexType);
}

Int Kernel::getNumBlocks() {
  return getLaunchValue<gpu::GridDimOp>(b, indexType);
}

/// Returns the items that this thread takes from `first` on, of `count` in all.
/// Neighbouring threads take neighbouring items, so that accesses coalesce.
SmallVector<Item> Kernel::getBatch(Int first, Int count, bool isFull,
                                   unsigned width) {
  Int start = first + getThreadId();
  SmallVector<Item> batch;
  for (int64_t slot : llvm::seq<int64_t>(shape.batchSize)) {
    Int item = start + slot * shape.threads;
    if (isFull)
      batch.push_back({item * width, true});
    else
      batch.push_back({umin(item, count - 1) * width, ult(item, count)});
  }
  return batch;
}

void Kernel::forEachTile(function_ref<void(Int)> body) {
  int64_t tileSize = shape.getItemsPerTile();
  Int block = getBlockId();
  int64_t mostItems = numItems.getConstant().value_or(
      indexType.isInteger(32) ? kMax32BitBound : INT64_MAX);
  if (mostItems <= tileSize * shape.maxBlocks)
    return body(block);
  emitFor(b, indexType, block,
          onHost([&] { return ceilDiv(numItems, tileSize); }), getNumBlocks(),
          body);
}

SmallVector<Item> Kernel::getBatch(Int tile) {
  int64_t tileSize = shape.getItemsPerTile();
  return getBatch(tile * tileSize, numItems,
                  getKnownFactor(numItems) % tileSize == 0, lanes);
}

void Kernel::forEachBatch(BatchCallback body) {
  forEachTile([&](Int tile) { body(getBatch(tile)); });
}

SmallVector<Item> Kernel::getFirstBatch() {
  Int block = getBlockId();
  return getBatch(block * shape.getItemsPerTile(), numItems, /*isFull=*/false,
                  lanes);
}

SmallVector<Point> Kernel::getPoints(const Space &space, ArrayRef<Item> batch) {
  SmallVector<Point> points;
  for (const Item &item : batch)
    points.push_back(
        {delinearize(item.first, space.getExtents()), item.isActive});
  return points;
}

void Kernel::forEachBatch(const Space &space,
                          function_ref<void(ArrayRef<Point>)> body) {
  forEachBatch([&](ArrayRef<Item> batch) { body(getPoints(space, batch)); });
}

void Kernel::forEachItem(function_ref<void(Int)> body) {
  forEachBatch([&](ArrayRef<Item> batch) {
    for (const Item &item : batch)
      emitIf(item.isActive, [&] { body(item.first); });
  });
}

void Kernel::forEachBatchInBlock(Int numScalars, unsigned width,
                                 BatchCallback body) {
  int64_t step = int64_t{shape.threads} * shape.batchSize;
  Int count = udiv(numScalars, width);
  // LLVM would move the load of an item that may be inactive to its use.
  Int numBatched = udiv(count, step) * step;
  emitFor(b, indexType, 0, numBatched, step, [&](Int first) {
    body(getBatch(first, count, /*isFull=*/true, width));
  });
  if (getKnownFactor(count) % step != 0)
    emitFor(b, indexType, numBatched + getThreadId(), count, shape.threads,
            [&](Int item) { body(Item{item * width, true}); });
}

void Kernel::forEachInBlock(Int count, function_ref<void(Int)> body) {
  emitFor(b, indexType, getThreadId(), count, shape.threads, body);
}

void Kernel::forEachPaddedBatchInBlock(Int count, BatchCallback body) {
  int64_t step = int64_t{shape.threads} * shape.batchSize;
  emitFor(b, indexType, 0, count, step, [&](Int first) {
    body(getBatch(first, count, getKnownFactor(count) % step == 0,
                  /*width=*/1));
  });
}

void Kernel::barrier() { gpu::BarrierOp::create(b); }

void Kernel::fence() { rt::FenceOp::create(b); }

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Buffer Kernel::allocateShared(Type scalarType, Int size) {
  auto getType = [&](Type elementType) {
    return MemRefType::get(
        {ShapedType::kDynamic}, elementType, AffineMap(),
        b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  Value all = gpu::DynamicSharedMemoryOp::create(b, getType(b.getI8Type()));
  Value view = memref::ViewOp::create(b, getType(scalarType), all,
                                      sharedBytes.asIndex(b), size.asIndex(b));
  Buffer buffer{view, size, /*address=*/0};
  sharedBytes = onHost([&] {
    return sharedBytes +
           alignTo(size * buffer.getScalarBytes(), kMaxAccessBytes);
  });
  return buffer;
}

void Kernel::clearInBlock(const Buffer &buffer, Int first, Int count) {
  Value zero = getZero(buffer.getScalarType(), /*count=*/1);
  forEachInBlock(count, [&](Int each) { store(buffer, first + each, zero); });
}
