//===- Binned.cpp - Exact sums in integer bins ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Integer additions give the same result in any order, so atomics can do them
// reproducibly. Each element of the destination gets a few 64-bit bins that
// together span all exponents. An update is an integer in the bin of its
// exponent, with no rounding, and only the last step rounds.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Conversion/IdxToGPU/Scatter/HotCache.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

// The last bin counts infinities of each sign in a half of its own. A NaN
// counts as one of each, which is what they add up to.
static constexpr int64_t kPositiveInfinity = 1;
static constexpr int64_t kNegativeInfinity = int64_t{1} << 32;

namespace {
/// How the range of a float type is split into 64-bit integers.
struct BinFormat {
  explicit BinFormat(const ScatterDescription &scatter) {
    auto type = cast<FloatType>(scatter.getScalarType());
    fractionBits = type.getFPMantissaWidth() - 1;
    bias = APFloat::semanticsMaxExponent(type.getFloatSemantics());
    specialExponent = 2 * bias + 1;
    // A term is below 2^(fractionBits + width), so no sum reaches 2^62, which
    // leaves room for carries.
    width = 62 - fractionBits - getBitsBelow(scatter.numPositions);
    numFinite = ceilDiv(specialExponent - 1, width);
    numBins = scatter.numRows * scatter.numColumns * (numFinite + 1);
  }

  int64_t fractionBits;
  int64_t bias;
  /// The exponent field of infinities and NaNs.
  int64_t specialExponent;
  /// How many exponents share a bin.
  Int width;
  /// The bins of finite numbers. One more counts the infinities.
  Int numFinite;
  /// Those of all elements.
  Int numBins;
};

/// An update as an integer in one bin.
struct Term {
  Int bin;
  Int amount;
};

class BinnedEmitter {
public:
  explicit BinnedEmitter(const ScatterJob &job)
      : job(job), scatter(job.scatter), b(job.lowering.b), format(scatter),
        numElements(scatter.numRows * scatter.numColumns) {}

  void emit() {
    // One bin of all elements lies together, as most data use only one or two.
    bins = Buffer::allocate(b, b.getI64Type(), format.numBins);
    bins.clear(b);
    job.launch("binned", scatter.numPositions * scatter.numColumns,
               [&](Kernel &kernel) { emitAddKernel(kernel); });
    job.launchScalar("round", numElements,
                     [&](Kernel &kernel) { emitRoundKernel(kernel); });
    bins.free(b);
  }

private:
  Term split(Kernel &kernel, Value update) {
    Type i64 = b.getI64Type(), indexType = kernel.getIndexType();
    unsigned numBits = update.getType().getIntOrFloatBitWidth();
    Value raw = arith::BitcastOp::create(b, b.getIntegerType(numBits), update);
    Int bits = Int(b, raw).castTo(indexType);
    int64_t one = int64_t{1} << format.fractionBits;
    Bool isNegative = slt(Int(b, raw), 0);
    Int fraction = urem(bits, one);
    Int exponent =
        urem(lshr(bits, format.fractionBits), format.specialExponent + 1);

    // A subnormal has the scale of the exponent 1, and no leading one.
    auto [bin, shift] = kernel.divide(umax(exponent, 1) - 1, format.width);
    Int magnitude = select(exponent == 0, fraction, fraction + one).castTo(i64)
                    << shift.castTo(i64);
    Int special =
        select(fraction != 0, kPositiveInfinity + kNegativeInfinity,
               select(isNegative, kNegativeInfinity, kPositiveInfinity));
    Bool isSpecial = exponent == format.specialExponent;
    return {select(isSpecial, format.numFinite, bin),
            select(isSpecial, special,
                   select(isNegative, 0 - magnitude, magnitude))};
  }

  /// for each update:
  ///   bins[its bin, its element] += its amount, atomically
  void emitAddKernel(Kernel &kernel) {
    updateThroughCache(
        kernel, Combiner::sum(), bins, [&](ArrayRef<Item> batch) {
          SmallVector<Place> places;
          SmallVector<Int> positions;
          for (const Item &item : batch) {
            places.push_back(
                scatter.getPlace(kernel, item.first, scatter.numPositions));
            positions.push_back(places.back().slot);
          }
          SmallVector<Value> updates = scatter.readUpdates(kernel, places);
          SmallVector<Target> rows = scatter.indices.getRows(kernel, positions);

          SmallVector<ScalarUpdate> addends;
          for (auto [item, place, update, row] :
               llvm::zip_equal(batch, places, updates, rows)) {
            Term term = split(kernel, update);
            Int element =
                scatter.getNumber(place.at(row.offset), scatter.numRows);
            addends.push_back(
                {term.bin * numElements + element,
                 term.amount.materialize(b, b.getI64Type()),
                 item.isActive & row.isValid & (term.amount != 0)});
          }
          return addends;
        });
  }

