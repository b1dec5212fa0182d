//===- ConstantTerms.cpp - Reductions of constants ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/ConstantTerms.h"

using namespace mlir;
using namespace mlir::idx;

static Attribute combineIntegers(CombinerKind kind, ArrayRef<Attribute> terms) {
  auto first = cast<IntegerAttr>(terms.front());
  bool isUnsigned =
      first.getType().isUnsignedInteger() || first.getType().isInteger(1);
  auto widen = [&](Attribute term) {
    return llvm::APSInt(cast<IntegerAttr>(term).getValue(), isUnsigned)
        .extend(128);
  };
  llvm::APSInt total = widen(first);
  for (const llvm::APSInt &term : llvm::map_range(terms.drop_front(), widen)) {
    if (kind == CombinerKind::Max)
      total = std::max(total, term);
    else if (kind == CombinerKind::Min)
      total = std::min(total, term);
    else
      total = kind == CombinerKind::Prod ? total * term : total + term;
  }
  APInt count(128, terms.size()), result = total;
  if (kind == CombinerKind::Mean)
    result = isUnsigned ? total.udiv(count)
                        : llvm::APIntOps::RoundingSDiv(total, count,
                                                       APInt::Rounding::DOWN);
  return IntegerAttr::get(first.getType(),
                          result.trunc(first.getValue().getBitWidth()));
}

static Attribute combineFloats(CombinerKind kind, ArrayRef<Attribute> terms) {
  auto widen = [](Attribute term) {
    return APFloat(cast<FloatAttr>(term).getValueAsDouble());
  };
  APFloat total = widen(terms.front());
  for (const APFloat &term : llvm::map_range(terms.drop_front(), widen)) {
    if (kind == CombinerKind::Max)
      total = llvm::maximum(total, term);
    else if (kind == CombinerKind::Min)
      total = llvm::minimum(total, term);
    else
      total = kind == CombinerKind::Prod ? total * term : total + term;
  }
  double result = total.convertToDouble();
  if (kind == CombinerKind::Mean)
    result /= static_cast<double>(terms.size());
  // A 16-bit float goes by way of f32.
  Type type = cast<FloatAttr>(terms.front()).getType();
  return FloatAttr::get(type,
                        type.isF64() ? result : static_cast<float>(result));
}

Attribute idx::combineConstants(CombinerKind kind, ArrayRef<Attribute> terms) {
  if (kind == CombinerKind::Last)
    return terms.back();
  return isa<FloatAttr>(terms.front()) ? combineFloats(kind, terms)
                                       : combineIntegers(kind, terms);
}
