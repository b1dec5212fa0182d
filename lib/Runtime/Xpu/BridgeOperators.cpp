//===- BridgeOperators.cpp - One XDNN operator for each function ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Bridge.h"

#include <cstring>
#include <tuple>
#include <vector>

using namespace idxrt::xpu;

#define STRINGIFY(name) #name
#define NAME_OF(macro) STRINGIFY(macro)

/// In the order of `Scalar`.
using Scalars = std::tuple<bool, int8_t, int16_t, int32_t, int64_t, float16,
                           bfloat16, float>;

namespace {
template <int Number>
struct Tag {
  using Type = std::tuple_element_t<Number, Scalars>;
  static constexpr Scalar kScalar = static_cast<Scalar>(Number);
};
} // namespace

/// Calls `call` with the tag of `type`.
template <int Number = 0, typename Call>
static int withTag(Scalar type, Call call) {
  if constexpr (Number == kNumScalars)
    return api::INVALID_PARAM;
  else
    return type == Tag<Number>::kScalar ? call(Tag<Number>())
                                        : withTag<Number + 1>(type, call);
}

/// Calls `call` with a value of `type`. The library links only the types that
/// it was built for, so no other is instantiated.
template <Operator Op, typename Call>
static int withType(Scalar type, Call call) {
  return withTag(type, [&](auto tag) -> int {
    using T = decltype(tag);
    if constexpr (supports(Arch::KL2, Op, T::kScalar) ||
                  supports(Arch::KL3, Op, T::kScalar))
      return call(typename T::Type());
    else
      return api::NOT_IMPLEMENT;
  });
}

template <Operator Op, typename Call>
static int withTypes(Scalar type, Scalar indexType, Call call) {
  return withType<Op>(type, [&](auto value) -> int {
    if (indexType == Scalar::I32)
      return call(value, int32_t());
    if (indexType == Scalar::I64)
      return call(value, int64_t());
    return api::NOT_IMPLEMENT;
  });
}

static std::vector<int64_t> toVector(List list) {
  return {list + 1, list + 1 + *list};
}

static api::VectorParam<int64_t> toHostParam(List list) {
  return {list + 1, *list, nullptr};
}

//===----------------------------------------------------------------------===//
// Moving data
//===----------------------------------------------------------------------===//

void Bridge::callConstant(Scalar type, Address x, int64_t len, int64_t bits) {
  check("constant", withType<Operator::Constant>(type, [&](auto value) {
          using T = decltype(value);
          std::memcpy(static_cast<void *>(&value), &bits, sizeof(T));
          return api::constant<T>(context, at<T>(x), len, value);
        }));
}

void Bridge::callCopy(Scalar type, Address x, Address y, int64_t len) {
  check("copy", withType<Operator::Copy>(type, [&](auto value) {
          using T = decltype(value);
          return api::copy<T>(context, at<T>(x), at<T>(y), len);
        }));
}

void Bridge::callTranspose(Scalar type, Address x, Address y, List shape,
                           List permute) {
  check("transpose", withType<Operator::Transpose>(type, [&](auto value) {
          using T = decltype(value);
          return api::transpose<T>(context, at<T>(x), at<T>(y), toVector(shape),
                                   toVector(permute));
        }));
}

void Bridge::callBroadcast(Scalar type, Address x, Address y, List xShape,
                           List yShape) {
  check("broadcast", withType<Operator::Broadcast>(type, [&](auto value) {
          using T = decltype(value);
          return api::broadcast<T>(context, at<T>(x), at<T>(y),
                                   toVector(xShape), toVector(yShape));
        }));
}

void Bridge::callConcat(Scalar type, List xs, Address y, List shape,
                        int64_t axis) {
  check("concat", withType<Operator::Concat>(type, [&](auto value) {
          using T = decltype(value);
          std::vector<const T *> inputs;
          for (Address x : toVector(xs))
            inputs.push_back(at<T>(x));
          std::vector<std::vector<int64_t>> shapes(inputs.size(),
                                                   toVector(shape));
          return api::concat<T>(context, inputs, at<T>(y), shapes, axis);
        }));
}

