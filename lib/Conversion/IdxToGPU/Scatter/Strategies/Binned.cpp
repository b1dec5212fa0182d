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
#include "Conversion/IdxToGPU/Kernel/Summation.h"
#include "Conversion/IdxToGPU/Scatter/EmitScatter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

// The last bin counts infinities of each sign in a half of its own. A NaN
// counts as one of each, which is what they add up to.
static constexpr int64_t kPositiveInfinity = 1;
static constexpr int64_t kNegativeInfinity = int64_t{1} << 32;

namespace {
/// An update as an integer in one bin.
struct Term {
  Int bin;
  Int amount;
};

class BinnedEmitter {
public:
  explicit BinnedEmitter(const ScatterJob &job)
      : job(job), scatter(job.scatter), b(job.lowering.b),
        format(cast<FloatType>(scatter.getScalarType()), scatter.numPositions),
        numElements(scatter.numRows * scatter.numColumns) {}

  void emit() {
    // One bin of all elements lies together, as most data use only one or two.
    bins = Buffer::allocate(b, b.getI64Type(),
                            numElements * (format.numFinite + 1));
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
    addThroughCache(kernel, bins, [&](ArrayRef<Item> batch) {
      SmallVector<Place> places;
      SmallVector<Int> positions;
      for (const Item &item : batch) {
        places.push_back(
            scatter.getPlace(kernel, item.first, scatter.numPositions));
        positions.push_back(places.back().slot);
      }
      SmallVector<Value> updates = scatter.readUpdates(kernel, places);
      SmallVector<Target> rows = scatter.indices.getRows(kernel, positions);

      SmallVector<Addend> addends;
      for (auto [item, place, update, row] :
           llvm::zip_equal(batch, places, updates, rows)) {
        Term term = split(kernel, update);
        Int element = scatter.getNumber(place.at(row.offset), scatter.numRows);
        addends.push_back({term.bin * numElements + element,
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
      return add(b, total, arith::MulFOp::create(b, real, getUnit(bin)));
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
    Value special =
        add(b,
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
      bool isInPlace = scatter.update == ScatterDescription::Update::Add;
      emitIf(!(isZero & isInPlace), [&] {
        Place place = scatter.getPlace(kernel, element, scatter.numRows);
        scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place),
                            convertScalars(b, total, b.getF32Type()));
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

void kernels::emitBinned(const ScatterJob &job) { BinnedEmitter(job).emit(); }
