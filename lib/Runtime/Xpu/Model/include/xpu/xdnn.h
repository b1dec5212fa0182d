//===- xdnn.h - The model of XDNN -----------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stands in for the vendor's header of this name, with only what the bridge
// uses. The model refuses whatever the real library is not known to accept, and
// is unfriendly wherever that library's behaviour is unknown.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_XDNN_H
#define IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_XDNN_H

#include "Runtime/Xpu/Model/Operators.h"
#include "xpu/runtime.h"

#include <cstddef>
#include <type_traits>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
inline namespace idx_xpu_model {

/// Conversions round to nearest even, quiet NaNs, and flush subnormals to zero.
struct float16 {
  float16() = default;
  explicit float16(float value);
  explicit operator float() const;

  uint16_t bits;
};

/// Like `float16`, but keeps subnormals.
struct bfloat16 {
  bfloat16() = default;
  explicit bfloat16(float value);
  explicit operator float() const;

  uint16_t bits;
};

namespace baidu::xpu::api {

enum Error_t {
  SUCCESS = 0,
  INVALID_PARAM = 1,
  RUNTIME_ERROR = 2,
  NO_ENOUGH_WORKSPACE = 3,
  NOT_IMPLEMENT = 4,
};

enum DeviceType { kXPU2 = 2, kXPU3 = 3 };

class Device {
public:
  explicit Device(DeviceType deviceType) : deviceType(deviceType) {}
  DeviceType type() const { return deviceType; }

private:
  DeviceType deviceType;
};

class Context {
public:
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;

  void set_stream(XPUStream stream) { xpu_stream = stream; }
  XPUStream get_stream() const { return xpu_stream; }
  Device dev() const;
  int ncluster() const;

  XPUStream xpu_stream = nullptr;

protected:
  Context() = default;
  ~Context() = default;
};

Context *create_context();
void destroy_context(Context *ctx);

/// Owns scratch memory. Guards must die in the reverse of their order of birth,
/// before their context, and after the wait for the work that uses the memory;
/// otherwise the next wait fails.
class ctx_guard {
public:
  explicit ctx_guard(Context *ctx);
  ctx_guard(const ctx_guard &) = delete;
  ctx_guard &operator=(const ctx_guard &) = delete;
  ~ctx_guard();

  /// Returns `n` elements, or null. Only the youngest guard may allocate.
  template <typename T>
  T *alloc_l3_or_gm(size_t n) {
    return static_cast<T *>(allocate(n, sizeof(T)));
  }

private:
  void *allocate(size_t count, size_t elementSize);

  Context *ctx;
  std::vector<void *> allocations;
  size_t l3Bytes = 0;
};

template <typename T>
struct VectorParam {
  const T *cpu;
  int64_t len;
  T *xpu;
};

namespace detail {
using namespace ::idxrt::xpu::model;
using ::idxrt::xpu::Operator;
using ::idxrt::xpu::Scalar;

template <typename T>
constexpr Scalar getScalar() {
  if constexpr (std::is_same_v<T, bool>)
    return Scalar::Bool;
  else if constexpr (std::is_same_v<T, int8_t>)
    return Scalar::I8;
  else if constexpr (std::is_same_v<T, int16_t>)
    return Scalar::I16;
  else if constexpr (std::is_same_v<T, int32_t>)
    return Scalar::I32;
  else if constexpr (std::is_same_v<T, int64_t>)
    return Scalar::I64;
  else if constexpr (std::is_same_v<T, float16>)
    return Scalar::F16;
  else if constexpr (std::is_same_v<T, bfloat16>)
    return Scalar::BF16;
  else {
    static_assert(std::is_same_v<T, float>, "this type is not modelled");
    return Scalar::F32;
  }
}

template <typename T>
inline constexpr Scalar kType = getScalar<T>();

template <typename T>
AnyVector erase(const VectorParam<T> &param) {
  return {param.cpu, param.len, param.xpu};
}
} // namespace detail

template <typename T>
int constant(Context *ctx, T *x, int64_t len, T val) {
  return detail::constant(ctx, detail::kType<T>, x, len, &val);
}

template <typename T>
int copy(Context *ctx, const T *x, T *y, int64_t len) {
  return detail::copy(ctx, detail::kType<T>, x, y, len);
}

template <typename TX, typename TY>
int cast(Context *ctx, const TX *x, TY *y, int64_t len) {
  return detail::cast(ctx, detail::kType<TX>, detail::kType<TY>, x, y, len);
}

template <typename T>
int range(Context *ctx, T *y, T begin, T step, int64_t len) {
  return detail::range(ctx, detail::kType<T>, y, &begin, &step, len);
}

template <typename T>
int transpose(Context *ctx, const T *x, T *y,
              const std::vector<int64_t> &xshape,
              const std::vector<int64_t> &permute) {
  return detail::transpose(ctx, detail::kType<T>, x, y, xshape, permute);
}

template <typename T>
int broadcast(Context *ctx, const T *x, T *y,
              const std::vector<int64_t> &xshape,
              const std::vector<int64_t> &yshape) {
  return detail::broadcast(ctx, detail::kType<T>, x, y, xshape, yshape);
}

template <typename T>
int concat(Context *ctx, const std::vector<const T *> &x_list, T *y,
           const std::vector<std::vector<int64_t>> &xshape_list, int64_t axis) {
  std::vector<const void *> xs(x_list.begin(), x_list.end());
  return detail::concat(ctx, detail::kType<T>, xs, y, xshape_list, axis);
}

template <typename T>
int reduce_sum(Context *ctx, const T *x, T *y,
               const std::vector<int64_t> &xshape,
               const std::vector<int64_t> &rdims) {
  return detail::reduceSum(ctx, detail::kType<T>, x, y, xshape, rdims);
}

template <typename T>
int broadcast_add(Context *ctx, const T *x, const T *y, T *z,
                  const std::vector<int64_t> &xshape,
                  const std::vector<int64_t> &yshape) {
  return detail::broadcastBinary(ctx, detail::Operator::BroadcastAdd,
                                 detail::kType<T>, x, y, z, xshape, yshape);
}

template <typename T>
int broadcast_mul(Context *ctx, const T *x, const T *y, T *z,
                  const std::vector<int64_t> &xshape,
                  const std::vector<int64_t> &yshape) {
  return detail::broadcastBinary(ctx, detail::Operator::BroadcastMul,
                                 detail::kType<T>, x, y, z, xshape, yshape);
}

template <typename T>
int broadcast_less_than(Context *ctx, const T *x, const T *y, bool *z,
                        const std::vector<int64_t> &xshape,
                        const std::vector<int64_t> &yshape) {
  return detail::broadcastBinary(ctx, detail::Operator::BroadcastLessThan,
                                 detail::kType<T>, x, y, z, xshape, yshape);
}

template <typename T, typename TID>
int gather(Context *ctx, const T *x, const TID *index, T *y,
           const std::vector<int64_t> &xshape, int64_t index_len,
           int64_t axis) {
  return detail::gather("gather", ctx, detail::kType<T>, detail::kType<TID>, x,
                        index, y, xshape, index_len, axis);
}

template <typename T, typename TID>
int paddle_gather(Context *ctx, const T *x, const TID *index, T *y,
                  const std::vector<int64_t> &xshape, int64_t index_len,
                  int64_t axis) {
  return detail::gather("paddle_gather", ctx, detail::kType<T>,
                        detail::kType<TID>, x, index, y, xshape, index_len,
                        axis);
}

template <typename T, typename TID>
int index_select(Context *ctx, const T *x, const TID *index, T *y,
                 const std::vector<int64_t> &xshape, int64_t index_len,
                 int64_t axis) {
  return detail::gather("index_select", ctx, detail::kType<T>,
                        detail::kType<TID>, x, index, y, xshape, index_len,
                        axis);
}

template <typename T, typename TID>
int gather_grad(Context *ctx, const T *dy, const TID *index, T *dx,
                const std::vector<int64_t> &xshape, int64_t index_len,
                int64_t axis, bool overwrite = false) {
  return detail::gatherGrad(ctx, detail::kType<T>, detail::kType<TID>, dy,
                            index, dx, xshape, index_len, axis, overwrite);
}

template <typename T, typename TID>
int gather_nd(Context *ctx, const T *x, const TID *index, T *y,
              const VectorParam<int64_t> &xshape,
              const std::vector<int64_t> &index_shape) {
  return detail::gatherNd(ctx, detail::kType<T>, detail::kType<TID>, x, index,
                          y, detail::erase(xshape), index_shape);
}

template <typename T, typename TID>
int scatter_nd(Context *ctx, const T *x, const T *updates, T *y,
               const VectorParam<TID> &index,
               const VectorParam<int64_t> &xshape,
               const std::vector<int64_t> &index_shape, bool is_overwrite) {
  return detail::scatterNd(ctx, detail::kType<T>, detail::kType<TID>, x,
                           updates, y, detail::erase(index),
                           detail::erase(xshape), index_shape, is_overwrite);
}

template <typename T, typename TID>
int index_add(Context *ctx, const T *x, const T *src, T *y, const TID *index,
              const std::vector<int64_t> &xshape, int64_t idx_len, int64_t axis,
              T alpha) {
  return detail::indexAdd(ctx, detail::kType<T>, detail::kType<TID>, x, src, y,
                          index, xshape, idx_len, axis, &alpha);
}

template <typename T>
int strided_slice_grad(Context *ctx, const T *dy, T *dx,
                       const std::vector<int64_t> &xshape,
                       const std::vector<int64_t> &starts,
                       const std::vector<int64_t> &ends,
                       const std::vector<int64_t> &strides) {
  return detail::stridedSliceGrad(ctx, detail::kType<T>, dy, dx, xshape, starts,
                                  ends, strides);
}

template <typename T>
int select(Context *ctx, const bool *condition, const T *x, const T *y, T *z,
           const std::vector<int64_t> &condition_shape,
           const std::vector<int64_t> &xshape) {
  return detail::select(ctx, detail::kType<T>, condition, x, y, z,
                        condition_shape, xshape);
}

template <typename T>
int select_grad(Context *ctx, const bool *condition, const T *grad, T *dx,
                T *dy, const std::vector<int64_t> &condition_dims,
                const std::vector<int64_t> &output_dims) {
  return detail::selectGrad(ctx, detail::kType<T>, condition, grad, dx, dy,
                            condition_dims, output_dims);
}

/// `TID` and `TMID` of these two must be `int64_t`. They share a workspace of
/// `ncluster() * 64` elements.
template <typename T, typename TID>
int nonzero_count(Context *ctx, const T *x, TID *y, int64_t len,
                  TID *workspace) {
  return detail::nonzeroCount(ctx, detail::kType<T>, x, y, len, workspace);
}

template <typename T, typename TID, typename TMID>
int nonzero_compute(Context *ctx, const T *x, TID *y,
                    std::vector<int64_t> &xshape, int64_t nonzero_count,
                    TMID *workspace) {
  return detail::nonzeroCompute(ctx, detail::kType<T>, x, y, xshape,
                                nonzero_count, workspace);
}

} // namespace baidu::xpu::api
} // namespace idx_xpu_model
// NOLINTEND(readability-identifier-naming)

#endif // IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_XDNN_H
