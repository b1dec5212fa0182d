//===- Elements.h - Arithmetic on the elements of a tensor ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_ELEMENTS_H
#define IDX_LIB_RUNTIME_XPU_MODEL_ELEMENTS_H

#include "xpu/xdnn.h"

#include <cstring>

namespace idxrt::xpu::model {

/// Calls `action` with a value of the C++ type of `type`. A bool is a byte, as
/// device memory may hold any.
template <typename Action>
auto withType(Scalar type, Action action) {
  switch (type) {
  case Scalar::Bool:
    return action(uint8_t{});
  case Scalar::I8:
    return action(int8_t{});
  case Scalar::I16:
    return action(int16_t{});
  case Scalar::I32:
    return action(int32_t{});
  case Scalar::I64:
    return action(int64_t{});
  case Scalar::F16:
    return action(float16{});
  case Scalar::BF16:
    return action(bfloat16{});
  case Scalar::F32:
    break;
  }
  return action(float{});
}

template <typename T>
T load(const char *data, int64_t position) {
  T value;
  std::memcpy(&value, data + position * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void store(char *data, int64_t position, T value) {
  std::memcpy(data + position * sizeof(T), &value, sizeof(T));
}

/// A copy of a scalar argument, which outlives the call.
struct AnyValue {
  AnyValue(Scalar type, const void *value) {
    std::memcpy(bytes, value, getSize(type));
  }

  char bytes[8] = {};
};

/// Returns `value` in a type that C++ computes with, and in which integers
/// wrap. A float has enough bits that rounding a half twice does no harm.
template <typename T>
auto widen(T value) {
  if constexpr (std::is_integral_v<T>)
    return static_cast<uint64_t>(value);
  else
    return static_cast<float>(value);
}

template <typename T>
T add(T lhs, T rhs) {
  return static_cast<T>(widen(lhs) + widen(rhs));
}

template <typename T>
T multiply(T lhs, T rhs) {
  return static_cast<T>(widen(lhs) * widen(rhs));
}

template <typename T>
void addRow(char *sums, const char *terms, int64_t length) {
  for (int64_t i = 0; i < length; ++i)
    store(sums, i, add(load<T>(sums, i), load<T>(terms, i)));
}

/// Like `memcpy`, without the cost of a call for a single element.
inline void copyBytes(char *to, const char *from, int64_t size) {
  switch (size) {
  case 1:
    *to = *from;
    return;
  case 2:
    return store(to, 0, load<uint16_t>(from, 0));
  case 4:
    return store(to, 0, load<uint32_t>(from, 0));
  case 8:
    return store(to, 0, load<uint64_t>(from, 0));
  default:
    std::memcpy(to, from, size);
  }
}

} // namespace idxrt::xpu::model

#endif // IDX_LIB_RUNTIME_XPU_MODEL_ELEMENTS_H
