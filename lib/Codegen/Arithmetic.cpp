//===- Arithmetic.cpp - Integer IR as C++ expressions ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// Bool
//===----------------------------------------------------------------------===//

Value Bool::materialize(ImplicitLocOpBuilder &b) const {
  return value ? value : arith::ConstantOp::create(b, b.getBoolAttr(constant));
}

Bool idx::operator!(Bool operand) {
  if (!operand.getValue())
    return operand.is(false);
  ImplicitLocOpBuilder &b = *operand.getBuilder();
  Value allOnes = arith::ConstantOp::create(b, b.getBoolAttr(true));
  return {b, arith::XOrIOp::create(b, operand.getValue(), allOnes)};
}

/// Emits the logical op whose result is `absorbing` if either operand is.
template <typename Op>
static Bool emitLogical(Bool lhs, Bool rhs, bool absorbing) {
  if (lhs.is(absorbing) || rhs.is(!absorbing))
    return lhs;
  if (rhs.is(absorbing) || lhs.is(!absorbing))
    return rhs;
  ImplicitLocOpBuilder &b = *lhs.getBuilder();
  return {b, Op::create(b, lhs.getValue(), rhs.getValue())};
}

Bool idx::operator&(Bool lhs, Bool rhs) {
  return emitLogical<arith::AndIOp>(lhs, rhs, /*absorbing=*/false);
}

Bool idx::operator|(Bool lhs, Bool rhs) {
  return emitLogical<arith::OrIOp>(lhs, rhs, /*absorbing=*/true);
}

Value idx::selectValue(Bool condition, Value ifTrue, Value ifFalse) {
  if (!condition.getValue())
    return condition.is(true) ? ifTrue : ifFalse;
  return arith::SelectOp::create(*condition.getBuilder(), condition.getValue(),
                                 ifTrue, ifFalse);
}

//===----------------------------------------------------------------------===//
// Int
//===----------------------------------------------------------------------===//

Int::Int(ImplicitLocOpBuilder &builder, OpFoldResult valueOrConstant) {
  if (std::optional<int64_t> known = getConstantIntValue(valueOrConstant)) {
    constant = *known;
    return;
  }
  this->builder = &builder;
  value = cast<Value>(valueOrConstant);
}

Value Int::materialize(ImplicitLocOpBuilder &b, Type type) const {
  if (!value) {
    unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    APInt bits = APInt(64, constant).trunc(width);
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, bits));
  }
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return arith::IndexCastUIOp::create(b, type, value);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtUIOp::create(b, type, value);
  return arith::TruncIOp::create(b, type, value);
}

Int Int::castTo(Type type) const {
  return value ? Int(*builder, materialize(*builder, type)) : *this;
}

SmallVector<Value> idx::asIndices(ImplicitLocOpBuilder &b, ArrayRef<Int> ints) {
  return llvm::map_to_vector(ints, [&](Int each) { return each.asIndex(b); });
}

SmallVector<OpFoldResult> idx::asFoldResults(ImplicitLocOpBuilder &b,
                                             ArrayRef<Int> ints) {
  return llvm::map_to_vector(ints,
                             [&](Int each) { return each.asFoldResult(b); });
}

/// Returns `lhs` and `rhs` as values of one type.
static std::pair<Value, Value> unify(ImplicitLocOpBuilder &b, Int lhs,
                                     Int rhs) {
  Type type = b.getIndexType();
  for (Value value : {lhs.getValue(), rhs.getValue()}) {
    if (!value || value.getType().isIndex())
      continue;
    assert((type.isIndex() || type == value.getType()) &&
           "integers of two widths need a cast");
    type = value.getType();
  }
  return {lhs.materialize(b, type), rhs.materialize(b, type)};
}

/// Returns the builder of whichever operand has one.
static ImplicitLocOpBuilder *getBuilder(Int lhs, Int rhs) {
  return lhs.getBuilder() ? lhs.getBuilder() : rhs.getBuilder();
}

static APInt getBits(Int constant) {
  return APInt(64, constant.getConstant().value_or(0));
}

static bool isSame(Int lhs, Int rhs) {
  return lhs.getValue() == rhs.getValue() &&
         lhs.getConstant() == rhs.getConstant();
}

template <typename Op, typename Fold>
static Int emitBinary(Int lhs, Int rhs, Fold fold) {
  ImplicitLocOpBuilder *b = getBuilder(lhs, rhs);
  if (!b)
    return fold(getBits(lhs), getBits(rhs)).getSExtValue();
  auto [left, right] = unify(*b, lhs, rhs);
  return {*b, Op::create(*b, left, right).getResult()};
}

Int idx::operator+(Int lhs, Int rhs) {
  if (lhs.is(0) || rhs.is(0))
    return lhs.is(0) ? rhs : lhs;
  return emitBinary<arith::AddIOp>(lhs, rhs, std::plus<>());
}

Int idx::operator-(Int lhs, Int rhs) {
  if (isSame(lhs, rhs))
    return 0;
  return rhs.is(0) ? lhs : emitBinary<arith::SubIOp>(lhs, rhs, std::minus<>());
}

Int idx::operator*(Int lhs, Int rhs) {
  if (lhs.is(0) || rhs.is(1))
    return lhs;
  if (rhs.is(0) || lhs.is(1))
    return rhs;
  return emitBinary<arith::MulIOp>(lhs, rhs, std::multiplies<>());
}