void Bridge::callStridedSliceGrad(Scalar type, Address dy, Address dx,
                                  List shape, List starts, List ends,
                                  List strides) {
  check("strided_slice_grad",
        withType<Operator::StridedSliceGrad>(type, [&](auto value) {
          using T = decltype(value);
          return api::strided_slice_grad<T>(context, at<T>(dy), at<T>(dx),
                                            toVector(shape), toVector(starts),
                                            toVector(ends), toVector(strides));
        }));
}

void Bridge::callSelect(Scalar type, Address condition, Address x, Address y,
                        Address z, List conditionShape, List shape) {
  check(NAME_OF(IDX_XPU_SELECT),
        withType<Operator::Select>(type, [&](auto value) {
          using T = decltype(value);
          return api::IDX_XPU_SELECT<T>(
              context, at<bool>(condition), at<T>(x), at<T>(y), at<T>(z),
              toVector(conditionShape), toVector(shape));
        }));
}

void Bridge::callSelectGrad(Scalar type, Address condition, Address grad,
                            Address dx, Address dy, List conditionShape,
                            List shape) {
  check(NAME_OF(IDX_XPU_SELECT_GRAD),
        withType<Operator::SelectGrad>(type, [&](auto value) {
          using T = decltype(value);
          return api::IDX_XPU_SELECT_GRAD<T>(
              context, at<bool>(condition), at<T>(grad), at<T>(dx), at<T>(dy),
              toVector(conditionShape), toVector(shape));
        }));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

void Bridge::callCast(Scalar from, Scalar to, Address x, Address y,
                      int64_t len) {
  auto cast = [&](auto fromTag, auto toTag) -> int {
    using From = decltype(fromTag);
    using To = decltype(toTag);
    using X = typename From::Type;
    using Y = typename To::Type;
    if constexpr (supportsCast(Arch::KL2, From::kScalar, To::kScalar) ||
                  supportsCast(Arch::KL3, From::kScalar, To::kScalar))
      return api::cast<X, Y>(context, at<X>(x), at<Y>(y), len);
    else
      return api::NOT_IMPLEMENT;
  };
  check("cast", withTag(from, [&](auto fromTag) {
          return withTag(to, [&](auto toTag) { return cast(fromTag, toTag); });
        }));
}

void Bridge::callRange(Scalar type, Address y, int64_t begin, int64_t step,
                       int64_t len) {
  check("range", withType<Operator::Range>(type, [&](auto value) {
          using T = decltype(value);
          return api::range<T>(context, at<T>(y), begin, step, len);
        }));
}

void Bridge::callBroadcastAdd(Scalar type, Address x, Address y, Address z,
                              List xShape, List yShape) {
  check("broadcast_add",
        withType<Operator::BroadcastAdd>(type, [&](auto value) {
          using T = decltype(value);
          return api::broadcast_add<T>(context, at<T>(x), at<T>(y), at<T>(z),
                                       toVector(xShape), toVector(yShape));
        }));
}

void Bridge::callBroadcastMul(Scalar type, Address x, Address y, Address z,
                              List xShape, List yShape) {
  check("broadcast_mul",
        withType<Operator::BroadcastMul>(type, [&](auto value) {
          using T = decltype(value);
          return api::broadcast_mul<T>(context, at<T>(x), at<T>(y), at<T>(z),
                                       toVector(xShape), toVector(yShape));
        }));
}

void Bridge::callBroadcastLessThan(Scalar type, Address x, Address y, Address z,
                                   List xShape, List yShape) {
  check("broadcast_less_than",
        withType<Operator::BroadcastLessThan>(type, [&](auto value) {
          using T = decltype(value);
          return api::broadcast_less_than<T>(context, at<T>(x), at<T>(y),
                                             at<bool>(z), toVector(xShape),
                                             toVector(yShape));
        }));
}

void Bridge::callReduceSum(Scalar type, Address x, Address y, List shape,
                           List axes) {
  check("reduce_sum", withType<Operator::ReduceSum>(type, [&](auto value) {
          using T = decltype(value);
          return api::reduce_sum<T>(context, at<T>(x), at<T>(y),
                                    toVector(shape), toVector(axes));
        }));
}

void Bridge::callNonzeroCount(Address x, Address y, int64_t len,
                              Address workspace) {
  check("nonzero_count",
        api::nonzero_count<bool, int64_t>(context, at<bool>(x), at<int64_t>(y),
                                          len, at<int64_t>(workspace)));
}

void Bridge::callNonzeroCompute(Address x, Address y, List shape, int64_t count,
                                Address workspace) {
  std::vector<int64_t> extents = toVector(shape);
  check("nonzero_compute", api::nonzero_compute<bool, int64_t, int64_t>(
                               context, at<bool>(x), at<int64_t>(y), extents,
                               count, at<int64_t>(workspace)));
}

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

void Bridge::callGather(Scalar type, Scalar indexType, Address x, Address index,
                        Address y, List shape, int64_t count, int64_t axis) {
  check(NAME_OF(IDX_XPU_GATHER),
        withTypes<Operator::Gather>(type, indexType, [&](auto value, auto id) {
          using T = decltype(value);
          using I = decltype(id);
          return api::IDX_XPU_GATHER<T, I>(context, at<T>(x), at<I>(index),
                                           at<T>(y), toVector(shape), count,
                                           axis);
        }));
}

void Bridge::callGatherGrad(Scalar type, Address dy, Address index, Address dx,
                            List shape, int64_t count, int64_t axis) {
  check("gather_grad", withType<Operator::GatherGrad>(type, [&](auto value) {
          using T = decltype(value);
          return api::gather_grad<T, int32_t>(
              context, at<T>(dy), at<int32_t>(index), at<T>(dx),
              toVector(shape), count, axis, /*overwrite=*/false);
        }));
}

void Bridge::callGatherNd(Scalar type, Scalar indexType, Address x,
                          Address index, Address y, List shape,
                          List indexShape) {
  auto call = [&](auto value, auto id) {
    using T = decltype(value);
    using I = decltype(id);
    return api::gather_nd<T, I>(context, at<T>(x), at<I>(index), at<T>(y),
                                toHostParam(shape), toVector(indexShape));
  };
  check("gather_nd", withTypes<Operator::GatherNd>(type, indexType, call));
}

void Bridge::callScatterNd(Scalar type, Scalar indexType, Address updates,
                           Address y, Address index, List shape,
                           List indexShape, int64_t isOverwrite) {
  std::vector<int64_t> indexExtents = toVector(indexShape);
  int64_t numIndices = 1;
  for (int64_t extent : indexExtents)
    numIndices *= extent;
  auto call = [&](auto value, auto id) {
    using T = decltype(value);
    using I = decltype(id);
    api::VectorParam<I> indices{nullptr, numIndices, at<I>(index)};
    return api::scatter_nd<T, I>(context, /*x=*/nullptr, at<T>(updates),
                                 at<T>(y), indices, toHostParam(shape),
                                 indexExtents, isOverwrite != 0);
  };
  check("scatter_nd", withTypes<Operator::ScatterNd>(type, indexType, call));
}

void Bridge::callIndexAdd(Scalar type, Scalar indexType, Address x,
                          Address source, Address y, Address index, List shape,
                          int64_t count, int64_t axis) {
  auto call = [&](auto value, auto id) {
    using T = decltype(value);
    using I = decltype(id);
    return api::index_add<T, I>(context, at<T>(x), at<T>(source), at<T>(y),
                                at<I>(index), toVector(shape), count, axis,
                                /*alpha=*/static_cast<T>(1.0F));
  };
  check("index_add", withTypes<Operator::IndexAdd>(type, indexType, call));
}
