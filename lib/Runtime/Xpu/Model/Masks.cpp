//===- Masks.cpp - Operators that read bools ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Call.h"
#include "Runtime/Xpu/Model/Elements.h"
#include "Runtime/Xpu/Model/Shapes.h"

#include <string_view>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

static Complaint checkBools(const char *bools, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    if (auto byte = load<uint8_t>(bools, i); byte > 1)
      return "a bool is " + std::to_string(byte) + ", neither 0 nor 1";
  return {};
}

/// A null side stands for zeros.
static void choose(const char *mask, const char *onTrue, const char *onFalse,
                   char *to, int64_t count, Scalar type) {
  constexpr char kZero[8] = {};
  int64_t size = getSize(type);
  for (int64_t i = 0; i < count; ++i) {
    const char *side = mask[i] ? onTrue : onFalse;
    copyBytes(to + i * size, side ? side + i * size : kZero, size);
  }
}

int model::select(api::Context *context, Scalar type, const void *condition,
                  const void *x, const void *y, void *z,
                  const Shape &conditionShape, const Shape &xshape) {
  Call call("select", context, Operator::Select, type);
  int64_t count = call.checkShape("xshape", xshape);
  call.require(conditionShape == xshape, "the shapes differ");
  const char *mask = call.input("condition", condition, count, Scalar::Bool);
  const char *onTrue = call.input("x", x, count, type);
  const char *onFalse = call.input("y", y, count, type);
  char *to = call.output("z", z, count, type);
  return call.enqueue([=] {
    Complaint complaint = checkBools(mask, count);
    if (complaint.empty())
      choose(mask, onTrue, onFalse, to, count, type);
    return complaint;
  });
}

int model::selectGrad(api::Context *context, Scalar type, const void *condition,
                      const void *grad, void *dx, void *dy,
                      const Shape &conditionShape, const Shape &outputShape) {
  Call call("select_grad", context, Operator::SelectGrad, type);
  int64_t count = call.checkShape("output_dims", outputShape);
  call.require(conditionShape == outputShape, "the shapes differ");
  call.require(dx || dy, "'dx' and 'dy' are both null");
  const char *mask = call.input("condition", condition, count, Scalar::Bool);
  const char *from = call.input("grad", grad, count, type);
  char *onTrue = dx ? call.output("dx", dx, count, type) : nullptr;
  char *onFalse = dy ? call.output("dy", dy, count, type) : nullptr;
  return call.enqueue([=] {
    if (Complaint complaint = checkBools(mask, count); !complaint.empty())
      return complaint;
    if (onTrue)
      choose(mask, from, nullptr, onTrue, count, type);
    if (onFalse)
      choose(mask, nullptr, from, onFalse, count, type);
    return Complaint();
  });
}

namespace {
/// What `nonzero_count` leaves in the workspace for `nonzero_compute`.
struct Receipt {
  static Receipt get(const void *x, const char *mask, int64_t len) {
    int64_t count = 0;
    for (int64_t i = 0; i < len; ++i)
      count += mask[i];
    return {x, len, std::hash<std::string_view>()(std::string_view(mask, len)),
            count};
  }

  const void *x;
  int64_t len;
  size_t hash;
  int64_t count;
};
} // namespace

static int64_t getWorkspaceLength(const Call &call, api::Context *context) {
  return call.hasFailed() ? 0 : context->ncluster() * 64;
}

int model::nonzeroCount(api::Context *context, Scalar type, const void *x,
                        int64_t *y, int64_t len, int64_t *workspace) {
  Call call("nonzero_count", context, Operator::Nonzero, type);
  const char *mask = call.input("x", x, len, type);
  char *to = call.output("y", y, 1, Scalar::I64);
  char *scratch = call.output("workspace", workspace,
                              getWorkspaceLength(call, context), Scalar::I64);
  return call.enqueue([=] {
    if (Complaint complaint = checkBools(mask, len); !complaint.empty())
      return complaint;
    Receipt receipt = Receipt::get(x, mask, len);
    store(scratch, 0, receipt);
    store(to, 0, receipt.count);
    return Complaint();
  });
}

int model::nonzeroCompute(api::Context *context, Scalar type, const void *x,
                          int64_t *y, const Shape &xshape, int64_t count,
                          int64_t *workspace) {
  Call call("nonzero_compute", context, Operator::Nonzero, type);
  int64_t len = call.checkShape("xshape", xshape);
  int64_t rank = xshape.size();
  call.require(count > 0, "the count is not positive");
  const char *mask = call.input("x", x, len, type);
  char *to = call.output("y", y, multiplyCounts(count, rank), Scalar::I64);
  const char *scratch = call.inOut(
      "workspace", workspace, getWorkspaceLength(call, context), Scalar::I64);
  return call.enqueue([=]() -> Complaint {
    Receipt found = load<Receipt>(scratch, 0);
    Receipt wanted = Receipt::get(x, mask, len);
    if (found.x != x || found.len != len || found.hash != wanted.hash)
      return "nonzero_count has not run on 'x' with this workspace";
    if (count != wanted.count)
      return "the count is " + std::to_string(wanted.count) + ", not " +
             std::to_string(count);
    int64_t row = 0;
    for (int64_t i = 0; i < len; ++i) {
      if (!mask[i])
        continue;
      for (int64_t axis = rank - 1, rest = i; axis >= 0; rest /= xshape[axis--])
        store(to, row * rank + axis, rest % xshape[axis]);
      ++row;
    }
    return {};
  });
}
