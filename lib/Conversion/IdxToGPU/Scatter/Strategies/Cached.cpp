//===- Cached.cpp - Atomics behind a cache of hot elements ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Atomics on one address take turns, so one popular row can hold up the whole
// device. Each block therefore samples its first batch, sums the elements that
// it saw there twice in shared memory, and adds each to the destination once.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Summation.h"
#include "Conversion/IdxToGPU/Scatter/EmitScatter.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kSlotBits = 11;
static constexpr int64_t kNumSlots = int64_t{1} << kSlotBits;

/// The tag of a slot that holds nothing; no offset is negative.
static constexpr int64_t kVacant = -1;

namespace {
class HotCache {
public:
  HotCache(Kernel &kernel, const Buffer &dest)
      : kernel(kernel), b(kernel.getBuilder()), dest(dest),
        sumType(getAccumulatorType(dest.getScalarType())),
        seen(kernel.allocateShared(kernel.getIndexType(), kNumSlots)),
        tags(kernel.allocateShared(kernel.getIndexType(), kNumSlots)),
        sums(isSplit() ? kernel.allocateShared(b.getI32Type(), 2 * kNumSlots)
                       : kernel.allocateShared(sumType, kNumSlots)) {}

  void clear() {
    kernel.forEachInBlock(kNumSlots, [&](Int slot) {
      kernel.storeInt(seen, slot, kVacant);
      kernel.storeInt(tags, slot, kVacant);
    });
    Value zero = getNeutral(b, sums.getScalarType());
    kernel.forEachInBlock(sums.size,
                          [&](Int word) { kernel.store(sums, word, zero); });
  }

  /// Gives `offset` its slot if it was also the last to be sampled there. A hot
  /// element gets many such chances, and so all but surely keeps the slot.
  void sample(Int offset) {
    Int slot = getSlot(offset);
    Value tag = offset.materialize(b, kernel.getIndexType());
    Value last = update(arith::AtomicRMWKind::assign, seen, slot, tag);
    emitIf(Int(b, last) == offset,
           [&] { update(arith::AtomicRMWKind::assign, tags, slot, tag); });
  }

  void add(Int offset, Value value) {
    Int slot = getSlot(offset);
    emitIf(
        kernel.loadInt(tags, slot) == offset, [&] { addToSlot(slot, value); },
        [&] { addToDest(offset, value); });
  }

  void flush() {
    kernel.forEachInBlock(kNumSlots, [&](Int slot) {
      Int offset = kernel.loadInt(tags, slot);
      emitIf(offset != kVacant, [&] { addToDest(offset, getSum(slot)); });
    });
  }

private:
  /// Shared memory adds only 32 bits at once, so an i64 is kept as two halves.
  bool isSplit() const { return sumType.isInteger(64); }

  /// Fibonacci hashing, which spreads runs and strides alike.
  Int getSlot(Int offset) {
    constexpr int64_t kGoldenRatio = 0x9e3779b1;
    Int low(b, offset.materialize(b, b.getI32Type()));
    Int hash = low * kGoldenRatio;
    if (std::optional<int64_t> constant = hash.getConstant())
      hash = static_cast<uint32_t>(*constant);
    return lshr(hash, 32 - kSlotBits);
  }

  Value update(arith::AtomicRMWKind kind, const Buffer &buffer, Int index,
               Value value) {
    return memref::AtomicRMWOp::create(b, kind, value, buffer.memref,
                                       index.asIndex(b));
  }

  void addToSlot(Int slot, Value value) {
    auto addi = arith::AtomicRMWKind::addi;
    if (!isSplit()) {
      update(isa<FloatType>(sumType) ? arith::AtomicRMWKind::addf : addi, sums,
             slot, convertScalars(b, value, sumType));
      return;
    }
    Type i32 = b.getI32Type();
    Int whole(b, value);
    Value low = whole.materialize(b, i32);
    Int after = Int(b, update(addi, sums, slot, low)) + Int(b, low);
    Int high =
        lshr(whole, 32).castTo(i32) + select(ult(after, Int(b, low)), 1, 0);
    update(addi, sums, slot + kNumSlots, high.materialize(b, i32));
  }

  Value getSum(Int slot) {
    if (!isSplit())
      return convertScalars(b, kernel.load(sums, slot), dest.getScalarType());
    auto getHalf = [&](Int word) {
      return Int(b, kernel.load(sums, word)).castTo(sumType);
    };
    return ((getHalf(slot + kNumSlots) << 32) + getHalf(slot)).getValue();
  }

  void addToDest(Int offset, Value value) {
    rt::AtomicAddOp::create(b, value, dest.memref, offset.asIndex(b));
  }

  Kernel &kernel;
  ImplicitLocOpBuilder &b;
  const Buffer &dest;
  Type sumType;
  Buffer seen;
  Buffer tags;
  Buffer sums;
};
} // namespace

void kernels::addThroughCache(
    Kernel &kernel, const Buffer &dest,
    function_ref<SmallVector<Addend>(ArrayRef<Item>)> getAddends) {
  HotCache cache(kernel, dest);
  SmallVector<Addend> sample = getAddends(kernel.getFirstBatch());
  cache.clear();
  kernel.barrier();
  for (const Addend &addend : sample)
    emitIf(addend.isValid, [&] { cache.sample(addend.offset); });
  kernel.barrier();
  kernel.forEachBatch([&](ArrayRef<Item> batch) {
    for (const Addend &addend : getAddends(batch))
      emitIf(addend.isValid, [&] { cache.add(addend.offset, addend.value); });
  });
  kernel.barrier();
  cache.flush();
}

void kernels::emitCached(const ScatterJob &job) {
  const ScatterDescription &scatter = job.scatter;
  Int size = product(scatter.space.getExtents());
  job.launch("cached", size, [&](Kernel &kernel) {
    addThroughCache(
        kernel, scatter.destArray.buffer, [&](ArrayRef<Item> batch) {
          SmallVector<Point> points = kernel.getPoints(scatter.space, batch);
          SmallVector<Value> data = scatter.source->read(kernel, points);
          SmallVector<Addend> addends;
          for (auto [point, value, target] : llvm::zip_equal(
                   points, data, scatter.dest.resolve(kernel, points)))
            addends.push_back(
                {target.offset, value, point.isActive & target.isValid});
          return addends;
        });
  });
}
