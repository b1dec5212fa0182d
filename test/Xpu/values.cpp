//===- values.cpp - What the operators compute ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include <cmath>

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
  Bools mask{false, true, true, false}, poison(4);
  Longs x{1, 2, 3, 4}, y{5, 6, 7, 8}, z(4);
  z.gets(api::select<int64_t>(ctx, mask, x, y, z, {4}, {4}), {5, 2, 3, 8});
  z.gets(api::select_grad<int64_t>(ctx, mask, x, y, z, {4}, {4}), {1, 0, 0, 4});
  y.holds({0, 2, 3, 0});
  z.gets(api::select_grad<int64_t>(ctx, mask, x, z, nullptr, {4}, {4}),
         {0, 2, 3, 0});
  faults(api::select<int64_t>(ctx, poison, x, y, z, {4}, {4}), "a bool is 255");
  faults(api::select_grad<int64_t>(ctx, poison, x, y, z, {4}, {4}),
         "a bool is 255");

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

void testValues() {
  testMoves();
  testCasts();
  testArithmetic();
  testGathers();
  testScatters();
  testMasks();
}
