//===- Atomic.cpp - An atomic for each vector of updates ------------------===//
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

static Bool sortingBeatsAtomics(const ScatterDescription &scatter) {
  // Atomics on one address take turns.
  Bool isContended = ule(scatter.numRows * 8192, scatter.numPositions);
  Bool writesLess =
      ule(scatter.numRows * 2, scatter.numPositions) | scatter.startsAsZeros;
  return isContended |
         (isLarge(scatter) & writesLess & ult(128, getRowBytes(scatter)));
}

namespace {
class AtomicStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "atomic"; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    return findLackForAtomics(combiner, scalarType, isRelaxed);
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return hasFastAtomics(scatter, device) & !scatter.order &
           !sortingBeatsAtomics(scatter);
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    return planPointwise(getName(), scatter, options);
  }

  void emit(const ScatterJob &job) const override {
    const ScatterDescription &scatter = job.scatter;
    emitPointwise(job, [&](Kernel &kernel, Int offset, Value data) {
      kernel.combineAtomically(scatter.combiner, scatter.dest.getTable(),
                               offset, data);
    });
  }
};
} // namespace

const ScatterStrategy &kernels::getAtomicStrategy() {
  static const AtomicStrategy strategy;
  return strategy;
}