Int idx::operator&(Int lhs, Int rhs) {
  if (lhs.is(0) || rhs.is(0))
    return 0;
  return emitBinary<arith::AndIOp>(lhs, rhs, std::bit_and<APInt>());
}

Int idx::operator|(Int lhs, Int rhs) {
  return emitBinary<arith::OrIOp>(lhs, rhs, std::bit_or<APInt>());
}

Int idx::operator^(Int lhs, Int rhs) {
  return emitBinary<arith::XOrIOp>(lhs, rhs, std::bit_xor<APInt>());
}

Int idx::operator<<(Int lhs, Int rhs) {
  return emitBinary<arith::ShLIOp>(
      lhs, rhs, [](const APInt &a, const APInt &b) { return a.shl(b); });
}

Int idx::lshr(Int lhs, Int rhs) {
  return emitBinary<arith::ShRUIOp>(
      lhs, rhs, [](const APInt &a, const APInt &b) { return a.lshr(b); });
}

Int idx::ashr(Int lhs, Int rhs) {
  return emitBinary<arith::ShRSIOp>(
      lhs, rhs, [](const APInt &a, const APInt &b) { return a.ashr(b); });
}

// A divisor of 0 is an empty extent, in code that never runs.

Int idx::udiv(Int lhs, Int rhs) {
  if (lhs.is(0) || rhs.is(0) || rhs.is(1))
    return lhs;
  return emitBinary<arith::DivUIOp>(
      lhs, rhs, [](const APInt &a, const APInt &b) { return a.udiv(b); });
}

Int idx::urem(Int lhs, Int rhs) {
  if (lhs.is(0) || rhs.is(0) || rhs.is(1))
    return 0;
  return emitBinary<arith::RemUIOp>(
      lhs, rhs, [](const APInt &a, const APInt &b) { return a.urem(b); });
}

Int idx::umin(Int lhs, Int rhs) {
  return emitBinary<arith::MinUIOp>(lhs, rhs, llvm::APIntOps::umin);
}

Int idx::umax(Int lhs, Int rhs) {
  return emitBinary<arith::MaxUIOp>(lhs, rhs, llvm::APIntOps::umax);
}

Int idx::smin(Int lhs, Int rhs) {
  return emitBinary<arith::MinSIOp>(lhs, rhs, llvm::APIntOps::smin);
}

Int idx::smax(Int lhs, Int rhs) {
  return emitBinary<arith::MaxSIOp>(lhs, rhs, llvm::APIntOps::smax);
}

Int idx::select(Bool condition, Int ifTrue, Int ifFalse) {
  if (condition.is(true) || isSame(ifTrue, ifFalse))
    return ifTrue;
  if (condition.is(false))
    return ifFalse;
  ImplicitLocOpBuilder &b = *condition.getBuilder();
  auto [left, right] = unify(b, ifTrue, ifFalse);
  return {b, selectValue(condition, left, right)};
}

Int idx::ceilDiv(Int lhs, Int rhs) { return udiv(lhs + (rhs - 1), rhs); }

Int idx::product(ArrayRef<Int> factors) {
  Int result = 1;
  for (Int factor : factors)
    result = result * factor;
  return result;
}

static Bool compare(arith::CmpIPredicate predicate, Int lhs, Int rhs) {
  ImplicitLocOpBuilder *b = getBuilder(lhs, rhs);
  if (!b || isSame(lhs, rhs))
    return arith::applyCmpPredicate(predicate, getBits(lhs), getBits(rhs));
  auto [left, right] = unify(*b, lhs, rhs);
  return {*b, arith::CmpIOp::create(*b, predicate, left, right)};
}

Bool idx::operator==(Int lhs, Int rhs) {
  return compare(arith::CmpIPredicate::eq, lhs, rhs);
}

Bool idx::operator!=(Int lhs, Int rhs) {
  return compare(arith::CmpIPredicate::ne, lhs, rhs);
}

Bool idx::ult(Int lhs, Int rhs) {
  return rhs.is(0) ? false : compare(arith::CmpIPredicate::ult, lhs, rhs);
}

Bool idx::slt(Int lhs, Int rhs) {
  return compare(arith::CmpIPredicate::slt, lhs, rhs);
}

Bool idx::isMultipleOf(Int value, int64_t factor) {
  return getKnownFactor(value) % factor == 0 ? true : urem(value, factor) == 0;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

namespace {
/// A constant times some values that are not products themselves.
struct Monomial {
  void multiplyBy(Int factor) {
    Value value = factor.getValue();
    if (!value) {
      coefficient *= getBits(factor).getZExtValue();
    } else if (auto multiply = value.getDefiningOp<arith::MulIOp>()) {
      for (Value operand : multiply->getOperands())
        multiplyBy(Int(*factor.getBuilder(), operand));
    } else {
      values.push_back(value);
    }
  }

  uint64_t coefficient = 1;
  SmallVector<Value> values;
};
} // namespace

int64_t idx::getKnownFactor(Int value) {
  Monomial monomial;
  monomial.multiplyBy(value);
  return static_cast<int64_t>(monomial.coefficient);
}

bool idx::isKnownProduct(Int value, Int lhs, Int rhs) {
  Monomial left, right;
  left.multiplyBy(value);
  right.multiplyBy(lhs);
  right.multiplyBy(rhs);
  return left.coefficient == right.coefficient &&
         (left.coefficient == 0 ||
          std::is_permutation(left.values.begin(), left.values.end(),
                              right.values.begin(), right.values.end()));
}
