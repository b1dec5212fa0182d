//===- Binned.cpp - Exact sums in integer bins ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Integer additions give the same result in any order, so atomics can do them
// reproducibly. Those in shared memory are the faster by far, and so sum a
// large scatter's buckets. Crowded buckets, and all of a scatter with few
// elements, are summed in device memory: each element gets a few 64-bit *bins*
// that together span all exponents.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Scatter/Buckets.h"
#include "Conversion/IdxToGPU/Scatter/HotCache.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// With more elements, not all bins have 32-bit offsets.
static constexpr int64_t kMostSlots = 1 << 22;

namespace {
/// How the range of a float type is split into 64-bit integers.
struct BinFormat {
  explicit BinFormat(const ExactSums &sums)
      // A term is below 2^(fractionBits + width), so no sum reaches 2^62, which
      // leaves room for carries.
      : width(62 - sums.fractionBits - getBitsBelow(sums.scatter.numPositions)),
        numFinite(ceilDiv(sums.specialExponent - 1, width)) {}

  Int countBins(Int numSlots) const { return numSlots * (numFinite + 1); }

  /// How many exponents share a bin.
  Int width;
  /// The bins of finite numbers. One more counts the infinities.
  Int numFinite;
};

/// The bins of some elements, each of which has a *slot*.
class Bins {
public:
  Bins(const ScatterJob &job, Int numSlots)
      : b(job.lowering.b), sums(job.scatter), format(sums), numSlots(numSlots),
        bins(Buffer::allocate(b, b.getI64Type(), format.countBins(numSlots))) {}
  ~Bins() { bins.free(b); }

  void clear() const { bins.clear(b); }

  void clearInBlock(Kernel &kernel, Int firstSlot, Int count) const {
    emitFor(b, kernel.getIndexType(), 0, format.numFinite + 1, 1, [&](Int bin) {
      kernel.clearInBlock(bins, getOffset(bin, firstSlot), count);
    });
  }

  /// for each update whose element has a slot:
  ///   bins[its bin, that slot] += its amount, atomically
  void add(Kernel &kernel, function_ref<Int(Int element)> getSlot) const {
    updateThroughCache(
        kernel, Combiner::sum(), bins, [&](ArrayRef<Item> batch) {
          return llvm::map_to_vector(
              sums.read(kernel, batch), [&](const ElementUpdate &update) {
                Int exponent = sums.getExponent(kernel, update.value);
                auto [bin, shift] = kernel.divide(exponent - 1, format.width);
                Bool isSpecial = exponent == sums.specialExponent;
                Int amount = select(isSpecial,
                                    sums.getSpecialAmount(kernel, update.value),
                                    sums.getAmount(kernel, update.value)
                                        << shift.castTo(b.getI64Type()));
                Int slot = getSlot(select(update.counts, update.element, 0));
                return ScalarUpdate{
                    getOffset(select(isSpecial, format.numFinite, bin), slot),
                    amount.getValue(), update.counts & ult(slot, numSlots)};
              });
        });
  }

  /// Adds what the bins of `slot` hold to `element`. Carries first leave each
  /// bin with a signed digit, so that no two cancel after they are rounded.
  void apply(Kernel &kernel, Int slot, Int element) const {
    auto load = [&](Int bin) {
      return Int(b, kernel.load(bins, getOffset(bin, slot)));
    };
    auto addUnits = [&](Value total, Int amount, Int bin) {
      return sums.addUnits(kernel, total, amount, bin * format.width + 1);
    };
    auto addBin = [&](Int bin, ValueRange state) {
      Int amount = load(bin) + Int(b, state.back());
      Int carry = ashr(amount + (1 << (format.width - 1)), format.width);
      Int digit = amount - (carry << format.width);
      return SmallVector<Value>{addUnits(state.front(), digit, bin),
                                carry.getValue()};
    };
    Value special = ExactSums::getSpecialTotal(kernel, load(format.numFinite));
    ResultRange state =
        emitLoop(b, kernel.getIndexType(), 0, format.numFinite, 1,
                 {special, Int(0).materialize(b, b.getI64Type())}, addBin);
    sums.apply(kernel, element,
               addUnits(state.front(), Int(b, state.back()), format.numFinite));
  }

private:
  /// One bin of all slots lies together, as most data use only one or two.
  Int getOffset(Int bin, Int slot) const { return bin * numSlots + slot; }

  ImplicitLocOpBuilder &b;
  ExactSums sums;
  BinFormat format;
  Int numSlots;
  Buffer bins;
};
} // namespace

static Plan planBins(StringRef strategy, const ScatterDescription &scatter,
                     const PlannerOptions &options) {
  Type bin = IntegerType::get(scatter.getScalarType().getContext(), 64);
  return planCachedKernel(strategy, scatter, bin, options);
}

static void emitWithBins(const ScatterJob &job, const BucketLayout &layout) {
  Bins bins(job, layout.numElements);
  bins.clear();
  job.lowering.launchWidest(
      "bins", planBins(job.plan.strategy, job.scatter, job.lowering.options),
      job.indexBits, layout.numUpdates, [&](Kernel &kernel) {
        bins.add(kernel, [](Int element) { return element; });
      });
  job.launchScalar("round", layout.numElements, [&](Kernel &kernel) {
    kernel.forEachItem([&](Int slot) { bins.apply(kernel, slot, slot); });
  });
}

