//===- Canonicalization.cpp - Simplifies the ops --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// No pattern drops the check of an index, nor a check of extents on which a
// used result depends.
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Addressing.h"
#include "Dialect/IR/ConstantIndices.h"
#include "Dialect/IR/Extents.h"
#include "Dialect/IR/Refinement.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;

static bool isEmpty(Value array) {
  return llvm::is_contained(cast<ShapedType>(array.getType()).getShape(), 0);
}

static Value createZeros(PatternRewriter &rewriter, Value like) {
  return arith::ConstantOp::create(rewriter, like.getLoc(),
                                   getZeros(cast<ShapedType>(like.getType())));
}

/// Returns whether `value` can stand for the result that `dest` gives.
static bool canReplace(Value value, Value dest) {
  return value.getType() == dest.getType() && haveSameShape(value, dest);
}

//===----------------------------------------------------------------------===//
// Indexed ops
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult provePromises(Op op, PatternRewriter &rewriter) {
  auto indices = ConstantIndices::get(
      op, llvm::map_to_vector(op.getIndices(), [](Value index) -> Attribute {
        return getConstant(index);
      }));
  if (!indices)
    return rewriter.notifyMatchFailure(op, "the indices are not known");
  bool provesRange =
      op.getOutOfBounds() != OutOfBounds::Assume && indices->areInRange();
  bool provesSorted = !op.getSorted() && indices->areSorted();
  bool provesUnique = !op.getUnique() && indices->areUnique();
  if (!provesRange && !provesSorted && !provesUnique)
    return rewriter.notifyMatchFailure(op, "nothing new holds");
  rewriter.modifyOpInPlace(op, [&] {
    if (provesRange)
      op.setOutOfBounds(OutOfBounds::Assume);
    op.setSorted(op.getSorted() || provesSorted);
    op.setUnique(op.getUnique() || provesUnique);
  });
  return success();
}

/// Returns whether an op on tensors addresses nothing, and cannot fail.
static bool selectsNothing(IndexedOpInterface op) {
  if (op->getNumResults() == 0 || !checksNoExtents(op))
    return false;
  return llvm::is_contained(op.getIndexShape(), 0) ||
         (llvm::is_contained(op.getAddressedShape(), 0) &&
          !op.canReportIndexError());
}

template <typename Op>
static LogicalResult forwardDestination(Op op, PatternRewriter &rewriter) {
  if (!selectsNothing(op) || op->getNumResults() != 1)
    return rewriter.notifyMatchFailure(op, "may address something, or fail");
  auto scatter = dyn_cast<ScatterOpInterface>(*op);
  bool writesZeros = scatter && scatter.getZeroInit();
  if (writesZeros && !canBeConstant(op.getDest().getType()))
    return rewriter.notifyMatchFailure(op, "the zeros have no constant");
  rewriter.replaceOp(op, writesZeros ? createZeros(rewriter, op.getDest())
                                     : op.getDest());
  return success();
}

/// An op whose result is unused still has to check its indices, but need not
/// move any data. So its data get one more axis, which is empty.
template <typename Op>
static LogicalResult keepOnlyCheck(Op op, PatternRewriter &rewriter) {
  OpOperand *data[] = {&op->getOpOperand(0), &op.getDestMutable()};
  if (op->getNumResults() != 1 || !op->use_empty() || isEmpty(op.getDest()) ||
      llvm::any_of(data, [](OpOperand *operand) {
        return cast<ShapedType>(operand->get().getType()).getRank() == kMaxRank;
      }))
    return rewriter.notifyMatchFailure(op, "its data are needed, or minimal");

  int64_t axis = cast<IndexedOpInterface>(*op).getFirstAddressedAxis();
  rewriter.modifyOpInPlace(op, [&] {
    for (OpOperand *operand : data) {
      auto sizes = tensor::getMixedSizes(rewriter, op.getLoc(), operand->get());
      sizes.push_back(rewriter.getIndexAttr(0));
      operand->set(
          tensor::EmptyOp::create(rewriter, op.getLoc(), sizes,
                                  op.getDest().getType().getElementType()));
    }
    op.setAxis(axis);
    op->getResult(0).setType(cast<RankedTensorType>(op.getDest().getType()));
  });
  return success();
}

