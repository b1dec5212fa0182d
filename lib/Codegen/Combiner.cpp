//===- Combiner.cpp - How several terms become one value ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Combiner.h"

#include "Codegen/Scalars.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

using Step = arith::AtomicRMWKind;

Combiner Combiner::get(ScatterOpInterface op) {
  Combiner combiner(op.getCombinerKind());
  Type element = getElementTypeOrSelf(op.getDest());
  combiner.includesSelf = op.includesSelf();
  combiner.isUnsigned = element.isUnsignedInteger() || element.isInteger(1);
  combiner.isComplex = isa<ComplexType>(element);
  return combiner;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

bool Combiner::commutes(Type type) const {
  return isSum() && isa<IntegerType>(type);
}

Type Combiner::getAccumulatorType(Type type) const {
  // A mean fits its type even where the sum would wrap.
  if (isMean() && type.isIntOrIndex())
    return IntegerType::get(type.getContext(),
                            type.isIndex() || type.isInteger(64) ? 128 : 64);
  return !overwrites() && type.isFloat(16) ? Float32Type::get(type.getContext())
                                           : type;
}

Type Combiner::getReferenceType(Type type) const {
  if (overwrites())
    return type;
  if (auto complex = dyn_cast<ComplexType>(type))
    return ComplexType::get(getReferenceType(complex.getElementType()));
  return isa<FloatType>(type) ? Float64Type::get(type.getContext())
                              : getAccumulatorType(type);
}

/// Returns `scalarType`, as a vector if `like` is one.
static Type withShapeOf(Value like, Type scalarType) {
  auto vector = dyn_cast<VectorType>(like.getType());
  return vector ? vector.clone(scalarType) : scalarType;
}

Value Combiner::convert(ImplicitLocOpBuilder &b, Value value, Type type) const {
  Type from = getElementTypeOrSelf(value);
  if (from == type || !from.isIntOrIndex())
    return convertElement(b, value, type);
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastOp::create(b, withShapeOf(value, type), value);
  value = toSignless(b, value);
  unsigned width = type.getIntOrFloatBitWidth();
  Type result = withShapeOf(value, b.getIntegerType(width));
  if (width < from.getIntOrFloatBitWidth())
    value = arith::TruncIOp::create(b, result, value);
  else if (result != value.getType() && isUnsigned)
    value = arith::ExtUIOp::create(b, result, value);
  else if (result != value.getType())
    value = arith::ExtSIOp::create(b, result, value);
  return fromSignless(b, value, withShapeOf(value, type));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

TypedAttr Combiner::getIdentityAttr(Type scalarType) const {
  bool isMax = kind == CombinerKind::Max;
  bool compares = isMax || kind == CombinerKind::Min;
  if (auto real = dyn_cast<FloatType>(scalarType)) {
    if (compares)
      return FloatAttr::get(
          real, APFloat::getInf(real.getFloatSemantics(), /*Negative=*/isMax));
    // Only -0 leaves even the sign of a zero.
    return FloatAttr::get(real, kind == CombinerKind::Prod ? 1.0 : -0.0);
  }
  unsigned width =
      scalarType.isIndex() ? 64 : scalarType.getIntOrFloatBitWidth();
  APInt value(width, kind == CombinerKind::Prod ? 1 : 0);
  if (compares)
    value = isMax ? llvm::APSInt::getMinValue(width, isUnsigned)
                  : llvm::APSInt::getMaxValue(width, isUnsigned);
  return IntegerAttr::get(
      scalarType.isIndex() ? scalarType
                           : IntegerType::get(scalarType.getContext(), width),
      value);
}

Value Combiner::getIdentity(ImplicitLocOpBuilder &b, Type type) const {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    Value re = getIdentity(b, part);
    return complex::CreateOp::create(b, type, re,
                                     mixesParts() ? getZero(b, part) : re);
  }
  TypedAttr identity = getIdentityAttr(getElementTypeOrSelf(type));
  if (auto vector = dyn_cast<VectorType>(type))
    identity = DenseElementsAttr::get(vector, identity);
  return fromSignless(b, arith::ConstantOp::create(b, identity), type);
}

Step Combiner::getStep(Type scalarType) const {
  auto choose = [&](Step ofFloats, Step ofSigned, Step ofUnsigned) {
    if (isa<FloatType>(scalarType))
      return ofFloats;
    return isUnsigned ? ofUnsigned : ofSigned;
  };
  switch (kind) {
  case CombinerKind::Sum:
  case CombinerKind::Mean:
    return choose(Step::addf, Step::addi, Step::addi);
  case CombinerKind::Prod:
    return choose(Step::mulf, Step::muli, Step::muli);
  case CombinerKind::Max:
    return choose(Step::maximumf, Step::maxs, Step::maxu);
  case CombinerKind::Min:
    return choose(Step::minimumf, Step::mins, Step::minu);
  case CombinerKind::Last:
    return Step::assign;
  }
  llvm_unreachable("unknown combiner");
}

static Value toBits(ImplicitLocOpBuilder &b, Value real) {
  unsigned width = getElementTypeOrSelf(real).getIntOrFloatBitWidth();
  return arith::BitcastOp::create(b, withShapeOf(real, b.getIntegerType(width)),
                                  real);
}

/// Upstream's expansion of an extreme takes either of two zeros.
static Value orderZeros(ImplicitLocOpBuilder &b, Step step, Value extreme,
                        Value lhs, Value rhs) {
  Value signs =
      arith::getReductionOp(step == Step::maximumf ? Step::andi : Step::ori, b,
                            b.getLoc(), toBits(b, lhs), toBits(b, rhs));
  Value areEqual =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, lhs, rhs);
  return arith::SelectOp::create(
      b, areEqual, arith::BitcastOp::create(b, lhs.getType(), signs), extreme);
}

