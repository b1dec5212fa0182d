//===- Shapes.h - Counting and walking dense row-major tensors ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_SHAPES_H
#define IDX_LIB_RUNTIME_XPU_MODEL_SHAPES_H

#include "Runtime/Xpu/Model/Operators.h"

#include <cstddef>

namespace idxrt::xpu::model {

/// Multiplies counts. The result saturates, and then fits no allocation.
inline int64_t multiplyCounts(int64_t lhs, int64_t rhs) {
  int64_t product;
  return __builtin_mul_overflow(lhs, rhs, &product) ? INT64_MAX : product;
}

/// Counts the elements of the axes from `begin` up to `end`.
inline int64_t countElements(const Shape &shape, size_t begin = 0,
                             size_t end = SIZE_MAX) {
  int64_t count = 1;
  for (size_t axis = begin; axis < end && axis < shape.size(); ++axis)
    count = multiplyCounts(count, shape[axis]);
  return count;
}

/// Returns strides in elements. That of an extent of 1 is 0, which broadcasts.
inline Shape getStrides(const Shape &shape) {
  Shape strides(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides[axis] = shape[axis] == 1 ? 0 : countElements(shape, axis + 1);
  return strides;
}

/// A tensor seen as `[outer, extent, inner]` around one axis.
struct AxisView {
  AxisView(const Shape &shape, size_t axis)
      : outer(countElements(shape, 0, axis)), extent(shape[axis]),
        inner(countElements(shape, axis + 1)) {}

  /// Counts the elements that it would have with another extent.
  int64_t countWith(int64_t newExtent) const {
    return multiplyCounts(multiplyCounts(outer, inner), newExtent);
  }

  int64_t outer;
  int64_t extent;
  int64_t inner;
};

/// Calls `visit` for each position in `shape`, in order, with its offsets by
/// two sets of strides.
template <typename Visit>
void walk(const Shape &shape, const Shape &lhsStrides, const Shape &rhsStrides,
          Visit &&visit, size_t axis = 0, int64_t lhs = 0, int64_t rhs = 0) {
  if (shape.empty())
    return visit(lhs, rhs);
  int64_t extent = shape[axis];
  int64_t lhsStride = lhsStrides[axis], rhsStride = rhsStrides[axis];
  if (axis + 1 == shape.size()) {
    for (int64_t i = 0; i < extent; ++i)
      visit(lhs + i * lhsStride, rhs + i * rhsStride);
    return;
  }
  for (int64_t i = 0; i < extent; ++i)
    walk(shape, lhsStrides, rhsStrides, visit, axis + 1, lhs + i * lhsStride,
         rhs + i * rhsStride);
}

} // namespace idxrt::xpu::model

#endif // IDX_LIB_RUNTIME_XPU_MODEL_SHAPES_H
