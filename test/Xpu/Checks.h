//===- Checks.h - What the tests of the model share -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TEST_XPU_CHECKS_H
#define IDX_TEST_XPU_CHECKS_H

#include "Runtime/Xpu/Model/Control.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

using idxrt::xpu::model::takeComplaint;
namespace api = baidu::xpu::api;

using Shape = std::vector<int64_t>;

inline constexpr int64_t kGiB = int64_t{1} << 30;
inline api::Context *ctx;

void testValues();
void testRefusals();
void testRuntime();

/// As a default argument, `here()` is the place of the call.
struct Place {
  static Place here(const char *file = __builtin_FILE(),
                    int line = __builtin_LINE()) {
    return {file, line};
  }

  const char *file;
  int line;
};

inline void check(bool condition, Place place = Place::here()) {
  if (condition)
    return;
  std::fprintf(stderr, "%s:%d: check failed %s\n", place.file, place.line,
               takeComplaint().c_str());
  std::exit(1);
}

inline void succeeds(int code, Place place = Place::here()) {
  check(code == 0, place);
}

/// The complaint shows that the intended rule is the one that was broken.
inline void fails(int code, int expected, const char *text,
                  Place place = Place::here()) {
  std::string complaint = takeComplaint();
  bool matches = code == expected && complaint.find(text) != std::string::npos;
  if (!matches)
    std::fprintf(stderr, "got %d: %s\n", code, complaint.c_str());
  check(matches, place);
}

inline void invalid(int code, const char *text, Place place = Place::here()) {
  fails(code, api::INVALID_PARAM, text, place);
}

inline void refused(int code, const char *text, Place place = Place::here()) {
  fails(code, -XPUERR_INVALID_PARAM, text, place);
}

/// Checks that an operator is accepted, and that the wait for it fails.
inline void faults(int code, const char *text, Place place = Place::here()) {
  succeeds(code, place);
  fails(xpu_wait(), -XPUERR_KEXCEPTION, text, place);
}

/// An array on the device.
template <typename T>
class Array {
public:
  explicit Array(int64_t count) {
    succeeds(xpu_malloc(&memory, count * sizeof(T)));
  }
  Array(std::initializer_list<T> values) : Array(int64_t(values.size())) {
    succeeds(xpu_memcpy(memory, values.begin(), values.size() * sizeof(T),
                        XPU_HOST_TO_DEVICE));
  }
  Array(const Array &) = delete;
  ~Array() { succeeds(xpu_free(memory)); }

  operator T *() const { return static_cast<T *>(memory); }

  /// Checks the bits at the start of the array, without waiting.
  void holds(std::initializer_list<T> values,
             Place place = Place::here()) const {
    std::vector<char> bytes(values.size() * sizeof(T));
    succeeds(xpu_memcpy(bytes.data(), memory, bytes.size(), XPU_DEVICE_TO_HOST),
             place);
    const void *expected = values.begin();
    check(std::memcmp(bytes.data(), expected, bytes.size()) == 0, place);
  }

  /// Checks that the operator that returned `code` writes `values` here.
  void gets(int code, std::initializer_list<T> values,
            Place place = Place::here()) const {
    succeeds(code, place);
    succeeds(xpu_wait(), place);
    holds(values, place);
  }

private:
  void *memory = nullptr;
};

using Bools = Array<bool>;
using Floats = Array<float>;
using Ints = Array<int32_t>;
using Longs = Array<int64_t>;

template <typename To, typename From>
To fromBits(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

inline float16 f16(uint16_t bits) { return fromBits<float16>(bits); }
inline bfloat16 bf16(uint16_t bits) { return fromBits<bfloat16>(bits); }
inline float f32(uint32_t bits) { return fromBits<float>(bits); }

inline api::VectorParam<int64_t> onHost(const Shape &shape) {
  return {shape.data(), static_cast<int64_t>(shape.size()), nullptr};
}

#endif // IDX_TEST_XPU_CHECKS_H
