//===- ExactSums.cpp - Floats as integers ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/ExactSums.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kPositiveInfinity = 1;
static constexpr int64_t kNegativeInfinity = int64_t{1} << 32;

ExactSums::ExactSums(const ScatterDescription &scatter)
    : scatter(scatter), numElements(scatter.numRows * scatter.numColumns) {
  auto type = cast<FloatType>(scatter.getScalarType());
  fractionBits = type.getFPMantissaWidth() - 1;
  bias = APFloat::semanticsMaxExponent(type.getFloatSemantics());
  specialExponent = 2 * bias + 1;
}

Int ExactSums::getMagnitudeBits(Kernel &kernel, Value value) const {
  return kernel.toBits(value).castTo(kernel.getIndexType()) &
         (((specialExponent + 1) << fractionBits) - 1);
}

SmallVector<ElementUpdate> ExactSums::read(Kernel &kernel,
                                           ArrayRef<Item> batch) const {
  SmallVector<ElementUpdate> updates = scatter.readElements(kernel, batch);
  for (ElementUpdate &update : updates)
    update.counts =
        update.counts & (getMagnitudeBits(kernel, update.value) != 0);
  return updates;
}

Int ExactSums::getExponent(Kernel &kernel, Value value) const {
  return umax(lshr(getMagnitudeBits(kernel, value), fractionBits), 1);
}

Int ExactSums::getAmount(Kernel &kernel, Value value) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  // What is left of the exponent field is the leading one.
  Int magnitude = getMagnitudeBits(kernel, value) -
                  ((getExponent(kernel, value) - 1) << fractionBits);
  Int amount = select(slt(kernel.toBits(value), 0), 0 - magnitude, magnitude);
  return {b, convertScalarToDtype(b, b.getLoc(), amount.getValue(),
                                  b.getI64Type(), /*isUnsignedCast=*/false)};
}

Int ExactSums::getSpecialAmount(Kernel &kernel, Value value) const {
  Bool isInfinite = getMagnitudeBits(kernel, value) == specialExponent
                                                           << fractionBits;
  return select(isInfinite,
                select(slt(kernel.toBits(value), 0), kNegativeInfinity,
                       kPositiveInfinity),
                kPositiveInfinity + kNegativeInfinity)
      .castTo(kernel.getBuilder().getI64Type());
}

static Value getDouble(ImplicitLocOpBuilder &b, double value) {
  return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
}

Value ExactSums::addUnits(Kernel &kernel, Value total, Int amount,
                          Int exponent) const {
  constexpr int64_t kDoubleBias = 1023, kDoubleFractionBits = 52;
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Int field = exponent + (kDoubleBias - bias - fractionBits);
  Value unit = kernel.fromBits(
      field.castTo(b.getI64Type()) << kDoubleFractionBits, b.getF64Type());
  Value real = arith::SIToFPOp::create(b, b.getF64Type(), amount.getValue());
  return scatter.combiner.combine(b, total,
                                  arith::MulFOp::create(b, real, unit));
}

Value ExactSums::getSpecialTotal(Kernel &kernel, Int amount) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  return Combiner::sum().combine(
      b,
      kernel.zeroUnless(urem(amount, kNegativeInfinity) != 0,
                        getDouble(b, INFINITY)),
      kernel.zeroUnless(udiv(amount, kNegativeInfinity) != 0,
                        getDouble(b, -INFINITY)));
}

void ExactSums::apply(Kernel &kernel, Int element, Value total) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Bool isZero(b, arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, total,
                                       getDouble(b, 0)));
  emitIf((!isZero) | scatter.startsAsZeros, [&] {
    Place place = scatter.getPlace(kernel, element, scatter.numRows);
    scatter.applyScalar(kernel, scatter.getDestOffset(kernel, place),
                        /*count=*/1, convertElement(b, total, b.getF32Type()));
  });
}
