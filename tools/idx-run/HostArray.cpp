//===- HostArray.cpp - Arrays in the tool's own memory --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace idxrun;
using namespace llvm;

const fltSemantics *idxrun::getFloatFormat(int32_t elementType) {
  switch (elementType) {
  case IdxElementF16:
    return &APFloat::IEEEhalf();
  case IdxElementBF16:
    return &APFloat::BFloat();
  case IdxElementF32:
  case IdxElementComplexF32:
    return &APFloat::IEEEsingle();
  case IdxElementF64:
  case IdxElementComplexF64:
    return &APFloat::IEEEdouble();
  default:
    // The 8-bit floats are only ever moved, so they pass as bytes.
    return nullptr;
  }
}

Shape idxrun::getDenseStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

void idxrun::copyStrided(ArrayRef<int64_t> shape, size_t elementSize,
                         const char *from, ArrayRef<int64_t> fromStrides,
                         char *to, ArrayRef<int64_t> toStrides) {
  if (is_contained(shape, 0))
    return;
  if (shape.empty()) {
    std::memcpy(to, from, elementSize);
    return;
  }
  if (shape.size() == 1 && fromStrides[0] == 1 && toStrides[0] == 1) {
    std::memcpy(to, from, shape[0] * elementSize);
    return;
  }
  auto size = static_cast<int64_t>(elementSize);
  for (int64_t i = 0; i < shape[0]; ++i)
    copyStrided(shape.drop_front(), elementSize,
                from + i * fromStrides[0] * size, fromStrides.drop_front(),
                to + i * toStrides[0] * size, toStrides.drop_front());
}

Expected<HostArray> HostArray::create(int32_t elementType,
                                      ArrayRef<int64_t> shape) {
  HostArray array;
  array.elementType = elementType;
  array.shape.assign(shape);
  auto size = static_cast<int64_t>(array.getElementSize());
  for (int64_t extent : shape)
    if (extent < 0 || MulOverflow(size, std::max<int64_t>(extent, 1), size))
      return createStringError("no array can have the type " +
                               array.formatType());
  array.memory =
      WritableMemoryBuffer::getNewMemBuffer(is_contained(shape, 0) ? 0 : size);
  if (!array.memory)
    return createStringError("out of memory for an array of " +
                             array.formatType());
  return array;
}

size_t HostArray::getScalarSize() const {
  const fltSemantics *format = getFloatFormat(elementType);
  return format ? APFloat::getSizeInBits(*format) / 8 : getElementSize();
}

uint64_t HostArray::getBits(size_t scalar) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &getBytes()[scalar * getScalarSize()], getScalarSize());
  return bits;
}

void HostArray::setBits(size_t scalar, uint64_t bits) {
  std::memcpy(&getBytes()[scalar * getScalarSize()], &bits, getScalarSize());
}

double HostArray::getReal(size_t scalar) const {
  APInt bits(getScalarSize() * 8, getBits(scalar));
  return APFloat(*getFloatFormat(elementType), bits).convertToDouble();
}

void HostArray::setReal(size_t scalar, double value) {
  APFloat real(value);
  bool losesInfo = false;
  real.convert(*getFloatFormat(elementType), APFloat::rmNearestTiesToEven,
               &losesInfo);
  setBits(scalar, real.bitcastToAPInt().getZExtValue());
}

std::string HostArray::formatType() const {
  std::string text;
  for (int64_t extent : shape)
    text += std::to_string(extent) + "x";
  return text + idxElementTypeGetName(elementType);
}

std::string HostArray::formatScalar(size_t scalar) const {
  if (getFloatFormat(elementType)) {
    std::string text;
    raw_string_ostream(text) << format("%g", getReal(scalar));
    return text;
  }
  if (elementType >= IdxElementI8 && elementType <= IdxElementI64)
    return std::to_string(SignExtend64(getBits(scalar), getScalarSize() * 8));
  return formatv(isFloat8(elementType) ? "{0:x2}" : "{0}", getBits(scalar));
}

Error idxrun::compare(const HostArray &actual, const HostArray &expected,
                      double tolerance) {
  if (actual.formatType() != expected.formatType())
    return createStringError("it is " + actual.formatType() + ", not " +
                             expected.formatType());
  if (actual.getBytes() == expected.getBytes())
    return Error::success();

  const fltSemantics *format = getFloatFormat(actual.getElementType());
  double allowed = 0;
  if (format) {
    // 16-bit sums are rounded once; wider ones at each addition.
    int precision = APFloat::semanticsPrecision(*format);
    if (tolerance < 0)
      tolerance = std::ldexp(precision < 16 ? 2 : 128, -precision);
    for (size_t scalar : seq(expected.getNumScalars()))
      if (double value = expected.getReal(scalar); std::isfinite(value))
        allowed = std::max(allowed, std::abs(value) * tolerance);
  }

  for (size_t scalar : seq(expected.getNumScalars())) {
    if (actual.getBits(scalar) == expected.getBits(scalar))
      continue;
    if (format) {
      double found = actual.getReal(scalar), wanted = expected.getReal(scalar);
      if (std::abs(found - wanted) <= allowed ||
          (std::isnan(found) && std::isnan(wanted)))
        continue;
    }
    return createStringError(
        formatv("at flat position {0} it has {1}, not {2}",
                scalar * actual.getScalarSize() / actual.getElementSize(),
                actual.formatScalar(scalar), expected.formatScalar(scalar)));
  }
  return Error::success();
}
