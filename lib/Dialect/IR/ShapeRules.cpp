//===- ShapeRules.cpp - The rules of the ops, on plain shapes -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/ShapeRules.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::idx;

bool idx::mayFitIn63Bits(ArrayRef<int64_t> shape, int64_t unit) {
  for (int64_t extent : shape)
    if (extent > 0 && llvm::MulOverflow(unit, extent, unit))
      return false;
  return true;
}

int64_t idx::countElements(ArrayRef<int64_t> shape) {
  if (llvm::any_of(shape, isUnknown))
    return ShapedType::kDynamic;
  uint64_t count = 1;
  for (int64_t extent : shape)
    count = llvm::SaturatingMultiply<uint64_t>(count, extent);
  return std::min<uint64_t>(count, INT64_MAX);
}

LogicalResult idx::broadcastWith(SmallVectorImpl<int64_t> &result,
                                 ArrayRef<int64_t> shape) {
  if (shape.size() > result.size())
    result.insert(result.begin(), shape.size() - result.size(), 1);
  for (auto [known, extent] :
       llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
    if (extent == 1)
      continue;
    if (known == 1 || isUnknown(known))
      known = extent;
    else if (!mayBeEqual(known, extent))
      return failure();
  }
  return success();
}

bool idx::mayBroadcastTo(ArrayRef<int64_t> shape, ArrayRef<int64_t> full) {
  for (auto [extent, target] :
       llvm::zip_longest(llvm::reverse(shape), llvm::reverse(full)))
    if (extent.value_or(1) != 1 && !mayBeEqual(*extent, target.value_or(1)))
      return false;
  return true;
}

bool idx::isStretched(ArrayRef<int64_t> shape, ArrayRef<int64_t> full) {
  for (auto [extent, target] :
       llvm::zip_longest(llvm::reverse(shape), llvm::reverse(full)))
    if (!mayBeEqual(extent.value_or(1), target.value_or(1)))
      return true;
  return false;
}

SmallVector<int64_t> idx::inferAddressedShape(ArrayRef<int64_t> table,
                                              ArrayRef<int64_t> indexShape,
                                              int64_t axis, int64_t numAxes,
                                              int64_t batchDims) {
  SmallVector<int64_t> shape(table.take_front(axis));
  for (int64_t batch : llvm::seq(batchDims))
    if (isUnknown(shape[batch]))
      shape[batch] = indexShape[batch];
  llvm::append_range(shape, indexShape.drop_front(batchDims));
  llvm::append_range(shape, table.drop_front(axis + numAxes));
  return shape;
}

StaticSlice StaticSlice::get(std::optional<int64_t> start,
                             std::optional<int64_t> end, int64_t step,
                             int64_t extent) {
  int64_t lowest = step > 0 ? 0 : -1;
  int64_t highest = lowest + extent;
  auto normalize = [&](std::optional<int64_t> bound, int64_t fallback) {
    if (!bound)
      return fallback;
    return std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, highest);
  };
  int64_t first = normalize(start, step > 0 ? lowest : highest);
  int64_t limit = normalize(end, step > 0 ? highest : lowest);
  int64_t distance = step > 0 ? limit - first : first - limit;
  return {first, step, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0};
}