template <typename Op>
static void populateTablePatterns(RewritePatternSet &patterns) {
  populateRefinementPatterns(patterns, Op::getOperationName());
  patterns.add(provePromises<Op>);
  patterns.add(forwardDestination<Op>);
  patterns.add(keepOnlyCheck<Op>);
}

void GatherOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  populateTablePatterns<GatherOp>(patterns);
}

void ScatterAddOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                               MLIRContext *) {
  populateTablePatterns<ScatterAddOp>(patterns);
}

void ScatterOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                            MLIRContext *) {
  populateTablePatterns<ScatterOp>(patterns);
}

static LogicalResult dropUnusedArg(ScatterReduceOp op,
                                   PatternRewriter &rewriter) {
  if (op->getNumResults() != 2 || !op.getResult(1).use_empty())
    return rewriter.notifyMatchFailure(op, "has no 'arg' to spare");
  auto single = ScatterReduceOp::create(
      rewriter, op.getLoc(), op.getResult(0).getType(), op->getOperands(),
      op.getProperties(), llvm::to_vector(op->getDiscardableAttrs()));
  single.getArgMutable().clear();
  rewriter.replaceAllUsesWith(op.getResult(0), single.getResult(0));
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult restateAsScatterAdd(ScatterReduceOp op,
                                         PatternRewriter &rewriter) {
  if (!cast<ScatterOpInterface>(*op).isPlainSum())
    return rewriter.notifyMatchFailure(op, "is no plain sum");
  auto sum = ScatterAddOp::create(
      rewriter, op.getLoc(), op.getUpdates(), op.getIndices(), op.getOrder(),
      op.getDest(), op.getAxis(), op.getBatchDims(), op.getPacked(),
      op.getNoWrap(), op.getOutOfBounds(), op.getSorted(), op.getUnique(),
      op.getZeroInit(), op.getRelaxed());
  sum->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, sum);
  return success();
}

void ScatterReduceOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                  MLIRContext *) {
  populateTablePatterns<ScatterReduceOp>(patterns);
  patterns.add(dropUnusedArg);
  patterns.add(restateAsScatterAdd);
}

void SortIndicesOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
}

//===----------------------------------------------------------------------===//
// Segments and sums
//===----------------------------------------------------------------------===//

void SegmentIdsOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                               MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
}

void SegmentOffsetsOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                   MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
}

static LogicalResult forwardSource(SumToOp op, PatternRewriter &rewriter) {
  if (!op.getResult() || !canReplace(op.getSource(), op.getDest()))
    return rewriter.notifyMatchFailure(op, "may sum something");
  rewriter.replaceOp(op, op.getSource());
  return success();
}

void SumToOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                          MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
  patterns.add(forwardSource);
}

//===----------------------------------------------------------------------===//
// Ops with two gradients
//===----------------------------------------------------------------------===//

static MutableOperandRange getSecondGradient(IndexPutGradOp op) {
  return op.getValueGradMutable();
}

static MutableOperandRange getSecondGradient(SelectGradOp op) {
  return op.getYGradMutable();
}

/// Leaves out one of two gradients if it is unused. The other one's op still
/// checks the indices.
template <typename Op>
static LogicalResult dropUnusedGradient(Op op, PatternRewriter &rewriter) {
  if (op->getNumResults() != 2 ||
      llvm::none_of(op.getResults(), std::mem_fn(&Value::use_empty)))
    return rewriter.notifyMatchFailure(op, "has no gradient to spare");
  unsigned kept = op.getResult(0).use_empty() ? 1 : 0;
  auto single = Op::create(rewriter, op.getLoc(), op.getResult(kept).getType(),
                           op->getOperands(), op.getProperties(),
                           llvm::to_vector(op->getDiscardableAttrs()));
  (kept == 0 ? getSecondGradient(single) : single.getXGradMutable()).clear();
  rewriter.replaceAllUsesWith(op.getResult(kept), single.getResult(0));
  rewriter.eraseOp(op);
  return success();
}

