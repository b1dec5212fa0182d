//===- Extreme.cpp - Maxima and minima by integer atomics -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An extreme is the same in any order. Each element gets a *key*, an unsigned
// integer that is higher for a term that wins, highest for a NaN, and 0 until
// there is a term.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kKeyBytes = 4;

/// Returns the bits to flip so that floats ascend as unsigned integers do.
static Int getFlips(Bool isNegative) {
  return select(isNegative, -1, INT32_MIN);
}

static Int encode(Kernel &kernel, Combiner combiner, Value term) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Value wide = convertElement(b, term, b.getF32Type());
  Bool isNaN(b,
             arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, wide, wide));
  Int bits = kernel.toBits(wide);
  Int key = bits ^ getFlips(slt(bits, 0)).castTo(b.getI32Type());
  return select(isNaN, -1, combiner.isMin() ? key ^ -1 : key);
}

static Value decode(Kernel &kernel, Combiner combiner, Int key) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Int ascending = combiner.isMin() ? key ^ -1 : key;
  Int flips = getFlips(!slt(ascending, 0)).castTo(b.getI32Type());
  return kernel.fromBits(ascending ^ flips, b.getF32Type());
}

/// for each update:
///   keys[its element] = max(keys[its element], its key)
static void raiseKeys(Kernel &kernel, const ScatterDescription &scatter,
                      const Buffer &keys) {
  kernel.forEachBatch([&](ArrayRef<Item> batch) {
    SmallVector<ElementUpdate> updates = scatter.readElements(kernel, batch);
    auto seen = llvm::map_to_vector(updates, [&](const ElementUpdate &update) {
      return Int(kernel.getBuilder(),
                 kernel.load(keys, select(update.counts, update.element, 0)));
    });
    // Keys only rise, so an update below one that was seen needs no atomic.
    for (size_t slot : llvm::seq(batch.size())) {
      Int key = encode(kernel, scatter.combiner, updates[slot].value);
      emitIf(updates[slot].counts & ult(seen[slot], key),
             [&] { kernel.fetchAndMax(keys, updates[slot].element, key); });
    }
  });
}

/// for each element that has a key, or is yet to be written:
///   dest[element] = its result
static void applyKeys(Kernel &kernel, const ScatterDescription &scatter,
                      const Buffer &keys) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  kernel.forEachItem([&](Int element) {
    Int key(b, kernel.load(keys, element));
    Bool isSet = key != 0;
    emitIf(isSet | scatter.startsAsZeros, [&] {
      Place place = scatter.getPlace(kernel, element, scatter.numRows);
      scatter.applyScalar(
          kernel, scatter.getDestOffset(kernel, place), select(isSet, 1, 0),
          selectValue(isSet, decode(kernel, scatter.combiner, key),
                      scatter.combiner.getIdentity(b, b.getF32Type())));
    });
  });
}

static Int countElements(const ScatterDescription &scatter) {
  return scatter.numRows * scatter.numColumns;
}

namespace {
class ExtremeStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "extreme"; }
  bool isForcible() const override { return false; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    bool hasKeys = isa<FloatType>(scalarType) && !scalarType.isF64();
    return hasKeys && (combiner.isMax() || combiner.isMin())
               ? ""
               : "the max or min of floats of up to 32 bits";
  }

  /// Up to a sector of keys, a row's atomics take less time than its sort.
  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return ule(scatter.numColumns * kKeyBytes, kSectorBytes) &
           ule(scatter.numRows, scatter.numPositions * 4) & scatter.needsSort();
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Plan plan =
        startScalarPlan(getName(), scatter, options,
                        umax(scatter.bounds.front(), countElements(scatter)));
    plan.amount = scatter.bounds.front().getConstant();
    plan.batchSize = 2 * kBatchSize;
    plan.scratchBytes = (countElements(scatter) * kKeyBytes).getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    const ScatterDescription &scatter = job.scatter;
    ImplicitLocOpBuilder &b = job.lowering.b;
    Buffer keys = Buffer::allocate(b, b.getI32Type(), countElements(scatter));
    keys.clear(b);
    job.launch("extreme", scatter.numPositions * scatter.numColumns,
               [&](Kernel &kernel) { raiseKeys(kernel, scatter, keys); });
    job.launchScalar("decode", keys.size,
                     [&](Kernel &kernel) { applyKeys(kernel, scatter, keys); });
    keys.free(b);
  }
};
} // namespace

const ScatterStrategy &kernels::getExtremeStrategy() {
  static const ExtremeStrategy strategy;
  return strategy;
}