  Value getDouble(double value) {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
  }

  /// Returns what one unit of `bin` is worth, built from its bits.
  Value getUnit(Int bin) {
    constexpr int64_t kDoubleBias = 1023, kDoubleFractionBits = 52;
    Int exponent = bin * format.width +
                   (kDoubleBias + 1 - format.bias - format.fractionBits);
    Int bits = exponent.castTo(b.getI64Type()) << kDoubleFractionBits;
    return arith::BitcastOp::create(b, b.getF64Type(),
                                    bits.materialize(b, b.getI64Type()));
  }

  /// Returns the sum that the bins of `element` hold. Carries first leave each
  /// bin with a signed digit, so that no two cancel after they are rounded.
  Value getTotal(Kernel &kernel, Int element) {
    auto load = [&](Int bin) {
      return Int(b, kernel.load(bins, bin * numElements + element));
    };
    auto addUnits = [&](Value total, Int count, Int bin) {
      Value real = arith::SIToFPOp::create(b, b.getF64Type(), count.getValue());
      return scatter.combiner.combine(
          b, total, arith::MulFOp::create(b, real, getUnit(bin)));
    };
    auto addBin = [&](Int bin, ValueRange state) {
      Int amount = load(bin) + Int(b, state.back());
      Int carry = ashr(amount + (1 << (format.width - 1)), format.width);
      Int digit = amount - (carry << format.width);
      return SmallVector<Value>{addUnits(state.front(), digit, bin),
                                carry.getValue()};
    };

    Int infinities = load(format.numFinite);
    Value zero = getDouble(0);
    Value special = scatter.combiner.combine(
        b,
        selectValue(urem(infinities, kNegativeInfinity) != 0,
                    getDouble(INFINITY), zero),
        selectValue(lshr(infinities, 32) != 0, getDouble(-INFINITY), zero));
    ResultRange state =
        emitLoop(b, kernel.getIndexType(), 0, format.numFinite, 1,
                 {special, Int(0).materialize(b, b.getI64Type())}, addBin);
    return addUnits(state.front(), Int(b, state.back()), format.numFinite);
  }

  /// for each element:
  ///   dest[element] += what its bins hold
  void emitRoundKernel(Kernel &kernel) {
    kernel.forEachItem([&](Int element) {
      Value total = getTotal(kernel, element);
      Value zero = getDouble(0);
      Bool isZero(
          b, arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, total, zero));
      emitIf((!isZero) | scatter.startsAsZeros, [&] {
        Place place = scatter.getPlace(kernel, element, scatter.numRows);
        scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place),
                            convertElement(b, total, b.getF32Type()));
      });
    });
  }

  const ScatterJob &job;
  const ScatterDescription &scatter;
  ImplicitLocOpBuilder &b;
  BinFormat format;
  Int numElements;
  Buffer bins;
};
} // namespace

/// The bins of every element are cleared and read, and each scalar of the
/// updates takes an atomic.
static Bool binsBeatSorting(const ScatterDescription &scatter) {
  Int positions = scatter.numPositions;
  Int elements = scatter.numRows * scatter.numColumns;
  Bool isFew = ule(elements, umin(positions, 1 << 15));
  return (isNarrow(scatter) & (isFew | ule(elements * 4, positions))) |
         (isFew & ule(positions * scatter.numColumns, 1 << 20));
}

/// On few elements, atomics queue up, and those on integers least.
static Bool binsBeatAtomics(const ScatterDescription &scatter) {
  return ule(scatter.numColumns, 4) &
         ule(scatter.numRows * scatter.numColumns, 1 << 16) &
         ule(1 << 20, scatter.numPositions);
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

  /// Bins are then at least 8 exponents wide, and all have 32-bit offsets.
  Bool canRun(const ScatterDescription &scatter) const override {
    return ule(scatter.numPositions, INT32_MAX) &
           ule(scatter.numRows * scatter.numColumns, 1 << 22);
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return scatter.needsSort() & binsBeatSorting(scatter) &
           (binsBeatAtomics(scatter) | !hasFastAtomics(scatter, device));
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Type bin = IntegerType::get(scatter.getScalarType().getContext(), 64);
    Plan plan = planCachedKernel(getName(), scatter, bin, options);
    plan.scratchBytes =
        (BinFormat(scatter).numBins * sizeof(int64_t)).getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override { BinnedEmitter(job).emit(); }
};
} // namespace

const ScatterStrategy &kernels::getBinnedStrategy() {
  static const BinnedStrategy strategy;
  return strategy;
}
