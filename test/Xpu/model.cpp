//===- model.cpp - Tests of the model of XDNN -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bridge's tests mean something only if the model computes the right values
// and can fail in each way that it claims to.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Control.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <thread>

using idxrt::xpu::Arch;
using idxrt::xpu::model::setArch;
using idxrt::xpu::model::takeComplaint;
namespace api = baidu::xpu::api;

using Shape = std::vector<int64_t>;

static constexpr int64_t kGiB = int64_t{1} << 30;
static api::Context *ctx;

static void check(bool condition, int line = __builtin_LINE()) {
  if (condition)
    return;
  std::fprintf(stderr, "model.cpp:%d: check failed %s\n", line,
               takeComplaint().c_str());
  std::exit(1);
}

static void succeeds(int code, int line = __builtin_LINE()) {
  check(code == 0, line);
}

/// The complaint shows that the intended rule is the one that was broken.
static void fails(int code, int expected, const char *text,
                  int line = __builtin_LINE()) {
  std::string complaint = takeComplaint();
  bool matches = code == expected && complaint.find(text) != std::string::npos;
  if (!matches)
    std::fprintf(stderr, "got %d: %s\n", code, complaint.c_str());
  check(matches, line);
}

static void invalid(int code, const char *text, int line = __builtin_LINE()) {
  fails(code, api::INVALID_PARAM, text, line);
}

static void refused(int code, const char *text, int line = __builtin_LINE()) {
  fails(code, -XPUERR_INVALID_PARAM, text, line);
}

/// Checks that an operator is accepted, and that the wait for it fails.
static void faults(int code, const char *text, int line = __builtin_LINE()) {
  succeeds(code, line);
  fails(xpu_wait(), -XPUERR_KEXCEPTION, text, line);
}

namespace {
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
             int line = __builtin_LINE()) const {
    std::vector<char> bytes(values.size() * sizeof(T));
    succeeds(xpu_memcpy(bytes.data(), memory, bytes.size(), XPU_DEVICE_TO_HOST),
             line);
    const void *expected = values.begin();
    check(std::memcmp(bytes.data(), expected, bytes.size()) == 0, line);
  }

  /// Checks that the operator that returned `code` writes `values` here.
  void gets(int code, std::initializer_list<T> values,
            int line = __builtin_LINE()) const {
    succeeds(code, line);
    succeeds(xpu_wait(), line);
    holds(values, line);
  }

private:
  void *memory = nullptr;
};

using Bools = Array<bool>;
using Floats = Array<float>;
using Ints = Array<int32_t>;
using Longs = Array<int64_t>;
} // namespace