/// Gives the users of the gradient in `dest` what `getValue` returns. The other
/// patterns then remove it, unless the op has indices to check.
static bool replaceGradient(PatternRewriter &rewriter,
                            DestinationStyleOpInterface op,
                            MutableOperandRange dest,
                            function_ref<Value(Value dest)> getValue) {
  if (dest.empty() || op->getNumResults() == 0)
    return false;
  Value result = op.getTiedOpResult(&dest[0]);
  Value value = result.use_empty() ? nullptr : getValue(dest[0].get());
  if (value)
    rewriter.replaceAllUsesWith(result, value);
  return value != nullptr;
}

static auto passesOn(Value outGrad) {
  return [outGrad](Value dest) {
    return canReplace(outGrad, dest) ? outGrad : nullptr;
  };
}

static auto givesZeros(PatternRewriter &rewriter) {
  return [&rewriter](Value dest) {
    return canBeConstant(dest.getType()) ? createZeros(rewriter, dest)
                                         : nullptr;
  };
}

static LogicalResult simplifyPutGradients(IndexPutGradOp op,
                                          PatternRewriter &rewriter) {
  bool isIdle = selectsNothing(op);
  bool isChanged = false;
  if (isIdle || (op.getAccumulate() && checksNoExtents(op)))
    isChanged |= replaceGradient(rewriter, op, op.getXGradMutable(),
                                 passesOn(op.getOutGrad()));
  if (isIdle)
    isChanged |= replaceGradient(rewriter, op, op.getValueGradMutable(),
                                 givesZeros(rewriter));
  if (isIdle && op->use_empty()) {
    rewriter.eraseOp(op);
    return success();
  }
  return success(isChanged);
}

void IndexPutGradOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                                 MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
  patterns.add(provePromises<IndexPutGradOp>);
  patterns.add(dropUnusedGradient<IndexPutGradOp>);
  patterns.add(simplifyPutGradients);
}

static LogicalResult simplifyConstantCondition(SelectGradOp op,
                                               PatternRewriter &rewriter) {
  DenseElementsAttr cond = getConstant(op.getCond());
  if (!cond || !cond.isSplat() || cond.empty())
    return rewriter.notifyMatchFailure(op, "the condition varies");
  bool isStatic = checksNoExtents(op);
  if (!isStatic && cond.getNumElements() != 1)
    return rewriter.notifyMatchFailure(op, "the condition may not broadcast");

  bool takesX = cond.getSplatValue<bool>();
  bool isChanged = replaceGradient(
      rewriter, op, takesX ? op.getXGradMutable() : op.getYGradMutable(),
      passesOn(op.getOutGrad()));
  if (isStatic)
    isChanged |= replaceGradient(
        rewriter, op, takesX ? op.getYGradMutable() : op.getXGradMutable(),
        givesZeros(rewriter));
  return success(isChanged);
}

void SelectGradOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                               MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
  patterns.add(dropUnusedGradient<SelectGradOp>);
  patterns.add(simplifyConstantCondition);
}

//===----------------------------------------------------------------------===//
// StridedSliceGradOp
//===----------------------------------------------------------------------===//

static bool isWholeAxis(const AxisSlice &slice, int64_t extent) {
  if (std::optional<StaticSlice> known = getStaticSlice(slice, extent))
    return known->length == extent && (known->step == 1 || extent <= 1);
  return (!slice.start || isZeroInteger(slice.start)) && !slice.end &&
         (!slice.step || isOneInteger(slice.step));
}

static LogicalResult simplifySlices(StridedSliceGradOp op,
                                    PatternRewriter &rewriter) {
  if (!op.getResult())
    return rewriter.notifyMatchFailure(op, "is on memrefs");
  ShapedType type = op.getDest().getType();
  if (canReplace(op.getOutGrad(), op.getDest()) &&
      llvm::equal(op.getAxisSlices(), type.getShape(), isWholeAxis)) {
    rewriter.replaceOp(op, op.getOutGrad());
    return success();
  }
  if (isEmpty(op.getOutGrad()) && checksNoExtents(op) && canBeConstant(type)) {
    rewriter.replaceOp(op, createZeros(rewriter, op.getDest()));
    return success();
  }
  return rewriter.notifyMatchFailure(op, "may select a part");
}

void StridedSliceGradOp::getCanonicalizationPatterns(
    RewritePatternSet &patterns, MLIRContext *) {
  populateRefinementPatterns(patterns, getOperationName());
  patterns.add(simplifySlices);
}
