//===- OneShotAids.cpp - Steps around one-shot bufferization --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneShotAids.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::bufferization;

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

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

LogicalResult idx::liftBranches(func::FuncOp function) {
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

//===----------------------------------------------------------------------===//
// Chains
//===----------------------------------------------------------------------===//

static constexpr unsigned kLongestChain = 32;

/// Returns whether the owner of `init` is the last op to need that tensor's
/// buffer: all others come before it, and neither write it nor make a view.
static bool isLastUse(OpOperand &init) {
  Operation *op = init.getOwner();
  return init.get().getParentBlock() == op->getBlock() &&
         llvm::all_of(init.get().getUses(), [&](OpOperand &use) {
           if (&use == &init || isa<tensor::DimOp>(use.getOwner()))
             return true;
           auto user = dyn_cast<DestinationStyleOpInterface>(use.getOwner());
           return user && !user.isDpsInit(&use) &&
                  user->getBlock() == op->getBlock() &&
                  !op->isBeforeInBlock(user);
         });
}

/// Returns whether an op that writes `init` gets a dense buffer that no other
/// tensor has.
static bool startsChain(func::FuncOp function, OpOperand &init) {
  auto argument = dyn_cast<BlockArgument>(init.get());
  if (!argument || argument.getOwner() != &function.front())
    return init.get().getDefiningOp<arith::ConstantOp>() ||
           (init.get().getDefiningOp<AllocTensorOp>() && isLastUse(init));
  unsigned position = argument.getArgNumber();
  auto isWritable = function.getArgAttrOfType<BoolAttr>(
      position, BufferizationDialect::kWritableAttrName);
  return !isWritable.getValue() ||
         (!function.getArgAttr(position,
                               BufferizationDialect::kBufferLayoutAttrName) &&
          isLastUse(init));
}

/// Hands the buffer of `init` on as that of a new tensor.
static void cut(OpOperand &init) {
  Operation *op = init.getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto type = cast<TensorType>(init.get().getType());
  Value buffer = ToBufferOp::create(
      b, getMemRefTypeWithStaticIdentityLayout(type), init.get());
  op->replaceUsesOfWith(init.get(),
                        ToTensorOp::create(b, type, buffer, /*restrict=*/true,
                                           /*writeable=*/true));
}

void idx::cutLongChains(func::FuncOp function) {
  // For each tensor that has a buffer to itself, how many ops have written it.
  DenseMap<Value, unsigned> lengths;
  function.walk([&](DestinationStyleOpInterface op) {
    for (auto [result, init] :
         llvm::zip(op->getResults(), op.getDpsInitsMutable())) {
      if (!isa<RankedTensorType>(init.get().getType()))
        continue;
      unsigned length = lengths.lookup(init.get());
      if (length ? !isLastUse(init) : !startsChain(function, init))
        continue;
      if (length == kLongestChain)
        cut(init);
      lengths[result] = length % kLongestChain + 1;
    }
  });
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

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

void idx::separateResults(func::FuncOp function, bool isCalled) {
  BufferizationOptions options;
  AnalysisState state(options);
  function.walk([&](Block *block) {
    Operation *parent = block->getParentOp();
    if (parent == function ? isCalled : isa<LoopLikeOpInterface>(parent))
      copySharedOperands(block->getTerminator(), state);
  });
}
