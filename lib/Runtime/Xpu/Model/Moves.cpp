//===- Moves.cpp - Operators that move bits by a fixed pattern ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Call.h"
#include "Runtime/Xpu/Model/Elements.h"
#include "Runtime/Xpu/Model/Shapes.h"

#include <algorithm>
#include <numeric>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

static void copyStrided(char *to, const Shape &toStrides, const char *from,
                        const Shape &fromStrides, Shape shape, Scalar type) {
  // The last axes move as one row if they are dense on both sides.
  int64_t row = 1;
  while (!shape.empty()) {
    size_t last = shape.size() - 1;
    if (shape[last] != 1 &&
        (toStrides[last] != row || fromStrides[last] != row))
      break;
    row *= shape[last];
    shape.pop_back();
  }
  int64_t size = getSize(type);
  walk(shape, toStrides, fromStrides, [=](int64_t target, int64_t source) {
    copyBytes(to + target * size, from + source * size, row * size);
  });
}

int model::constant(api::Context *context, Scalar type, void *x, int64_t len,
                    const void *value) {
  Call call("constant", context, Operator::Constant, type);
  char *to = call.output("x", x, len, type);
  return call.enqueue([=, fill = AnyValue(type, value)] {
    int64_t size = getSize(type), total = len * size;
    std::memcpy(to, fill.bytes, size);
    for (int64_t done = size; done < total; done *= 2)
      std::memcpy(to + done, to, std::min(done, total - done));
    return Complaint();
  });
}

int model::copy(api::Context *context, Scalar type, const void *x, void *y,
                int64_t len) {
  Call call("copy", context, Operator::Copy, type);
  const char *from = call.input("x", x, len, type);
  char *to = call.output("y", y, len, type);
  return call.enqueue([=] {
    std::memcpy(to, from, len * getSize(type));
    return Complaint();
  });
}

int model::transpose(api::Context *context, Scalar type, const void *x, void *y,
                     const Shape &xshape, const Shape &permute) {
  Call call("transpose", context, Operator::Transpose, type);
  int64_t count = call.checkShape("xshape", xshape);
  Shape axes(xshape.size());
  std::iota(axes.begin(), axes.end(), 0);
  call.require(std::is_permutation(axes.begin(), axes.end(), permute.begin(),
                                   permute.end()),
               "'permute' is not a permutation of the axes");
  const char *from = call.input("x", x, count, type);
  char *to = call.output("y", y, count, type);
  return call.enqueue([=] {
    Shape xstrides = getStrides(xshape), yshape, strides;
    for (int64_t axis : permute) {
      yshape.push_back(xshape[axis]);
      strides.push_back(xstrides[axis]);
    }
    copyStrided(to, getStrides(yshape), from, strides, yshape, type);
    return Complaint();
  });
}

int model::broadcast(api::Context *context, Scalar type, const void *x, void *y,
                     const Shape &xshape, const Shape &yshape) {
  Call call("broadcast", context, Operator::Broadcast, type);
  int64_t xcount = call.checkShape("xshape", xshape);
  int64_t ycount = call.checkShape("yshape", yshape);
  call.require(xshape.size() == yshape.size(), "the shapes differ in rank");
  if (call.hasFailed())
    return call.getCode();
  for (size_t axis = 0; axis < xshape.size(); ++axis)
    call.require(xshape[axis] == 1 || xshape[axis] == yshape[axis],
                 "the shapes do not broadcast");
  const char *from = call.input("x", x, xcount, type);
  char *to = call.output("y", y, ycount, type);
  return call.enqueue([=] {
    copyStrided(to, getStrides(yshape), from, getStrides(xshape), yshape, type);
    return Complaint();
  });
}

int model::concat(api::Context *context, Scalar type,
                  const std::vector<const void *> &xs, void *y,
                  const std::vector<Shape> &xshapes, int64_t axis) {
  Call call("concat", context, Operator::Concat, type);
  call.require(!xs.empty(), "'x_list' is empty");
  call.require(xs.size() == xshapes.size(), "the lists differ in length");
  for (const Shape &shape : xshapes) {
    call.checkShape("xshape_list", shape);
    call.checkAxis(axis, shape);
  }
  if (call.hasFailed())
    return call.getCode();

  Shape yshape = xshapes.front();
  yshape[axis] = 0;
  std::vector<const char *> sources;
  for (size_t i = 0; i < xs.size(); ++i) {
    Shape shape = xshapes[i];
    sources.push_back(call.input("x_list", xs[i], countElements(shape), type));
    shape[axis] = yshape[axis];
    call.require(shape == yshape, "the shapes differ off the axis");
    if (call.hasFailed())
      return call.getCode();
    yshape[axis] += xshapes[i][axis];
  }
  char *to = call.output("y", y, countElements(yshape), type);
  return call.enqueue([=] {
    char *corner = to;
    for (size_t i = 0; i < sources.size(); ++i) {
      const Shape &shape = xshapes[i];
      copyStrided(corner, getStrides(yshape), sources[i], getStrides(shape),
                  shape, type);
      corner += countElements(shape, axis) * getSize(type);
    }
    return Complaint();
  });
}

int model::stridedSliceGrad(api::Context *context, Scalar type, const void *dy,
                            void *dx, const Shape &xshape, const Shape &starts,
                            const Shape &ends, const Shape &strides) {
  Call call("strided_slice_grad", context, Operator::StridedSliceGrad, type);
  int64_t count = call.checkShape("xshape", xshape);
  size_t rank = xshape.size();
  call.require(starts.size() == rank && ends.size() == rank &&
                   strides.size() == rank,
               "the bounds and 'xshape' differ in rank");
  if (call.hasFailed())
    return call.getCode();

  Shape slice;
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t start = starts[axis], end = ends[axis], stride = strides[axis];
    call.require(start >= 0 && start < xshape[axis], "a start is out of range");
    call.require(end >= -1 && end <= xshape[axis], "an end is out of range");
    call.require(stride != 0, "a stride is zero");
    call.require(stride > 0 ? start < end : start > end, "the slice is empty");
    if (call.hasFailed())
      return call.getCode();
    slice.push_back((end - start + (stride > 0 ? -1 : 1)) / stride + 1);
  }
  const char *from = call.input("dy", dy, countElements(slice), type);
  char *to = call.output("dx", dx, count, type);
  return call.enqueue([=] {
    Shape steps = getStrides(xshape);
    int64_t first = 0;
    for (size_t axis = 0; axis < rank; ++axis) {
      first += starts[axis] * steps[axis];
      // A stride that is never taken may be large enough to overflow.
      steps[axis] *= slice[axis] == 1 ? 0 : strides[axis];
    }
    std::memset(to, 0, count * getSize(type));
    copyStrided(to + first * getSize(type), steps, from, getStrides(slice),
                slice, type);
    return Complaint();
  });
}
