//===- StablehloToIdx.cpp - Converts StableHLO to idx ops -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "idx/Conversion/Passes.h"
#include "idx/Conversion/Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTSTABLEHLOTOIDXPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

void idx::populateStablehloToIdxPatterns(RewritePatternSet &patterns) {
  addPattern(patterns, "stablehlo.gather", hlo::convertGather);
  addPattern(patterns, "stablehlo.pad", hlo::raisePad);
  addPattern(patterns, "stablehlo.scatter", hlo::convertScatter);
  addPattern(patterns, "stablehlo.select", hlo::raiseSelects);
}

/// Leaves out the bodies that a pattern reads as a part of their op.
static SmallVector<Operation *> findStablehloOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef name = getStablehloName(op);
    if (!name.empty() && name != "return")
      ops.push_back(op);
    return name == "reduce" || name == "scatter" ? WalkResult::skip()
                                                 : WalkResult::advance();
  });
  return ops;
}

/// Returns the functions that stand for a select.
static SetVector<Operation *> findSelectFunctions(ModuleOp module) {
  SetVector<Operation *> functions;
  module.walk([&](func::CallOp call) {
    if (isSelectCall(call))
      functions.insert(
          SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()));
  });
  return functions;
}

namespace {
struct ConvertStablehloToIdxPass
    : idx::impl::ConvertStablehloToIdxPassBase<ConvertStablehloToIdxPass> {
  using Base::Base;

  void leave(Operation *op, StringRef reason) {
    reportLeft(op, reason, /*isError=*/allOps);
    if (allOps)
      signalPassFailure();
  }

  /// Returns whether no gather or scatter is left.
  bool convertIndexing(ArrayRef<Operation *> ops) {
    SetVector<Operation *> selects = findSelectFunctions(getOperation());
    RewritePatternSet patterns(&getContext());
    populateStablehloToIdxPatterns(patterns);
    bool isComplete = true;
    applyOnce(ops, std::move(patterns), [&](Operation *op, StringRef reason) {
      StringRef name = getStablehloName(op);
      if (name == "dynamic_gather")
        reason = "its windows must be static";
      else if (name != "gather" && name != "scatter")
        return;
      leave(op, reason);
      isComplete = false;
    });
    for (Operation *function : selects)
      if (cast<func::FuncOp>(function).isPrivate() &&
          SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
        function->erase();
    return isComplete;
  }

  void lowerOtherOps() {
    RewritePatternSet patterns(&getContext());
    hlo::populateComputationPatterns(patterns);
    hlo::populateMovementPatterns(patterns);
    applyOnce(findStablehloOps(getOperation()), std::move(patterns),
              [&](Operation *op, StringRef reason) {
                leave(op, reason.empty() ? "idx has no lowering for it, or for "
                                           "its types or attributes"
                                         : reason);
              });
  }

  void runOnOperation() override {
    SmallVector<Operation *> ops = findStablehloOps(getOperation());
    if (!ops.empty() && convertIndexing(ops) && allOps)
      lowerOtherOps();
  }
};
} // namespace
