//===- Gradients.cpp - Raises the gradients of slices and selects ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Trace.h"
#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

static bool isZeros(Value tensor) {
  return Trace(Spread::whole(tensor)).isZero();
}

//===----------------------------------------------------------------------===//
// A pad with zeros
//===----------------------------------------------------------------------===//

static Attribute getSliceAttr(MLIRContext *context, const Padding &padding,
                              bool isReversed) {
  auto [low, high, step, span] = padding;
  if (!isReversed || span == 0)
    return SliceAttr::get(context, low, low + span,
                          step == 1 ? std::nullopt : std::optional(step));
  return SliceAttr::get(context, low + span - 1,
                        low == 0 ? std::nullopt : std::optional(low - 1),
                        -step);
}

LogicalResult hlo::raisePad(Operation *op, PatternRewriter &rewriter) {
  FailureOr<SmallVector<Padding>> paddings = getPadding(op, rewriter);
  if (failed(paddings))
    return failure();
  if (!isZeros(op->getOperand(1)) || llvm::any_of(*paddings, [](Padding axis) {
        return axis.low < 0 || axis.high < 0;
      }))
    return rewriter.notifyMatchFailure(op, "it does more than add zeros");

  Value values = op->getOperand(0);
  Axes reversals;
  for (Operation *reverse = values.getDefiningOp();
       isStablehlo(reverse, "reverse", 1) &&
       reverse->getOperand(0).getType() == values.getType();
       reverse = values.getDefiningOp()) {
    reversals.append(
        getIntegers(reverse->getAttr("dimensions")).value_or(Axes()));
    values = reverse->getOperand(0);
  }
  SmallVector<Attribute> slices;
  for (auto [axis, padding] : llvm::enumerate(*paddings))
    slices.push_back(getSliceAttr(op->getContext(), padding,
                                  llvm::count(reversals, axis) % 2 != 0));

  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Value dest = createArray(b, values, getElementTypeOrSelf(values),
                           getShape(b, op->getResult(0)));
  auto gradient = StridedSliceGradOp::create(
      b, values, ValueRange(), dest, b.getArrayAttr(slices),
      /*axes=*/nullptr, /*squeeze=*/nullptr);
  replaceAndPrune(rewriter, op, gradient.getResult());
  return success();
}

//===----------------------------------------------------------------------===//
// A pair of selects against zero
//===----------------------------------------------------------------------===//

namespace {
/// What becomes of one of the selects.
struct Gradient {
  explicit Gradient(Operation *select);

  /// The select, or the sum that alone uses it.
  Operation *last;
  Axes summed;
};
} // namespace

Gradient::Gradient(Operation *select) : last(select) {
  Value masked = select->getResult(0);
  Operation *sum = masked.hasOneUse() ? *masked.user_begin() : nullptr;
  Type type = getElementTypeOrSelf(masked);
  if (!isStablehlo(sum, "reduce", 2) || !isSummable(type) ||
      getElementTypeOrSelf(sum->getResult(0)) != type ||
      !isStablehlo(getCombiningOp(sum), "add", 2) ||
      !isZeros(sum->getOperand(1)))
    return;
  std::optional<Axes> axes = getIntegers(sum->getAttr("dimensions"));
  if (!axes || !areDistinctAxes(*axes, getTensorType(masked).getRank()))
    return;
  last = sum;
  summed = *axes;
  llvm::sort(summed);
}

/// Returns whether `op` selects `values` as its `operand`, and otherwise zeros.
static bool masks(Operation *op, Value values, unsigned operand) {
  return isStablehlo(op, "select", 3) && op->getOperand(operand) == values &&
         values.getType() == op->getResult(0).getType() &&
         isDataTensor(values.getType()) && !op->use_empty() &&
         isMask(op->getOperand(0)) && !isZeros(values) &&
         isZeros(op->getOperand(3 - operand));
}

LogicalResult hlo::raiseSelects(Operation *op, PatternRewriter &rewriter) {
  if (op->getNumOperands() != 3 || !masks(op, op->getOperand(1), 1))
    return rewriter.notifyMatchFailure(op, "it is not `cond ? values : 0`");
  Trace result(Spread::whole(op->getResult(0)));
  Value values = op->getOperand(1);
  auto other = llvm::find_if(values.getUsers(), [&](Operation *user) {
    return masks(user, values, 2) && user->getOperand(0) == op->getOperand(0) &&
           user->getBlock() == op->getBlock();
  });
  if (other == values.user_end() || result.getKind() != Trace::Kind::Select)
    return rewriter.notifyMatchFailure(op, "it has no `cond ? 0 : values`");

  rewriter.setInsertionPoint(op->isBeforeInBlock(*other) ? op : *other);
  ImplicitLocOpBuilder b(rewriter.getFusedLoc({op->getLoc(), other->getLoc()}),
                         rewriter);
  Domain domain{b, getShape(b, values)};
  Gradient gradients[] = {Gradient(op), Gradient(*other)};
  auto dests = llvm::map_to_vector(gradients, [&](const Gradient &gradient) {
    Shape shape = domain.extents;
    for (int64_t axis : gradient.summed)
      shape[axis] = 1;
    return createArray(b, values, getElementTypeOrSelf(values), shape);
  });
  Value cond =
      domain.align(result[0].getStored().value_or(Spread()), domain.getAxes());
  auto raised = SelectGradOp::create(b, cond, values, dests[0], dests[1],
                                     /*relaxed=*/false);
  for (auto [gradient, sums] : llvm::zip_equal(gradients, raised.getResults()))
    replaceAndPrune(rewriter, gradient.last,
                    dropUnitAxes(b, sums, gradient.summed));
  return success();
}
