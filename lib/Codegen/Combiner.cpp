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
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

bool Combiner::commutes(Type type) const {
  return isSum() && isa<IntegerType>(type);
}

Type Combiner::getAccumulatorType(Type type) const {
  return isSum() && type.isFloat(16) ? Float32Type::get(type.getContext())
                                     : type;
}

Type Combiner::getReferenceType(Type type) const {
  if (!isSum())
    return type;
  if (auto complex = dyn_cast<ComplexType>(type))
    return ComplexType::get(getReferenceType(complex.getElementType()));
  return isa<FloatType>(type) ? Float64Type::get(type.getContext()) : type;
}

Value Combiner::getIdentity(ImplicitLocOpBuilder &b, Type type) const {
  assert(!overwrites() && "every term changes the total");
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  if (!isa<FloatType>(getElementTypeOrSelf(type)))
    return zero;
  // Only -0 leaves even the sign of a zero.
  return b.createOrFold<arith::NegFOp>(zero);
}

static Value add(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  Type type = getElementTypeOrSelf(lhs);
  if (isa<ComplexType>(type))
    return complex::AddOp::create(b, lhs, rhs);
  if (isa<FloatType>(type))
    return arith::AddFOp::create(b, lhs, rhs);
  Value left = toSignless(b, lhs), right = toSignless(b, rhs);
  return fromSignless(b, arith::AddIOp::create(b, left, right), lhs.getType());
}

Value Combiner::combine(ImplicitLocOpBuilder &b, Value total,
                        Value term) const {
  term = convertElement(b, term, getElementTypeOrSelf(total));
  switch (kind) {
  case CombinerKind::Sum:
    return add(b, total, term);
  case CombinerKind::Last:
    return term;
  }
  llvm_unreachable("unknown combiner");
}

std::optional<arith::AtomicRMWKind> Combiner::getAtomicKind(Type type) const {
  if (isSum() && isa<FloatType>(type))
    return arith::AtomicRMWKind::addf;
  if (isSum() && type.getIntOrFloatBitWidth() >= 32)
    return arith::AtomicRMWKind::addi;
  return std::nullopt;
}

void Combiner::combineAtomically(ImplicitLocOpBuilder &b, Value term,
                                 Value memref, Value index) const {
  switch (kind) {
  case CombinerKind::Sum:
    rt::AtomicAddOp::create(b, term, memref, index);
    return;
  case CombinerKind::Last:
    break;
  }
  llvm_unreachable("no atomic form");
}
