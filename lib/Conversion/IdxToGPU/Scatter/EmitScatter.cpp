//===- EmitScatter.cpp - From a scatter to kernels ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/EmitScatter.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Scatter/Order.h"
#include "Conversion/IdxToGPU/Scatter/Promises.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
struct Candidate {
  const ScatterStrategy *strategy;
  Bool applies;
  Bool goesByRows;
};
} // namespace

/// Returns the strategies that the run time may call for. The first that
/// applies is taken, and the last always does.
static SmallVector<Candidate> findCandidates(const ScatterDescription &scatter,
                                             const PlannerOptions &options) {
  SmallVector<Candidate> candidates;
  auto offer = [&](const ScatterStrategy *strategy, Bool isWanted) {
    candidates.push_back({strategy, isWanted & strategy->canRun(scatter),
                          strategy->goesByRows(scatter)});
  };
  auto suits = [&](const ScatterStrategy *strategy) {
    return strategy
        ->findLack(scatter.combiner, scatter.getScalarType(), scatter.isRelaxed)
        .empty();
  };
  const ScatterStrategy *forced = findScatterStrategy(options.scatterStrategy);
  bool hasChoice = !scatter.hasEqualUpdates &&
                   !isa<ScatterOp>(scatter.addressing.op) &&
                   !scatter.combiner.mixesParts();
  if (forced && suits(forced) && hasChoice) {
    offer(forced, true);
    offer(getScatterStrategies().back(), true);
    return candidates;
  }
  for (const ScatterStrategy *strategy :
       llvm::make_filter_range(getScatterStrategies(), suits)) {
    offer(strategy, strategy->isCheapest(scatter, options.device));
    if (candidates.back().applies.is(true))
      break;
  }
  return candidates;
}

static void emitCandidate(Lowering &lowering, StringRef subject,
                          const ScatterDescription &scatter,
                          const Candidate &candidate) {
  const ScatterStrategy &strategy = *candidate.strategy;
  Plan plan = strategy.makePlan(scatter, lowering.options);
  bool onlyChecksOrder = scatter.order && !strategy.usesOrder();
  if (onlyChecksOrder && plan.scratchBytes)
    plan.scratchBytes =
        (*plan.scratchBytes + Order::countScratchBytes(scatter, plan,
                                                       /*goesByRows=*/false,
                                                       Order::Needs()))
            .getConstant();
  lowering.show(subject, scatter, plan);
  forEachIndexWidth(plan, [&](unsigned indexBits) {
    if (onlyChecksOrder)
      Order::check({lowering, scatter, plan, indexBits, /*goesByRows=*/false});
    strategy.emit({lowering, scatter, plan, indexBits, candidate.goesByRows});
  });
}

static void emitFirstThatApplies(Lowering &lowering, StringRef subject,
                                 const ScatterDescription &scatter,
                                 ArrayRef<Candidate> candidates) {
  emitIf(
      candidates.front().applies,
      [&] { emitCandidate(lowering, subject, scatter, candidates.front()); },
      [&] {
        emitFirstThatApplies(lowering, subject, scatter,
                             candidates.drop_front());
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
      return candidate.strategy->usesOrder() && scatter.hasSortedRows &&
             !scatter.order;
    });
    emitIf(!isChecked, [&] { emitSortedCheck(lowering, scatter); });
  }
  if (scatter.hasUniqueRows && lowering.options.checksUnique)
    emitUniqueCheck(lowering, scatter);
}

void kernels::emitScatter(Lowering &lowering, StringRef subject,
                          const ScatterDescription &scatter) {
  SmallVector<Candidate> candidates = findCandidates(scatter, lowering.options);
  Bool hasWork = (scatter.numPositions != 0) & (scatter.numRows != 0) &
                 (scatter.numColumns != 0);

  if (scatter.startsAsZeros) {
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
