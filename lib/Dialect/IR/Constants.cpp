//===- Constants.cpp - Constant tensors -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Constants.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

DenseElementsAttr idx::getConstant(Value value) {
  DenseElementsAttr constant;
  return matchPattern(value, m_Constant(&constant)) ? constant : nullptr;
}

bool idx::canBeConstant(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && hasAtMost(tensor.getShape(), INT64_MAX) &&
         tensor.getElementType().isSignlessIntOrIndexOrFloat();
}

DenseElementsAttr idx::getZeros(ShapedType type) {
  Type element = type.getElementType();
  // Not every 8-bit float has a zero, so start from the bits.
  if (auto real = dyn_cast<FloatType>(element))
    return DenseElementsAttr::get(
        type,
        APFloat(real.getFloatSemantics(), APInt::getZero(real.getWidth())));
  return DenseElementsAttr::get(type, Attribute(IntegerAttr::get(element, 0)));
}

bool idx::hasAtMost(ArrayRef<int64_t> shape, int64_t limit) {
  uint64_t count = 1;
  for (int64_t extent : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return ShapedType::isStaticShape(shape) &&
         count <= static_cast<uint64_t>(limit);
}

void idx::forEachPoint(ArrayRef<int64_t> shape,
                       function_ref<void(ArrayRef<int64_t>)> body) {
  if (llvm::is_contained(shape, 0))
    return;
  SmallVector<int64_t> point(shape.size());
  for (int64_t left = ShapedType::getNumElements(shape); left > 0; --left) {
    body(point);
    for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
      if (++point[axis] < shape[axis])
        break;
      point[axis] = 0;
    }
  }
}

int64_t idx::getBroadcastOffset(ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> point) {
  int64_t offset = 0;
  for (auto [extent, coordinate] : llvm::zip_equal(
           shape.take_back(point.size()), point.take_back(shape.size())))
    offset = offset * extent + (extent == 1 ? 0 : coordinate);
  return offset;
}