static void emitWithBuckets(const ScatterJob &job, const BucketLayout &layout) {
  Lowering &lowering = job.lowering;
  Int size = layout.bucketSize, numSlots = layout.mostCrowded * size;
  CrowdedBuckets crowded(lowering.b, layout);
  Bins bins(job, numSlots);
  sumBuckets(job, layout, crowded, [&](Kernel &kernel, Int number) {
    bins.clearInBlock(kernel, number * size, size);
  });

  auto add = [&](Kernel &kernel) {
    emitIf(crowded.getCount(kernel) != 0, [&] {
      bins.add(kernel, [&](Int element) {
        auto [bucket, inBucket] = layout.locate(kernel, element);
        return crowded.getNumber(kernel, bucket) * size + inBucket;
      });
    });
  };
  auto round = [&](Kernel &kernel) {
    kernel.forEachItem([&](Int slot) {
      Shape at = kernel.delinearize(slot, {layout.mostCrowded, size});
      emitIf(ult(at[0], crowded.getCount(kernel)), [&] {
        Int element =
            layout.getElement(crowded.getBucket(kernel, at[0]), at[1]);
        emitIf(ult(element, layout.numElements),
               [&] { bins.apply(kernel, slot, element); });
      });
    });
  };
  emitIf(numSlots != 0, [&] {
    Plan plan = planBins(job.plan.strategy, job.scatter, lowering.options);
    // Most often, its blocks have nothing to do.
    plan.limitBlocks(
        lowering.options.device.getGrid(/*waves=*/2, plan.threads));
    lowering.launchWidest("crowded", plan, job.indexBits, layout.numUpdates,
                          add);
    job.launchScalar("round", numSlots, round);
  });
}

/// With few elements or updates, most blocks of the buckets would be idle.
static Bool usesBuckets(const BucketLayout &layout) {
  return layout.fits() & ule(1 << 13, layout.numElements) &
         ule(1 << 19, layout.numUpdates);
}

/// The bins of every element are cleared and read, and each scalar of the
/// updates takes an atomic.
static Bool binsBeatSorting(const ScatterDescription &scatter) {
  Int positions = scatter.numPositions;
  Int elements = scatter.numRows * scatter.numColumns;
  Bool isFew = ule(elements, umin(positions, 1 << 15));
  Bool bucketsPay = usesBuckets(BucketLayout(scatter)) &
                    ule(scatter.numColumns, 4) &
                    ule(scatter.numRows, positions * 4);
  return bucketsPay |
         (ule(scatter.numColumns, 6) & (isFew | ule(elements * 4, positions))) |
         (isFew & ule(positions * scatter.numColumns, 1 << 20));
}

/// On few elements, atomics queue up, and those on integers least. On more than
/// the cache holds, each goes to memory.
static Bool binsBeatAtomics(const ScatterDescription &scatter,
                            const DeviceInfo &device) {
  Int elements = scatter.numRows * scatter.numColumns;
  Bool queueUp = ule(scatter.numColumns, 4) & ule(elements, 1 << 16);
  Bool missCache = ule(scatter.numColumns, 2) &
                   ult(device.l2Bytes / 2, elements * scatter.scalarBytes);
  return (queueUp | missCache) & ule(1 << 20, scatter.numPositions);
}

namespace {
class BinnedStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "binned"; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    if (!combiner.isSum())
      return "a sum";
    bool fits =
        isa<FloatType>(scalarType) && scalarType.getIntOrFloatBitWidth() <= 32;
    return fits ? "" : "floats of at most 32 bits";
  }

  /// Bins are then at least 8 exponents wide.
  Bool canRun(const ScatterDescription &scatter) const override {
    BucketLayout layout(scatter);
    return ule(scatter.numPositions, INT32_MAX) &
           (ule(layout.numElements, kMostSlots) | usesBuckets(layout));
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return scatter.needsSort() & binsBeatSorting(scatter) &
           (binsBeatAtomics(scatter, device) |
            !hasFastAtomics(scatter, device));
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    BucketLayout layout(scatter);
    Bool hasBuckets = usesBuckets(layout);
    Plan plan = (hasBuckets.is(true) ? planBuckets
                                     : planBins)(getName(), scatter, options);
    Int numSlots = select(hasBuckets, layout.mostCrowded * layout.bucketSize,
                          layout.numElements);
    plan.scratchBytes =
        (BinFormat(ExactSums(scatter)).countBins(numSlots) * sizeof(int64_t) +
         select(hasBuckets, layout.countScratchBytes(scatter.scalarBytes), 0))
            .getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    BucketLayout layout(job.scatter);
    emitIf(
        usesBuckets(layout), [&] { emitWithBuckets(job, layout); },
        [&] { emitWithBins(job, layout); });
  }
};
} // namespace

const ScatterStrategy &kernels::getBinnedStrategy() {
  static const BinnedStrategy strategy;
  return strategy;
}
