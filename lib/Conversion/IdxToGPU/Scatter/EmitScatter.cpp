//===- EmitScatter.cpp - Dispatch, and the pointwise strategies -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/EmitScatter.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Scatter/Order.h"
#include "Conversion/IdxToGPU/Scatter/Promises.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// `Direct`, for updates that cannot conflict, and `Atomic`:
///
///   for each batch of points:
///     dest[indices[points]] += source(points)
static void emitPointwise(const ScatterJob &job) {
  const ScatterDescription &scatter = job.scatter;
  bool isAtomic = job.plan.strategy == Strategy::Atomic;
  Int size = product(scatter.space.getExtents());
  job.launch(getName(job.plan.strategy), size, [&](Kernel &kernel) {
    kernel.forEachBatch(scatter.space, [&](ArrayRef<Point> points) {
      SmallVector<Value> data = scatter.source->read(kernel, points);
      SmallVector<Target> targets = scatter.dest.resolve(kernel, points);
      for (size_t slot : llvm::seq(points.size())) {
        emitIf(points[slot].isActive & (scatter.copy != nullptr), [&] {
          kernel.store(*scatter.copy,
                       scatter.copy->getOffset(points[slot].coordinates),
                       data[slot]);
        });
        Int offset = targets[slot].offset;
        emitIf(points[slot].isActive & targets[slot].isValid, [&] {
          if (isAtomic)
            kernel.atomicAdd(scatter.dest.getTable(), offset, data[slot]);
          else
            scatter.apply(kernel, offset, [&] { return data[slot]; });
        });
      }
    });
  });
}

static void emitJob(const ScatterJob &job) {
  if (job.scatter.order && !needsOrder(job.plan.strategy)) {
    // Making an `Order` checks the prepared one; no runs are needed.
    ScatterJob onlyCheck = job;
    onlyCheck.goesByRows = false;
    Order order(onlyCheck, Order::Use::Updates);
  }
  switch (job.plan.strategy) {
  case Strategy::Cached:
    return emitCached(job);
  case Strategy::Scan:
    return emitScan(job);
  case Strategy::Binned:
    return emitBinned(job);
  case Strategy::Staged:
    return emitStaged(job);
  case Strategy::Sorted:
    return emitSorted(job);
  default:
    return emitPointwise(job);
  }
}

static void emitFirstThatApplies(Lowering &lowering, StringRef subject,
                                 const ScatterDescription &scatter,
                                 ArrayRef<Candidate> candidates) {
  const Candidate &candidate = candidates.front();
  auto emit = [&] {
    Plan plan = lowering.show(subject, scatter,
                              makePlan(scatter, candidate, lowering.options));
    forEachIndexWidth(plan, scatter, [&](unsigned indexBits) {
      emitJob({lowering, scatter, plan, indexBits, candidate.goesByRows});
    });
  };
  emitIf(candidate.applies, emit, [&] {
    emitFirstThatApplies(lowering, subject, scatter, candidates.drop_front());
  });
}

/// Returns what `test` gives for the first of `candidates` that applies.
static Bool testChosen(ArrayRef<Candidate> candidates,
                       function_ref<Bool(const Candidate &)> test) {
  Bool result = false;
  for (const Candidate &candidate : llvm::reverse(candidates))
    result =
        (candidate.applies & test(candidate)) | (result & !candidate.applies);
  return result;
}

/// Checks the promises that the chosen strategy did not.
static void checkUnusedPromises(Lowering &lowering,
                                const ScatterDescription &scatter,
                                ArrayRef<Candidate> candidates) {
  IndexedOpInterface op = scatter.addressing.op;
  // It stores only zeros, so none can change its result.
  if (isa<IndexPutGradOp>(op))
    return;
  if (op.getSorted()) {
    Bool isChecked = testChosen(candidates, [&](const Candidate &candidate) {
      return needsOrder(candidate.strategy) && scatter.hasSortedRows &&
             !scatter.order;
    });
    emitIf(!isChecked, [&] { emitSortedCheck(lowering, scatter); });
  }
  if (scatter.hasUniqueRows && lowering.options.checksUnique)
    emitUniqueCheck(lowering, scatter);
}

void kernels::emitScatter(Lowering &lowering, StringRef subject,
                          const ScatterDescription &scatter) {
  SmallVector<Candidate> candidates =
      chooseStrategies(scatter, lowering.options);
  Bool hasWork = (scatter.numPositions != 0) & (scatter.numRows != 0) &
                 (scatter.numColumns != 0);

  if (scatter.update == ScatterDescription::Update::AddToZeros) {
    Bool writesAll =
        testChosen(candidates, std::mem_fn(&Candidate::goesByRows));
    emitIf(!(hasWork & writesAll), [&] {
      emitMap(lowering, "zeros", scatter.destArray, [&](Space &space) {
        return readZeros(lowering.b, space, scatter.getScalarType());
      });
    });
  }
  emitIf(hasWork, [&] {
    emitFirstThatApplies(lowering, subject, scatter, candidates);
    checkUnusedPromises(lowering, scatter, candidates);
  });
}
