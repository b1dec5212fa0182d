//===- SharedResults.cpp - Results that have a buffer to themselves -------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/SharedResults.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::bufferization;

/// Returns the tensors of which `operand` may be a view. The analysis itself
/// parts what an op has written from what it was given.
static SetVector<Value> findSources(OpOperand &operand,
                                    const AnalysisState &state) {
  return state.findValueInReverseUseDefChain(&operand, [](Value value) {
    return isa_and_present<CallOpInterface, DestinationStyleOpInterface,
                           LoopLikeOpInterface>(value.getDefiningOp());
  });
}

static void copySharedOperands(Operation *terminator,
                               const AnalysisState &state) {
  ImplicitLocOpBuilder b(terminator->getLoc(), terminator);
  DenseSet<Value> seen;
  auto isShared = [&](Value source) {
    // Deallocation copies what a function returns but does not own.
    bool outlivesLoop =
        !isa<func::ReturnOp>(terminator) &&
        (source.getDefiningOp<arith::ConstantOp>() ||
         !terminator->getParentRegion()->isAncestor(source.getParentRegion()));
    return outlivesLoop || seen.contains(source);
  };
  for (OpOperand &operand : terminator->getOpOperands()) {
    auto type = dyn_cast<RankedTensorType>(operand.get().getType());
    if (!type)
      continue;
    SetVector<Value> sources = findSources(operand, state);
    if (llvm::any_of(sources, isShared))
      operand.set(AllocTensorOp::create(b, type, ValueRange(), operand.get()));
    else
      seen.insert_range(sources);
  }
}

void idx::copySharedResults(func::FuncOp function, bool isCalled) {
  BufferizationOptions options;
  AnalysisState state(options);
  function.walk([&](Block *block) {
    Operation *parent = block->getParentOp();
    if (parent == function ? isCalled : isa<LoopLikeOpInterface>(parent))
      copySharedOperands(block->getTerminator(), state);
  });
}
