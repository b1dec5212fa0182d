//===- Elements.cpp - Single elements in the reference loops --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Elements.h"

#include "Conversion/Common/ControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

Value loops::load(ImplicitLocOpBuilder &b, Value memref, ArrayRef<Int> point) {
  return memref::LoadOp::create(b, memref, asIndices(b, point));
}

void loops::store(ImplicitLocOpBuilder &b, Value element, Value memref,
                  ArrayRef<Int> point) {
  memref::StoreOp::create(b, element, memref, asIndices(b, point));
}

/// Returns the point of `memref` that broadcasts to `point`.
static Shape unbroadcast(ImplicitLocOpBuilder &b, Value memref,
                         ArrayRef<Int> point) {
  Shape shape = getShape(b, memref);
  Shape result = alignToRank(point, shape.size());
  for (auto [coordinate, extent] : llvm::zip_equal(result, shape))
    coordinate = select(extent == 1, 0, coordinate);
  return result;
}

Value loops::loadBroadcast(ImplicitLocOpBuilder &b, Value memref,
                           ArrayRef<Int> point) {
  return load(b, memref, unbroadcast(b, memref, point));
}

void loops::storeBroadcast(ImplicitLocOpBuilder &b, Value element, Value memref,
                           ArrayRef<Int> point) {
  store(b, element, memref, unbroadcast(b, memref, point));
}

/// Changes the signedness of an integer, which `arith` cannot express. The cast
/// disappears in the LLVM dialect.
static Value changeSignedness(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static Type getSignless(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth())
                 : type;
}

Value loops::toSignless(ImplicitLocOpBuilder &b, Value element) {
  return changeSignedness(b, element, getSignless(element.getType()));
}

Value loops::getZero(ImplicitLocOpBuilder &b, Type type) {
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

Value loops::loadOrZero(ImplicitLocOpBuilder &b, Bool exists, Value memref,
                        ArrayRef<Int> point) {
  return emitGuarded(
      exists, [&] { return load(b, memref, point); },
      getZero(b, getElementTypeOrSelf(memref)));
}

void loops::fillWithZeros(ImplicitLocOpBuilder &b, Value memref) {
  Value zero = getZero(b, getElementTypeOrSelf(memref));
  emitLoopNest(b, getShape(b, memref),
               [&](ArrayRef<Int> point) { store(b, zero, memref, point); });
}

Value loops::allocate(ImplicitLocOpBuilder &b, Type elementType,
                      ArrayRef<Int> shape) {
  SmallVector<OpFoldResult> sizes;
  for (Int extent : shape)
    sizes.push_back(getAsOpFoldResult(extent.asIndex(b)));
  return memref::AllocOp::create(b, sizes, elementType);
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

static Type getAccumulatorType(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return ComplexType::get(getAccumulatorType(complex.getElementType()));
  return isa<FloatType>(type) ? Float64Type::get(type.getContext()) : type;
}

/// Converts between a float or complex type and its accumulator type. A 16-bit
/// float goes by way of f32, the precision that its sums are defined in.
static Value convert(ImplicitLocOpBuilder &b, Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = complex.getElementType();
    Value re = convert(b, complex::ReOp::create(b, value), part);
    Value im = convert(b, complex::ImOp::create(b, value), part);
    return complex::CreateOp::create(b, type, re, im);
  }
  if (!from.isF32() && !type.isF32())
    return convert(b, convert(b, value, b.getF32Type()), type);
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}

static Value add(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  Type type = lhs.getType();
  if (isa<ComplexType>(type))
    return complex::AddOp::create(b, lhs, rhs);
  if (isa<FloatType>(type))
    return arith::AddFOp::create(b, lhs, rhs);
  Value sum = arith::AddIOp::create(b, loops::toSignless(b, lhs),
                                    loops::toSignless(b, rhs));
  return changeSignedness(b, sum, type);
}

void loops::accumulate(ImplicitLocOpBuilder &b, Value dest,
                       function_ref<void(TermCallback)> forEachTerm,
                       bool roundsSum) {
  Type type = getElementTypeOrSelf(dest);
  Type wideType = getAccumulatorType(type);
  auto addTo = [&](Value sums, Value term, ArrayRef<Int> point) {
    storeBroadcast(b, add(b, loadBroadcast(b, sums, point), term), sums, point);
  };
  if (wideType == type && !roundsSum)
    return forEachTerm(
        [&](Value term, ArrayRef<Int> point) { addTo(dest, term, point); });

  // Going only where there are terms leaves all other elements untouched.
  Value sums = allocate(b, wideType, getShape(b, dest));
  auto restart = [&](ArrayRef<Int> point) {
    Value old = roundsSum ? getZero(b, type) : loadBroadcast(b, dest, point);
    storeBroadcast(b, convert(b, old, wideType), sums, point);
  };
  forEachTerm([&](Value, ArrayRef<Int> point) { restart(point); });
  forEachTerm([&](Value term, ArrayRef<Int> point) {
    addTo(sums, convert(b, term, wideType), point);
  });
  forEachTerm([&](Value, ArrayRef<Int> point) {
    Value sum = convert(b, loadBroadcast(b, sums, point), type);
    if (!roundsSum)
      return storeBroadcast(b, sum, dest, point);
    addTo(dest, sum, point);
    // The element's later terms then add nothing.
    restart(point);
  });
  memref::DeallocOp::create(b, sums);
}