Value Combiner::combine(ImplicitLocOpBuilder &b, Value total,
                        Value term) const {
  Type type = getElementTypeOrSelf(total);
  term = convert(b, term, type);
  if (overwrites())
    return term;
  if (isa<ComplexType>(type) && mixesParts())
    return complex::MulOp::create(b, total, term);
  if (isa<ComplexType>(type))
    return complex::AddOp::create(b, total, term);

  Step step = getStep(type);
  Value lhs = toSignless(b, total), rhs = toSignless(b, term);
  Value result = arith::getReductionOp(step, b, b.getLoc(), lhs, rhs);
  if (step == Step::maximumf || step == Step::minimumf)
    return orderZeros(b, step, result, lhs, rhs);
  return fromSignless(b, result, total.getType());
}

Value Combiner::finish(ImplicitLocOpBuilder &b, Value total,
                       Int numUpdates) const {
  if (!isMean())
    return total;
  Type type = getElementTypeOrSelf(total);
  if (isa<ComplexType>(type)) {
    Value re = finish(b, complex::ReOp::create(b, total), numUpdates);
    Value im = finish(b, complex::ImOp::create(b, total), numUpdates);
    return complex::CreateOp::create(b, type, re, im);
  }
  // LLVM calls a library to divide 128 bits, but expands a wider division.
  if (type.isInteger(128)) {
    Value wider = convert(b, total, b.getIntegerType(129));
    return convert(b, finish(b, wider, numUpdates), type);
  }
  Int numTerms = includesSelf ? numUpdates + 1 : umax(numUpdates, 1);
  Value count = convertScalarToDtype(b, b.getLoc(),
                                     numTerms.materialize(b, b.getI64Type()),
                                     type, /*isUnsignedCast=*/true);
  if (isa<VectorType>(total.getType()))
    count = vector::BroadcastOp::create(b, total.getType(), count);
  if (isa<FloatType>(type))
    return arith::DivFOp::create(b, total, count);
  if (isUnsigned)
    return arith::DivUIOp::create(b, total, count);
  return arith::FloorDivSIOp::create(b, total, count);
}

Bool Combiner::isExtreme(ImplicitLocOpBuilder &b, Value term, Value result) {
  if (!isa<FloatType>(term.getType()))
    return Int(b, toSignless(b, term)) == Int(b, toSignless(b, result));
  // A NaN always wins, but need not keep its bits.
  Bool isNaN(b,
             arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, term, term));
  return isNaN | (Int(b, toBits(b, term)) == Int(b, toBits(b, result)));
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

std::optional<Step> Combiner::getAtomicKind(Type type) const {
  if (isSum() && (isa<FloatType>(type) || type.getIntOrFloatBitWidth() >= 32))
    return getStep(type);
  return std::nullopt;
}

void Combiner::combineAtomically(ImplicitLocOpBuilder &b, Value term,
                                 Value memref, Value index) const {
  assert(isSum() && "no atomic form");
  rt::AtomicAddOp::create(b, term, memref, index);
}
