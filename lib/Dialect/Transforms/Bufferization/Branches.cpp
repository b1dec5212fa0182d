//===- Branches.cpp - Control flow that bufferization can follow ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Bufferization/Branches.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace {
struct TensorLifting final : ControlFlowToSCFTransformation {
  /// `ub.poison` has no buffer.
  Value getUndefValue(Location loc, OpBuilder &builder, Type type) override {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return ControlFlowToSCFTransformation::getUndefValue(loc, builder, type);
    SmallVector<Value> sizes(tensor.getNumDynamicDims(),
                             arith::ConstantIndexOp::create(builder, loc, 0));
    return tensor::EmptyOp::create(builder, loc, tensor, sizes);
  }
};
} // namespace

/// The analysis does not see that a switch hands on what its cases yield.
static void expandToIfs(scf::IndexSwitchOp op) {
  if (llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  if (op.getNumCases() == 0) {
    auto body = scf::ExecuteRegionOp::create(b, op.getResultTypes());
    body.getRegion().takeBody(op.getDefaultRegion());
    op.replaceAllUsesWith(body);
    return op.erase();
  }
  scf::IfOp previous;
  for (auto [number, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    if (previous)
      b.createBlock(&previous.getElseRegion());
    Value isTaken =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getArg(),
                              arith::ConstantIndexOp::create(b, number));
    auto branch = scf::IfOp::create(b, op.getResultTypes(), isTaken,
                                    /*addThenBlock=*/false,
                                    /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(region);
    if (previous)
      scf::YieldOp::create(b, branch.getResults());
    else
      op.replaceAllUsesWith(branch);
    previous = branch;
  }
  previous.getElseRegion().takeBody(op.getDefaultRegion());
  op.erase();
}

static WalkResult checkFlagFitsIndex(cf::SwitchOp op) {
  IntegerType type = op.getFlag().getType();
  if (type.getWidth() <= IndexType::kInternalStorageBitWidth)
    return WalkResult::advance();
  return op.emitOpError("must have a flag of at most 64 bits in a function "
                        "with tensors, but has ")
         << type;
}

LogicalResult idx::structureBranches(func::FuncOp function) {
  if (function.walk(checkFlagFitsIndex).wasInterrupted())
    return failure();
  IRRewriter rewriter(function.getContext());
  (void)eraseUnreachableBlocks(rewriter, function.getBody());
  TensorLifting lifting;
  WalkResult result = function.walk([&](Region *region) -> WalkResult {
    DominanceInfo dominance;
    return LogicalResult(transformCFGToSCF(*region, lifting, dominance));
  });
  function.walk(expandToIfs);
  return failure(result.wasInterrupted());
}
