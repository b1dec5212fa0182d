//===- Types.cpp - Element types as XDNN sees them ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Types.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

Element Element::get(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return {get(complex.getElementType()).scalar, 2};
  if (type.isF32())
    return Scalar::F32;
  if (type.isF16() || type.isBF16())
    return type.isF16() ? Scalar::F16 : Scalar::BF16;
  switch (type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) {
  case 1:
    return Scalar::Bool;
  case 8:
    return Scalar::I8;
  case 16:
    return Scalar::I16;
  case 32:
    return Scalar::I32;
  default:
    return Scalar::I64;
  }
}

std::optional<Element> xpu::findCarrier(Arch arch, Operator op,
                                        Element element) {
  // Integers come first, as no unit of the device could alter their bits.
  for (Scalar scalar : {element.scalar, Scalar::I64, Scalar::I32, Scalar::F32,
                        Scalar::I16, Scalar::F16, Scalar::BF16, Scalar::I8})
    if (getSize(scalar) <= getSize(element.scalar) &&
        supports(arch, op, scalar))
      return Element(scalar, element.getBytes() / getSize(scalar));
  return std::nullopt;
}

bool xpu::canSum(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return canSum(complex.getElementType());
  return type.isF32() || type.isF16() || type.isBF16() ||
         (type.isIntOrIndex() && !type.isInteger(1));
}

std::string xpu::getRefusal(Arch arch, StringRef verb, Type type) {
  return llvm::formatv("cannot {0} elements of type '{1}' on {2}: XDNN has no "
                       "call for it",
                       verb, type, getName(arch));
}
