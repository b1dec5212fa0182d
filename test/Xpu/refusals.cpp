//===- refusals.cpp - The arguments that the operators refuse -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

using idxrt::xpu::Arch;
using idxrt::xpu::model::setArch;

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
  invalid(api::gather<float, int>(ctx, x, narrow, y, {1, 2}, 32769, 1),
          "too many indices");
  invalid(api::gather_grad<float, int>(ctx, x, narrow, y, {1, 2}, 32769, 1),
          "too many indices");
  Bools flags(2), taken(1);
  fails(api::gather<bool, int>(ctx, flags, narrow, taken, {2}, 1, 0),
        api::NOT_IMPLEMENT, "kl3 has no gather of bool");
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

void testRefusals() {
  testOperands();
  testArchitectures();
  testShapes();
  testIndexArguments();
}
