//===- Direct.cpp - Plain writes, for updates that cannot conflict --------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Pointwise.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
class DirectStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "direct"; }
  bool isForcible() const override { return false; }

  Bool canRun(const ScatterDescription &scatter) const override {
    return scatter.hasUniqueRows || scatter.hasEqualUpdates;
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    return planPointwise(getName(), scatter, options);
  }

  void emit(const ScatterJob &job) const override {
    emitPointwise(job, [&](Kernel &kernel, Int offset, Value data) {
      job.scatter.apply(kernel, offset, /*count=*/1, [&] { return data; });
    });
  }
};
} // namespace

const ScatterStrategy &kernels::getDirectStrategy() {
  static const DirectStrategy strategy;
  return strategy;
}