template <typename To, typename From>
static To fromBits(From bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

static float16 f16(uint16_t bits) { return fromBits<float16>(bits); }
static bfloat16 bf16(uint16_t bits) { return fromBits<bfloat16>(bits); }
static float f32(uint32_t bits) { return fromBits<float>(bits); }

static api::VectorParam<int64_t> onHost(const Shape &shape) {
  return {shape.data(), static_cast<int64_t>(shape.size()), nullptr};
}

static void testMoves() {
  Longs x{1, 2, 3, 4, 5, 6}, z{7, 8}, y(12);
  y.gets(api::constant<int64_t>(ctx, y, 5, 9), {9, 9, 9, 9, 9, -1});
  y.gets(api::copy<int64_t>(ctx, x + 1, y, 2), {2, 3, 9});
  y.gets(api::transpose<int64_t>(ctx, x, y, {2, 3}, {1, 0}),
         {1, 4, 2, 5, 3, 6});
  y.gets(api::transpose<int64_t>(ctx, x, y, {3, 1, 2}, {2, 0, 1}),
         {1, 3, 5, 2, 4, 6});
  y.gets(api::broadcast<int64_t>(ctx, x, y, {2, 1, 2}, {2, 2, 2}),
         {1, 2, 1, 2, 3, 4, 3, 4});
  y.gets(api::broadcast<int64_t>(ctx, x, y, {2, 1}, {2, 3}),
         {1, 1, 1, 2, 2, 2});
  y.gets(api::concat<int64_t>(ctx, {x, z}, y, {{2, 3}, {2, 1}}, 1),
         {1, 2, 3, 7, 4, 5, 6, 8});
  y.gets(api::concat<int64_t>(ctx, {z, x}, y, {{1, 2}, {2, 2}}, 0),
         {7, 8, 1, 2, 3, 4});

  Ints dy{1, 2, 3, 4}, dx(8);
  dx.gets(api::strided_slice_grad<int>(ctx, dy, dx, {2, 4}, {1, 1}, {-1, 4},
                                       {-1, 2}),
          {0, 3, 0, 4, 0, 1, 0, 2});
  dx.gets(api::strided_slice_grad<int>(ctx, dy, dx, {2, 4}, {1, 3}, {2, 0},
                                       {INT64_MAX, -2}),
          {0, 0, 0, 0, 0, 2, 0, 1});

  // A subnormal and a signalling NaN keep their bits.
  Array<float16> odd{f16(0x0001), f16(0x7c01)}, moved(2);
  moved.gets(api::copy<float16>(ctx, odd, moved, 2),
             {f16(0x0001), f16(0x7c01)});
  moved.gets(api::constant<float16>(ctx, moved, 1, f16(0x7c01)), {f16(0x7c01)});
}

static void testCasts() {
  Array<int8_t> bytes{-128, 5};
  Longs longs(2), fitting{INT32_MIN, 7}, large{int64_t{INT32_MAX} + 1};
  Ints ints(2);
  longs.gets(api::cast<int8_t, int64_t>(ctx, bytes, longs, 2), {-128, 5});
  ints.gets(api::cast<int64_t, int>(ctx, fitting, ints, 2), {INT32_MIN, 7});
  faults(api::cast<int64_t, int>(ctx, large, ints, 1),
         "loses the value 2147483648");

  // Two ties, both sides of overflow, a subnormal, and a signalling NaN.
  Floats wide{2049, 2051, 65519, 65520, -0x1p-15f, f32(0x7f800001)};
  Array<float16> halves(6);
  halves.gets(api::cast<float, float16>(ctx, wide, halves, 6),
              {f16(0x6800), f16(0x6802), f16(0x7bff), f16(0x7c00), f16(0x8000),
               f16(0x7e00)});
  Array<float16> narrow{f16(0x3e00), f16(0x0400), f16(0x83ff), f16(0xfc00),
                        f16(0x7c01)};
  wide.gets(api::cast<float16, float>(ctx, narrow, wide, 5),
            {1.5, 0x1p-14f, -0.0f, -INFINITY, f32(0x7fc02000)});

  Floats ties{257, 259, f32(0x00010000), f32(0x7f800001)};
  Array<bfloat16> brains(4);
  brains.gets(api::cast<float, bfloat16>(ctx, ties, brains, 4),
              {bf16(0x4380), bf16(0x4382), bf16(0x0001), bf16(0x7fc0)});
  wide.gets(api::cast<bfloat16, float>(ctx, brains, wide, 2), {256, 260});
}

static void testArithmetic() {
  Longs x{1, 2, 3, 4, 5, 6, 7, 8}, z{10, -20, INT64_MAX}, y(6);
  y.gets(api::range<int64_t>(ctx, y, 5, -3, 3), {5, 2, -1});
  y.gets(api::broadcast_add<int64_t>(ctx, x, z, y, {2, 1}, {1, 3}),
         {11, -19, INT64_MIN, 12, -18, INT64_MIN + 1});
  y.gets(api::broadcast_mul<int64_t>(ctx, x + 1, z, y, {1}, {3}),
         {20, -40, -2});
  y.gets(api::reduce_sum<int64_t>(ctx, x, y, {2, 3}, {1}), {6, 15});
  y.gets(api::reduce_sum<int64_t>(ctx, x, y, {3, 2}, {0}), {9, 12});
  y.gets(api::reduce_sum<int64_t>(ctx, x, y, {2, 2, 2}, {0, 2}), {14, 22});
  Bools less(3);
  less.gets(api::broadcast_less_than<int64_t>(ctx, x, z, less, {1}, {3}),
            {true, false, true});

  // From the left, this would be 2^24; exactly, 2^24 + 3.
  Floats terms{0x1p24f, 1, 1, 1}, sum(1);
  sum.gets(api::reduce_sum<float>(ctx, terms, sum, {4}, {0}), {0x1p24f + 2});
}

static void testGathers() {
  Floats x{1, 2, 3, 4, 5, 6}, y(6);
  Ints index{2, 0, 2};
  Longs pairs{1, 2, 0, 1}, negative{-1};
  y.gets(api::gather<float, int>(ctx, x, index, y, {3, 2}, 3, 0),
         {5, 6, 1, 2, 5, 6});
  y.gets(api::paddle_gather<float, int>(ctx, x, index, y, {2, 3}, 2, 1),
         {3, 1, 6, 4});
  y.gets(api::index_select<float, int64_t>(ctx, x, pairs, y, {6}, 2, 0),
         {2, 3});
  y.gets(
      api::gather_nd<float, int64_t>(ctx, x, pairs, y, onHost({2, 3}), {2, 2}),
      {6, 2});
  y.gets(
      api::gather_nd<float, int>(ctx, x, index, y, onHost({3, 2}), {1, 2, 1}),
      {5, 6, 1, 2});

  faults(api::gather<float, int64_t>(ctx, x, negative, y, {5}, 1, 0),
         "index -1 is out of range for an extent of 5");
  y.holds({f32(0xffffffff), 6});
  faults(
      api::gather_nd<float, int64_t>(ctx, x, pairs, y, onHost({3, 2}), {1, 2}),
      "index 2 is out of range for an extent of 2");
}

static void testScatters() {
  Floats x{10, 20, 30, 40, 50, 60}, dy{1, 2, 3, 4, 5, 6}, y(6);
  Ints index{2, 0, 2};
  y.gets(api::gather_grad<float, int>(ctx, dy, index, y, {2, 3}, 3, 1),
         {2, 0, 4, 5, 0, 10});
  y.gets(api::index_add<float, int>(ctx, x, dy, y, index, {3, 2}, 3, 0, 2),
         {16, 28, 30, 40, 62, 76});
  auto scatter = [&](int *rows, int64_t count, const Shape &shape,
                     bool overwrite) {
    return api::scatter_nd<float, int>(ctx, nullptr, dy, x,
                                       {nullptr, count, rows}, onHost(shape),
                                       {count, 1}, overwrite);
  };
  x.gets(scatter(index, 3, {3, 2}, false), {13, 24, 30, 40, 56, 68});
  x.gets(scatter(index, 2, {3, 2}, true), {3, 4, 30, 40, 1, 2});

  // The first duplicate wins row 0, and the last wins row 1.
  Ints duplicates{0, 1, 1, 0};
  x.gets(scatter(duplicates, 4, {2}, true), {1, 3});

  // Only in reverse, and rounded at each step, are both ones lost.
  Array<float16> terms{float16(1), float16(1), float16(2048)}, sum(1);
  Ints zeros{0, 0, 0};
  sum.gets(api::gather_grad<float16, int>(ctx, terms, zeros, sum, {1}, 3, 0),
           {float16(2048)});

  faults(scatter(index, 1, {2}, false), "index 2 is out of range");
  faults(api::gather_grad<float, int>(ctx, dy, index, y, {2}, 1, 0),
         "index 2 is out of range");
  faults(api::index_add<float, int>(ctx, x, dy, y, index, {2}, 1, 0, 1),
         "index 2 is out of range");
}

static void testMasks() {
  Bools mask{false, true, true, false}, poison(4), moved(1);
  Longs x{1, 2, 3, 4}, y{5, 6, 7, 8}, z(4);
  z.gets(api::select<int64_t>(ctx, mask, x, y, z, {4}, {4}), {5, 2, 3, 8});
  z.gets(api::select_grad<int64_t>(ctx, mask, x, y, z, {4}, {4}), {1, 0, 0, 4});
  y.holds({0, 2, 3, 0});
  z.gets(api::select_grad<int64_t>(ctx, mask, x, z, nullptr, {4}, {4}),
         {0, 2, 3, 0});
  faults(api::select<int64_t>(ctx, poison, x, y, z, {4}, {4}), "a bool is 255");
  faults(api::select_grad<int64_t>(ctx, poison, x, y, z, {4}, {4}),
         "a bool is 255");
  succeeds(api::gather<bool, int64_t>(ctx, poison, x, moved, {4}, 1, 0));
  succeeds(xpu_wait());

  Longs workspace(ctx->ncluster() * 64);
  Shape shape = {2, 2};
  auto count = [&](const bool *bools, int64_t *scratch) {
    return api::nonzero_count<bool, int64_t>(ctx, bools, z, 4, scratch);
  };
  auto compute = [&](int64_t number) {
    return api::nonzero_compute<bool, int64_t, int64_t>(ctx, mask, z, shape,
                                                        number, workspace);
  };
  faults(compute(2), "nonzero_count has not run");
  faults(count(poison, workspace), "a bool is 255");
  invalid(count(mask, workspace + 1), "'workspace' runs past");
  invalid(count(mask, nullptr), "'workspace' is null");
  z.gets(count(mask, workspace), {2});
  z.gets(compute(2), {0, 1, 1, 0});
  faults(compute(1), "the count is 2, not 1");
  invalid(compute(0), "not positive");
  const bool changed[] = {true, false};
  succeeds(xpu_memcpy(mask, changed, 2, XPU_HOST_TO_DEVICE));
  faults(compute(2), "nonzero_count has not run");
}

static void testMemory() {
  int count = 0, device = -1;
  succeeds(xpu_device_count(&count));
  succeeds(xpu_current_device(&device));
  check(count == 1 && device == 0);
  succeeds(xpu_set_device(0));
  refused(xpu_set_device(1), "no device 1");
  check(std::strcmp(xpu_strerror(-XPUERR_NOMEM), "out of memory") == 0);

  Ints x{1, 2, 3}, y(3);
  int host[4] = {};
  check(reinterpret_cast<uintptr_t>(y + 0) % 64 == 0);
  y.holds({-1, -1, -1});
  succeeds(xpu_memcpy(y, x + 1, 8, XPU_DEVICE_TO_DEVICE));
  y.holds({2, 3, -1});
  refused(xpu_memcpy(x, x + 1, 8, XPU_DEVICE_TO_DEVICE), "overlaps");
  refused(xpu_memcpy(host, x, 16, XPU_DEVICE_TO_HOST), "'src' runs past");
  refused(xpu_memcpy(host, x, 4, XPU_HOST_TO_DEVICE), "not in device memory");
  refused(xpu_memcpy(y, x, 4, XPU_DEVICE_TO_HOST), "not in host memory");
  refused(xpu_memcpy(host, x, 0, XPU_DEVICE_TO_HOST), "zero");

  // No host maps an address with any of these bits.
  check(reinterpret_cast<uintptr_t>(x + 0) >> 48 != 0);

  void *stale, *memory;
  refused(xpu_malloc(&stale, 0), "zero");
  succeeds(xpu_malloc(&stale, 4));
  succeeds(xpu_free(stale));
  Ints later(1);
  refused(xpu_free(stale), "not a live result");
  refused(xpu_free(x + 1), "not a live result");
  invalid(api::copy<int>(ctx, static_cast<int *>(stale), y, 1),
          "'x' is not in a live allocation");

  Array<int8_t> big(3 * kGiB), next(3 * kGiB);
  check(reinterpret_cast<uintptr_t>(next + 0) % (4 * kGiB) <= kGiB);
  fails(xpu_malloc(&memory, 10 * kGiB), -XPUERR_NOMEM, "full");
  Array<int8_t> rest(9 * kGiB);
}

static void testQueues() {
  Ints x{1}, y{2};
  int host = 0;
  ctx->set_stream(&host);
  succeeds(api::copy<int>(ctx, x, y, 1));
  ctx->set_stream(nullptr);
  succeeds(xpu_wait());
  refused(xpu_memcpy(&host, y, 4, XPU_DEVICE_TO_HOST), "a queued copy");
  refused(xpu_memcpy(x, &host, 4, XPU_HOST_TO_DEVICE), "a queued copy");
  succeeds(xpu_wait(&host));
  y.holds({1});

  int code = api::copy<int>(ctx, Ints{3}, y, 1);
  faults(code, "'x' of copy was freed before the wait");
}

static void testGuards() {
  int64_t live = idxXpuModelCountLive();
  {
    api::ctx_guard guard(ctx);
    int *scratch = guard.alloc_l3_or_gm<int>(2);
    check(idxXpuModelCountLive() == live + 2);
    invalid(api::constant<int>(ctx, scratch, 3, 0), "runs past");
    refused(xpu_free(scratch), "not a live result");
    check(!guard.alloc_l3_or_gm<int>(0));
    check(!guard.alloc_l3_or_gm<int>(SIZE_MAX / 4 + 2));
    succeeds(api::constant<int>(ctx, scratch, 2, 0));
  }
  faults(0, "freed before the wait");
  {
    // L3 is apart from main memory, and small.
    Array<int8_t> everything(16 * kGiB);
    api::ctx_guard guard(ctx);
    check(guard.alloc_l3_or_gm<int8_t>(64 << 10) != nullptr);
    check(!guard.alloc_l3_or_gm<int8_t>(1));
  }

  std::optional<api::ctx_guard> older(ctx), younger(ctx);
  check(!older->alloc_l3_or_gm<int>(1));
  check(younger->alloc_l3_or_gm<int>(1 << 20) != nullptr);
  older.reset();
  faults(0, "died before a younger one");
  api::destroy_context(ctx);
  faults(0, "destroyed before its guard");
  younger.reset();
  check(idxXpuModelCountLive() == live);
}

static void testOperands() {
  Ints x(4), y(4);
  int host[4] = {};
  invalid(api::copy<int>(nullptr, x, y, 1), "context is not live");
  invalid(api::copy<int>(ctx, x, y, 0), "a length of 0");
  invalid(api::copy<int>(ctx, x, y, -1), "a length of -1");
  invalid(api::copy<int>(ctx, nullptr, y, 1), "'x' is null");
  invalid(api::copy<int>(ctx, x, host, 1), "'y' is not in device memory");
  invalid(api::copy<int>(ctx, x, y + 1, 4), "'y' runs past");
  invalid(api::copy<int>(ctx, x, x + 1, 2), "'y' overlaps 'x'");
  x.gets(api::copy<int>(ctx, x, x + 2, 2), {-1});
  invalid(api::constant<int64_t>(ctx, reinterpret_cast<int64_t *>(x + 1), 1, 0),
          "misaligned");
  invalid(api::transpose<int>(ctx, x, y, {kGiB * kGiB, kGiB}, {0, 1}),
          "runs past");
}

static void testArchitectures() {
  Array<int8_t> huge(5 * kGiB);
  Floats x(1), y(1);
  Ints index(1);
  check(ctx->dev().type() == api::kXPU3);
  fails(api::range<float>(ctx, x, 0, 1, 1), api::NOT_IMPLEMENT,
        "kl3 has no range of f32");
  fails(api::cast<float, int>(ctx, x, index, 1), api::NOT_IMPLEMENT,
        "no cast from f32 to i32");
  fails(api::gather<float, int8_t>(ctx, x, huge, y, {1}, 1, 0),
        api::NOT_IMPLEMENT, "an index cannot be i8");

  setArch(ctx, Arch::KL2);
  check(ctx->dev().type() == api::kXPU2);
  fails(api::index_add<float, int>(ctx, x, x, y, index, {1}, 1, 0, 1),
        api::NOT_IMPLEMENT, "kl2 has no index_add");
  invalid(api::constant<int8_t>(ctx, huge, 2 * kGiB, 0), "too many elements");
  invalid(api::constant<int8_t>(ctx, huge + (4 * kGiB - 1), 2, 0),
          "crosses a 4 GiB boundary");
  setArch(ctx, Arch::KL3);
}

static void testShapes() {
  Longs x(8), y(8);
  Bools mask(8);
  invalid(api::transpose<int64_t>(ctx, x, y, {}, {}), "has rank 0");
  invalid(api::transpose<int64_t>(ctx, x, y, {0}, {0}), "an extent of 0");
  invalid(api::transpose<int64_t>(ctx, x, y, {2, 2}, {0, 0}), "permutation");
  invalid(api::reduce_sum<int64_t>(ctx, x, y, Shape(7, 1), {0}), "rank 7");
  invalid(api::reduce_sum<int64_t>(ctx, x, y, {2}, {}), "'rdims' is empty");
  invalid(api::reduce_sum<int64_t>(ctx, x, y, {2}, {-1}), "axis -1");
  invalid(api::reduce_sum<int64_t>(ctx, x, y, {2}, {0, 0}), "repeats");
  invalid(api::broadcast<int64_t>(ctx, x, y, {2}, {2, 2}), "differ in rank");
  invalid(api::broadcast<int64_t>(ctx, x, y, {2}, {4}), "do not broadcast");
  invalid(api::broadcast_add<int64_t>(ctx, x, x, y, {1}, {1, 1}), "in rank");
  invalid(api::broadcast_mul<int64_t>(ctx, x, x, y, {2}, {3}), "broadcast");
  invalid(api::broadcast_add<int64_t>(ctx, x, y, y, {2}, {2}), "overlaps");
  invalid(api::concat<int64_t>(ctx, {}, y, {}, 0), "empty");
  invalid(api::concat<int64_t>(ctx, {x, x}, y, {{1}}, 0), "differ in length");
  invalid(api::concat<int64_t>(ctx, {x}, y, {{1}}, 1), "axis 1");
  invalid(api::concat<int64_t>(ctx, {x, x}, y, {{1, 1}, {2, 1}}, 1),
          "off the axis");
  invalid(api::select<int64_t>(ctx, mask, x, x, y, {1}, {2}), "differ");
  invalid(api::select_grad<int64_t>(ctx, mask, x, y, nullptr, {1}, {2}),
          "differ");
  invalid(api::select_grad<int64_t>(ctx, mask, x, nullptr, nullptr, {1}, {1}),
          "both null");

  Ints dy(4), dx(4);
  auto slice = [&](const Shape &starts, int64_t end, int64_t stride) {
    return api::strided_slice_grad<int>(ctx, dy, dx, {4}, starts, {end},
                                        {stride});
  };
  invalid(slice({0, 0}, 4, 1), "differ in rank");
  invalid(slice({-1}, 4, 1), "a start");
  invalid(slice({4}, 0, -1), "a start");
  invalid(slice({0}, 5, 1), "an end");
  invalid(slice({3}, -2, -1), "an end");
  invalid(slice({0}, 4, 0), "a stride is zero");
  invalid(slice({2}, 2, 1), "empty");
  invalid(slice({0}, -1, 1), "empty");
}

static void testIndexArguments() {
  Floats x(8), y(8);
  Longs index(8);
  Ints narrow(8);
  invalid(api::gather<float, int>(ctx, x, narrow, y, {2}, 1, -1), "axis -1");
  invalid(api::gather<float, int>(ctx, x, narrow, y, {2}, 0, 0), "length of 0");
  invalid(api::gather<float, int>(ctx, x, narrow, y, {2}, 32769, 0),
          "too many indices");
  invalid(api::gather_grad<float, int64_t>(ctx, x, index, y, {2}, 1, 0),
          "must be of int");
  invalid(api::gather_grad<float, int>(ctx, x, narrow, y, {2}, 1, 0, true),
          "'overwrite'");

  Shape shape = {2};
  auto gather = [&](api::VectorParam<int64_t> xshape, const Shape &indexShape) {
    return api::gather_nd<float, int64_t>(ctx, x, index, y, xshape, indexShape);
  };
  invalid(gather(onHost(shape), {1}), "'index_shape' has rank 1");
  invalid(gather(onHost(shape), {1, 0}), "an extent of 0");
  invalid(gather(onHost(shape), {1, 2}), "outnumber");
  invalid(gather(onHost(Shape(6, 1)), {1, 1}), "'xshape' has rank 6");
  invalid(gather({shape.data(), 1, index}, {1, 1}), "must set 'cpu'");
  invalid(gather({nullptr, 1, nullptr}, {1, 1}), "must set 'cpu'");
  invalid(gather({index, 1, nullptr}, {1, 1}), "not in host memory");

  auto scatter = [&](const float *initial, api::VectorParam<int64_t> rows) {
    return api::scatter_nd<float, int64_t>(ctx, initial, x, y, rows,
                                           onHost(shape), {2, 1}, false);
  };
  invalid(scatter(y, {nullptr, 2, index}), "'x' must be null");
  invalid(scatter(nullptr, {shape.data(), 2, index}), "must set 'xpu'");
  invalid(scatter(nullptr, {nullptr, 1, index}), "the length of 'index'");
}

static void testHooks() {
  auto failed = [](const char *name) {
    return std::strcmp(idxXpuModelGetFailedCall(), name) == 0;
  };
  Ints x{1};
  api::ctx_guard guard(ctx);
  idxXpuModelStartTrace();
  idxXpuModelFailCall(1);
  succeeds(api::constant<int>(ctx, x, 1, 2));
  check(failed(""));
  fails(xpu_wait(), -XPUERR_KEXCEPTION, "injected");
  succeeds(xpu_wait());
  check(failed("xpu_wait"));
  check(std::strcmp(idxXpuModelTakeTrace(), "constant xpu_wait xpu_wait") == 0);
  x.holds({1});
  check(*idxXpuModelTakeTrace() == 0);

  void *memory;
  int64_t live = idxXpuModelCountLive();
  idxXpuModelFailCall(0);
  fails(api::constant<int>(ctx, x, 1, 2), api::RUNTIME_ERROR, "injected");
  idxXpuModelFailCall(0);
  check(!api::create_context() && failed("create_context"));
  idxXpuModelFailCall(0);
  check(!guard.alloc_l3_or_gm<int>(1) && failed("alloc_l3_or_gm"));
  idxXpuModelFailCall(0);
  fails(xpu_malloc(&memory, 1), -XPUERR_NOMEM, "injected");
  idxXpuModelFailCall(1);
  succeeds(xpu_malloc(&memory, 1));
  refused(xpu_free(memory), "injected");
  check(idxXpuModelCountLive() == live);
  idxXpuModelFailCall(0);
  idxXpuModelFailCall(-1);
  succeeds(xpu_wait());
}

static void testThreads() {
  auto work = [](int device) {
    api::Context *own = api::create_context();
    own->set_stream(own);
    for (int i = 0; i < 1000; ++i) {
      Ints x(1);
      succeeds(api::constant<int>(own, x, 1, i));
      int code = xpu_set_device(device);
      succeeds(xpu_wait(own));
      refused(code, std::to_string(device).c_str());
      x.holds({i});
    }
    api::destroy_context(own);
  };
  std::thread other(work, 1);
  work(2);
  other.join();
}

int main() {
  ctx = api::create_context();
  for (auto test : {testMoves, testCasts, testArithmetic, testGathers,
                    testScatters, testMasks, testMemory, testQueues, testGuards,
                    testOperands, testArchitectures, testShapes,
                    testIndexArguments, testHooks, testThreads})
    test();
  api::destroy_context(ctx);
  check(idxXpuModelCountLive() == 0);
}
