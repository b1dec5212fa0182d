//===- Scalars.cpp - Arithmetic on any element type -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Scalars.h"

#include "Codegen/Arithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

/// Changes the signedness of an integer, which `arith` cannot express. The cast
/// disappears in the LLVM dialect.
static Value changeSignedness(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

Type idx::getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

Value idx::toSignless(ImplicitLocOpBuilder &b, Value element) {
  return changeSignedness(b, element, getSignless(element.getType()));
}

Value idx::fromSignless(ImplicitLocOpBuilder &b, Value value, Type type) {
  return changeSignedness(b, value, type);
}

Value idx::getZero(ImplicitLocOpBuilder &b, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Value part = getZero(b, complex.getElementType());
    return complex::CreateOp::create(b, type, part, part);
  }
  // Not every 8-bit float has a zero, so start from the bits.
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat zero(real.getFloatSemantics(), APInt::getZero(real.getWidth()));
    return arith::ConstantOp::create(b, b.getFloatAttr(type, zero));
  }
  return changeSignedness(b, Int(0).materialize(b, getSignless(type)), type);
}

Value idx::convertElement(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = getElementTypeOrSelf(value);
  if (from == type)
    return value;
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    Value re = convertElement(b, complex::ReOp::create(b, value), part);
    Value im = convertElement(b, complex::ImOp::create(b, value), part);
    return complex::CreateOp::create(b, type, re, im);
  }
  if (!from.isF32() && !type.isF32())
    return convertElement(b, convertElement(b, value, b.getF32Type()), type);
  auto vector = dyn_cast<VectorType>(value.getType());
  Type result = vector ? vector.clone(type) : type;
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, result, value);
  return arith::TruncFOp::create(b, result, value);
}
