//===- HotCache.cpp - Atomics behind a cache of hot elements --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/HotCache.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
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
  HotCache(Kernel &kernel, Combiner combiner, const Buffer &dest)
      : kernel(kernel), b(kernel.getBuilder()), combiner(combiner), dest(dest),
        totalType(combiner.getAccumulatorType(dest.getScalarType())),
        seen(kernel.allocateShared(kernel.getIndexType(), kNumSlots)),
        tags(kernel.allocateShared(kernel.getIndexType(), kNumSlots)),
        totals(isSplit() ? kernel.allocateShared(b.getI32Type(), 2 * kNumSlots)
                         : kernel.allocateShared(totalType, kNumSlots)) {}

  void clear() {
    kernel.forEachInBlock(kNumSlots, [&](Int slot) {
      kernel.storeInt(seen, slot, kVacant);
      kernel.storeInt(tags, slot, kVacant);
    });
    Value identity = combiner.getIdentity(b, totals.getScalarType());
    kernel.forEachInBlock(
        totals.size, [&](Int word) { kernel.store(totals, word, identity); });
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

  void combine(Int offset, Value value) {
    Int slot = getSlot(offset);
    emitIf(
        kernel.loadInt(tags, slot) == offset,
        [&] { combineWithSlot(slot, value); },
        [&] { combineWithDest(offset, value); });
  }

  void flush() {
    kernel.forEachInBlock(kNumSlots, [&](Int slot) {
      Int offset = kernel.loadInt(tags, slot);
      emitIf(offset != kVacant,
             [&] { combineWithDest(offset, getTotal(slot)); });
    });
  }

private:
  /// Shared memory adds only 32 bits at once, so an i64 is kept as two halves.
  bool isSplit() const { return combiner.isSum() && totalType.isInteger(64); }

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

  void combineWithSlot(Int slot, Value value) {
    arith::AtomicRMWKind kind = *combiner.getAtomicKind(totalType);
    if (!isSplit()) {
      update(kind, totals, slot, convertElement(b, value, totalType));
      return;
    }
    Type i32 = b.getI32Type();
    Int whole(b, value);
    Value low = whole.materialize(b, i32);
    Int after = Int(b, update(kind, totals, slot, low)) + Int(b, low);
    Int high =
        lshr(whole, 32).castTo(i32) + select(ult(after, Int(b, low)), 1, 0);
    update(kind, totals, slot + kNumSlots, high.materialize(b, i32));
  }

  Value getTotal(Int slot) {
    if (!isSplit())
      return convertElement(b, kernel.load(totals, slot), dest.getScalarType());
    auto getHalf = [&](Int word) {
      return Int(b, kernel.load(totals, word)).castTo(totalType);
    };
    return ((getHalf(slot + kNumSlots) << 32) + getHalf(slot)).getValue();
  }

  void combineWithDest(Int offset, Value value) {
    combiner.combineAtomically(b, value, dest.memref, offset.asIndex(b));
  }

  Kernel &kernel;
  ImplicitLocOpBuilder &b;
  Combiner combiner;
  const Buffer &dest;
  Type totalType;
  Buffer seen;
  Buffer tags;
  Buffer totals;
};
} // namespace

Plan kernels::planCachedKernel(StringRef strategy,
                               const ScatterDescription &scatter,
                               Type scalarType, const PlannerOptions &options) {
  Plan plan = startScalarPlan(strategy, scatter, options);
  plan.threads = 512;
  plan.batchSize = 2;
  int64_t slotBits = 2 * plan.variants.front().indexBits +
                     std::max(scalarType.getIntOrFloatBitWidth(), 32U);
  // Few blocks flush a hot row less often; many even out scattered atomics.
  int64_t waves = scatter.numColumns.is(1) ? 16 : 4;
  plan.limitBlocks(
      options.device.getGrid(waves, plan.threads, kNumSlots * slotBits / 8));
  return plan;
}

void kernels::updateThroughCache(
    Kernel &kernel, Combiner combiner, const Buffer &dest,
    function_ref<SmallVector<ScalarUpdate>(ArrayRef<Item>)> getUpdates) {
  HotCache cache(kernel, combiner, dest);
  SmallVector<ScalarUpdate> sample = getUpdates(kernel.getFirstBatch());
  cache.clear();
  kernel.barrier();
  for (const ScalarUpdate &update : sample)
    emitIf(update.isValid, [&] { cache.sample(update.offset); });
  kernel.barrier();
  kernel.forEachBatch([&](ArrayRef<Item> batch) {
    for (const ScalarUpdate &update : getUpdates(batch))
      emitIf(update.isValid,
             [&] { cache.combine(update.offset, update.value); });
  });
  kernel.barrier();
  cache.flush();
}
