//===- Cached.cpp - Scalar atomics, for narrow rows -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/HotCache.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
class CachedStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "cached"; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    return findLackForAtomics(combiner, scalarType, isRelaxed);
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    if (scatter.order || scatter.scalarBytes < 4)
      return false;
    return ule(scatter.numColumns, 8) |
           (ule(scatter.numColumns, 32) &
            getAtomicStrategy().isCheapest(scatter, device));
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    return planCachedKernel(getName(), scatter, scatter.getScalarType(),
                            options);
  }

  void emit(const ScatterJob &job) const override {
    const ScatterDescription &scatter = job.scatter;
    Int size = product(scatter.space.getExtents());
    job.launch("cached", size, [&](Kernel &kernel) {
      updateThroughCache(
          kernel, scatter.combiner, scatter.destArray.buffer,
          [&](ArrayRef<Item> batch) {
            SmallVector<Point> points = kernel.getPoints(scatter.space, batch);
            SmallVector<Value> data = scatter.source->read(kernel, points);
            SmallVector<ScalarUpdate> updates;
            for (auto [point, value, target] : llvm::zip_equal(
                     points, data, scatter.dest.resolve(kernel, points)))
              updates.push_back(
                  {target.offset, value, point.isActive & target.isValid});
            return updates;
          });
    });
  }
};
} // namespace

const ScatterStrategy &kernels::getCachedStrategy() {
  static const CachedStrategy strategy;
  return strategy;
}
