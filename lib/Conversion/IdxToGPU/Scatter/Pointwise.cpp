//===- Pointwise.cpp - Kernels that take each update by itself ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Pointwise.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Plan kernels::planPointwise(StringRef strategy,
                            const ScatterDescription &scatter,
                            const PlannerOptions &options) {
  Plan plan = startPlan(strategy, scatter, scatter.vectorRules, options);
  plan.batchSize = kBatchSize;
  return plan;
}

void kernels::emitPointwise(const ScatterJob &job,
                            function_ref<void(Kernel &, Int, Value)> write) {
  const ScatterDescription &scatter = job.scatter;
  Int size = product(scatter.space.getExtents());
  job.launch(job.plan.strategy, size, [&](Kernel &kernel) {
    kernel.forEachBatch(scatter.space, [&](ArrayRef<Point> points) {
      SmallVector<Value> data = scatter.source->read(kernel, points);
      SmallVector<Target> targets = scatter.dest.resolve(kernel, points);
      for (size_t slot : llvm::seq(points.size())) {
        emitIf(points[slot].isActive & (scatter.copy != nullptr), [&] {
          kernel.store(*scatter.copy, scatter.copy->getOffset(points[slot]),
                       data[slot]);
        });
        emitIf(points[slot].isActive & targets[slot].isValid,
               [&] { write(kernel, targets[slot].offset, data[slot]); });
      }
    });
  });
}
