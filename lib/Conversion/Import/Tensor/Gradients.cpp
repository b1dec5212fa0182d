//===- Gradients.cpp - Raises what front ends emit for gradients ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Arrays.h"
#include "Conversion/Import/Tensor/Patterns.h"
#include "Dialect/Transforms/Fusion/Zeros.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// A slice, inserted into zeros
//===----------------------------------------------------------------------===//

static LogicalResult raiseInsertSlice(tensor::InsertSliceOp op,
                                      PatternRewriter &rewriter) {
  if (!isZeros(op.getDest()) || !isDataTensor(op.getType()) ||
      !isDataTensor(op.getSourceType()))
    return rewriter.notifyMatchFailure(op, "does not insert data into zeros");
  // A step of 0 would be an error, and a huge one could overflow below.
  if (llvm::any_of(op.getMixedStrides(), [](OpFoldResult stride) {
        int64_t step = getConstantIntValue(stride).value_or(0);
        return step < 1 || step > INT32_MAX;
      }))
    return rewriter.notifyMatchFailure(op, "a stride may not be positive");
  if (llvm::any_of(op.getType().getShape(), [](int64_t extent) {
        return extent > INT64_MAX - INT32_MAX;
      }))
    return rewriter.notifyMatchFailure(op, "an end could overflow");

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> operands;
  // A value stays one even if it is constant: only static bounds are verified.
  auto getBound = [&](Int bound, bool isStatic) {
    if (isStatic)
      return *bound.getConstant();
    operands.push_back(bound.asIndex(b));
    return ShapedType::kDynamic;
  };
  SmallVector<Attribute> slices;
  for (auto [offset, size, stride] : llvm::zip_equal(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    Int first(b, offset), step(b, stride);
    int64_t start = getBound(first, isa<Attribute>(offset));
    int64_t end = getBound(first + Int(b, size) * step,
                           isa<Attribute>(offset) && isa<Attribute>(size) &&
                               isa<Attribute>(stride));
    slices.push_back(
        SliceAttr::get(b.getContext(), start, end,
                       step.is(1) ? std::nullopt : step.getConstant()));
  }
  auto squeezed = llvm::to_vector_of<int64_t>(op.getDroppedDims().set_bits());

  Value zeros = op.getDest();
  rewriter.replaceOpWithNewOp<StridedSliceGradOp>(
      op, op.getSource(), operands, getUnfilled(b, zeros),
      b.getArrayAttr(slices),
      /*axes=*/nullptr,
      squeezed.empty() ? nullptr : b.getDenseI64ArrayAttr(squeezed));
  if (zeros.use_empty())
    rewriter.eraseOp(zeros.getDefiningOp());
  return success();
}

//===----------------------------------------------------------------------===//
// A pair of selects against zero
//===----------------------------------------------------------------------===//

namespace {
/// `cond ? values : 0`, or `cond ? 0 : values`, in the shape of `values`.
struct Masking {
  Value cond;
  Value values;
  bool takesTrue;
};
} // namespace

/// Returns the operands of an op that does nothing but select, as (condition,
/// true, false). One that a `linalg` body does not take as an input is a
/// scalar.
static SmallVector<Value, 3> getSelectOperands(Operation *op) {
  if (isa<arith::SelectOp, tosa::SelectOp>(op))
    return op->getOperands();
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (!linalg || op->getNumResults() != 1 ||
      linalg.getNumReductionLoops() != 0 ||
      !linalg.getIndexingMapsArray().back().isIdentity())
    return {};
  Block &body = *linalg.getBlock();
  auto select =
      body.getTerminator()->getOperand(0).getDefiningOp<arith::SelectOp>();
  if (!select || select->getBlock() != &body || !isMemoryEffectFree(op))
    return {};

  SmallVector<Value, 3> operands;
  for (Value element : select->getOperands()) {
    auto argument = dyn_cast<BlockArgument>(element);
    if (!argument || argument.getOwner() != &body) {
      operands.push_back(element);
      continue;
    }
    OpOperand *input = linalg.getMatchingOpOperand(argument);
    AffineMap map = linalg.getMatchingIndexingMap(input);
    // NumPy's broadcasting: aligned to the right, and along extents of 1.
    auto broadcasts = [&] {
      for (auto [axis, extent, loop] :
           llvm::enumerate(linalg.getShape(input), map.getResults()))
        if (!isa<AffineDimExpr>(loop) && extent != 1)
          return false;
      return map.isMinorIdentityWithBroadcasting();
    };
    bool isCondition = operands.empty();
    if (!map.isIdentity() &&
        !(isCondition ? broadcasts() : isZeros(input->get())))
      return {};
    operands.push_back(input->get());
  }
  return operands;
}

static std::optional<Masking> matchMasking(Operation *op) {
  SmallVector<Value, 3> operands = getSelectOperands(op);
  if (operands.empty() || isZeros(operands[1]) == isZeros(operands[2]))
    return std::nullopt;
  bool takesTrue = isZeros(operands[2]);
  Masking masking{operands[0], operands[takesTrue ? 1 : 2], takesTrue};
  Type type = op->getResult(0).getType();
  if (!isDataTensor(type) || masking.values.getType() != type ||
      !isDataTensor(masking.cond.getType()))
    return std::nullopt;
  // A dynamic extent of `values` may be a 1 that this op broadcasts.
  if (isa<tosa::SelectOp>(op) && !cast<ShapedType>(type).hasStaticShape())
    return std::nullopt;
  return masking;
}

namespace {
struct RaiseSelects final : RewritePattern {
  explicit RaiseSelects(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    std::optional<Masking> x = matchMasking(op);
    if (!x || !x->takesTrue)
      return rewriter.notifyMatchFailure(op, "is not `cond ? values : 0`");
    auto users = x->values.getUsers();
    auto other = llvm::find_if(users, [&](Operation *user) {
      std::optional<Masking> y = matchMasking(user);
      return y && !y->takesTrue && y->cond == x->cond &&
             y->values == x->values && user->getBlock() == op->getBlock();
    });
    if (other == users.end())
      return rewriter.notifyMatchFailure(op, "has no `cond ? 0 : values`");

    Operation *y = *other;
    rewriter.setInsertionPoint(op->isBeforeInBlock(y) ? op : y);
    ImplicitLocOpBuilder b(rewriter.getFusedLoc({op->getLoc(), y->getLoc()}),
                           rewriter);
    auto type = cast<RankedTensorType>(x->values.getType());
    auto createDest = [&]() -> Value {
      Value empty = createArray(b, x->values, type.getElementType(),
                                getShape(b, x->values));
      return b.createOrFold<tensor::CastOp>(type, empty);
    };
    Value xDest = createDest(), yDest = createDest();
    auto gradients = SelectGradOp::create(b, x->cond, x->values, xDest, yDest,
                                          /*relaxed=*/false);
    rewriter.replaceOp(op, gradients.getResult(0));
    rewriter.replaceOp(y, gradients.getResult(1));
    return success();
  }
};
} // namespace

void idx::populateGradientPatterns(RewritePatternSet &patterns) {
  patterns.add(raiseInsertSlice);
  patterns.add<RaiseSelects>(patterns.getContext());
}
