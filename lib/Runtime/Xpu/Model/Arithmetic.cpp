//===- Arithmetic.cpp - Operators that compute ----------------------------===//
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
#include <set>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

template <typename From, typename To>
static Complaint convert(const char *from, char *to, int64_t len) {
  if constexpr (std::is_integral_v<From> != std::is_integral_v<To>) {
    return "casts between integers and floats are not modelled";
  } else {
    for (int64_t i = 0; i < len; ++i) {
      auto value = widen(load<From>(from, i));
      auto result = static_cast<To>(value);
      if constexpr (std::is_integral_v<To>)
        if (widen(result) != value)
          return "the cast loses the value " +
                 std::to_string(load<From>(from, i));
      store(to, i, result);
    }
    return {};
  }
}

int model::cast(api::Context *context, Scalar from, Scalar to, const void *x,
                void *y, int64_t len) {
  Call call("cast", context);
  if (!supportsCast(call.getArch(), from, to))
    call.fail(api::NOT_IMPLEMENT, Complaint(getName(call.getArch())) +
                                      " has no cast from " + getName(from) +
                                      " to " + getName(to));
  const char *source = call.input("x", x, len, from);
  char *target = call.output("y", y, len, to);
  return call.enqueue([=] {
    return withType(from, [&](auto fromTag) {
      using From = decltype(fromTag);
      return withType(to, [&](auto toTag) {
        return convert<From, decltype(toTag)>(source, target, len);
      });
    });
  });
}

int model::range(api::Context *context, Scalar type, void *y, const void *begin,
                 const void *step, int64_t len) {
  Call call("range", context, Operator::Range, type);
  char *to = call.output("y", y, len, type);
  AnyValue first(type, begin), increment(type, step);
  return call.enqueue([=] {
    withType(type, [&](auto tag) {
      using T = decltype(tag);
      T value = load<T>(first.bytes, 0);
      for (int64_t i = 0; i < len; ++i) {
        store(to, i, value);
        value = add(value, load<T>(increment.bytes, 0));
      }
    });
    return Complaint();
  });
}

/// Sums `count` rows pairwise into `sum`. Each level of the recursion takes one
/// row of `scratch`.
template <typename T>
static void sumRows(const char *rows, int64_t count, int64_t length, char *sum,
                    char *scratch) {
  int64_t size = length * sizeof(T), half = count / 2;
  if (count == 1)
    return copyBytes(sum, rows, size);
  sumRows<T>(rows, half, length, sum, scratch);
  sumRows<T>(rows + half * size, count - half, length, scratch, scratch + size);
  addRow<T>(sum, scratch, length);
}

template <typename T>
static std::vector<char> sumAxis(const char *from, AxisView view) {
  int64_t size = view.inner * sizeof(T), depth = 0;
  while (int64_t{1} << depth < view.extent)
    ++depth;
  std::vector<char> sums(view.outer * size), scratch(depth * size);
  for (int64_t i = 0; i < view.outer; ++i)
    sumRows<T>(from + i * view.extent * size, view.extent, view.inner,
               sums.data() + i * size, scratch.data());
  return sums;
}

int model::reduceSum(api::Context *context, Scalar type, const void *x, void *y,
                     const Shape &xshape, const Shape &rdims) {
  Call call("reduce_sum", context, Operator::ReduceSum, type);
  int64_t count = call.checkShape("xshape", xshape);
  call.require(!rdims.empty(), "'rdims' is empty");
  Shape yshape = xshape;
  std::set<int64_t> seen;
  for (int64_t axis : rdims) {
    call.checkAxis(axis, xshape);
    call.require(seen.insert(axis).second, "'rdims' repeats an axis");
    if (call.hasFailed())
      return call.getCode();
    yshape[axis] = 1;
  }
  const char *from = call.input("x", x, count, type);
  char *to = call.output("y", y, countElements(yshape), type);
  return call.enqueue([=] {
    Shape shape = xshape;
    std::vector<char> sums;
    for (int64_t axis : rdims) {
      const char *terms = sums.empty() ? from : sums.data();
      sums = withType(type, [&](auto tag) {
        return sumAxis<decltype(tag)>(terms, AxisView(shape, axis));
      });
      shape[axis] = 1;
    }
    std::memcpy(to, sums.data(), sums.size());
    return Complaint();
  });
}

static const char *getBinaryName(Operator op) {
  if (op == Operator::BroadcastLessThan)
    return "broadcast_less_than";
  return op == Operator::BroadcastAdd ? "broadcast_add" : "broadcast_mul";
}

int model::broadcastBinary(api::Context *context, Operator op, Scalar type,
                           const void *x, const void *y, void *z,
                           const Shape &xshape, const Shape &yshape) {
  Call call(getBinaryName(op), context, op, type);
  int64_t xcount = call.checkShape("xshape", xshape);
  int64_t ycount = call.checkShape("yshape", yshape);
  call.require(xshape.size() == yshape.size(), "the shapes differ in rank");
  if (call.hasFailed())
    return call.getCode();
  Shape zshape;
  for (size_t axis = 0; axis < xshape.size(); ++axis) {
    auto [least, most] = std::minmax(xshape[axis], yshape[axis]);
    call.require(least == 1 || least == most, "the shapes do not broadcast");
    zshape.push_back(most);
  }
  bool compares = op == Operator::BroadcastLessThan;
  const char *lhs = call.input("x", x, xcount, type);
  const char *rhs = call.input("y", y, ycount, type);
  char *to = call.output("z", z, countElements(zshape),
                         compares ? Scalar::Bool : type);
  return call.enqueue([=] {
    withType(type, [&](auto tag) {
      using T = decltype(tag);
      using Ordered = std::conditional_t<std::is_integral_v<T>, T, float>;
      int64_t position = 0;
      walk(zshape, getStrides(xshape), getStrides(yshape),
           [&](int64_t i, int64_t j) {
             T a = load<T>(lhs, i), b = load<T>(rhs, j);
             if (compares)
               store(to, position++, Ordered(a) < Ordered(b));
             else if (op == Operator::BroadcastAdd)
               store(to, position++, add(a, b));
             else
               store(to, position++, multiply(a, b));
           });
    });
    return Complaint();
  });
}
