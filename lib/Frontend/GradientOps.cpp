//===- GradientOps.cpp - Plans the three gradients ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/ShapeRules.h"
#include "Frontend/ElementKinds.h"
#include "Frontend/FunctionBuilder.h"
#include "Frontend/Planners.h"
#include "idx/Dialect/IR/Idx.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

/// Makes the results of `op` the contents of those `gradients` that are
/// present.
static void setGradients(FunctionBuilder &b, Operation *op,
                         ArrayRef<const Array *> gradients) {
  unsigned next = 0;
  for (const Array *gradient : gradients)
    if (gradient)
      b.set(gradient, op->getResult(next++));
}

//===----------------------------------------------------------------------===//
// IndexPutGrad
//===----------------------------------------------------------------------===//

Error frontend::planOp(CallPlanner &planner, const IdxIndexPutGrad &op) {
  if (Error error = planner.expectOperands(1))
    return error;
  const Array &outGrad = planner.takeOperand("out_grad");
  Arrays indices =
      planner.takeOperands("indices", planner.getNumOperandsLeft());
  Expected<Indexing> rows =
      Indexing::get(planner, quote(outGrad), outGrad.shape, indices,
                    op.addressing, Indexing::Masks::Taken);
  if (!rows)
    return rows.takeError();
  planner.addWidths(rows->getRowShape());

  const Array *xGrad = nullptr, *valueGrad = nullptr;
  if (!op.skipXGrad)
    xGrad = &planner.addResult("x_grad", outGrad.element, outGrad.shape);
  if (!op.skipValueGrad) {
    Expected<Shape> shape = planner.readShape("'valueShape'", op.valueShape);
    if (!shape)
      return shape.takeError();
    if (Error error =
            planner.checkSummedDown("the value", *shape, rows->addressedShape,
                                    "which the indices address", outGrad))
      return error;
    valueGrad = &planner.addResult("value_grad", outGrad.element, *shape);
  }
  if (!xGrad && !valueGrad)
    return Error::success();

  planner.addStep([=, &outGrad, rows = *rows](FunctionBuilder &b) {
    auto grad = IndexPutGradOp::create(b, b.get(&outGrad), b.get(rows.indices),
                                       b.get(xGrad), b.get(valueGrad));
    rows.setClauses(grad);
    grad.setAccumulate(op.accumulate);
    setGradients(b, grad, {xGrad, valueGrad});
  });
  return Error::success();
}

//===----------------------------------------------------------------------===//
// SelectGrad
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kOutGradShape = "the shape of 'out_grad'";

/// Adds the gradient of the side `name`, whose shape may be null.
static Error addSide(CallPlanner &planner, const std::string &name,
                     const IdxShape *given, const Array &outGrad,
                     const Array *&gradient) {
  Expected<Shape> shape =
      given ? planner.readShape("'" + name + "Shape'", *given) : outGrad.shape;
  if (!shape)
    return shape.takeError();
  gradient = &planner.addResult(name + "_grad", outGrad.element, *shape);
  return planner.checkSummedDown(name, *shape, outGrad.shape, kOutGradShape,
                                 outGrad);
}

Error frontend::planOp(CallPlanner &planner, const IdxSelectGrad &op) {
  if (Error error = planner.expectOperands(2))
    return error;
  const Array &outGrad = planner.takeOperand("out_grad");
  const Array &cond = planner.takeOperand("cond");
  if (cond.element != IdxElementI1)
    return refuse(IdxStatusTypeError, "{0} must hold bools, but holds {1}",
                  quote(cond), getNumPyName(cond.element));
  if (Error error = planner.checkBroadcast(cond, outGrad.shape, kOutGradShape))
    return error;
  planner.addRowWidth(outGrad.shape);

  const Array *xGrad = nullptr, *yGrad = nullptr;
  if (!op.skipXGrad)
    if (Error error = addSide(planner, "x", op.xShape, outGrad, xGrad))
      return error;
  if (!op.skipYGrad)
    if (Error error = addSide(planner, "y", op.yShape, outGrad, yGrad))
      return error;
  if (!xGrad && !yGrad)
    return Error::success();

  planner.addStep([=, &outGrad, &cond](FunctionBuilder &b) {
    auto grad = SelectGradOp::create(b, b.get(&cond), b.get(&outGrad),
                                     b.get(xGrad), b.get(yGrad));
    setGradients(b, grad, {xGrad, yGrad});
  });
  return Error::success();
}

//===----------------------------------------------------------------------===//
// StridedSliceGrad
//===----------------------------------------------------------------------===//

/// Returns what `slice` takes of an axis, with a step of 1 unless that matters.
static Expected<StaticSlice> select(const IdxSlice &slice, size_t axis,
                                    int64_t extent) {
  if (slice.isIndex && isUnknown(extent))
    return StaticSlice{0, 1, 1};
  if (slice.isIndex) {
    if (slice.start < -extent || slice.start >= extent)
      return refuse(IdxStatusIndexError,
                    "index {0} in 'slices' is out of range for axis {1}: the "
                    "valid range is [{2}, {3})",
                    slice.start, axis, -extent, extent);
    return StaticSlice{slice.start + (slice.start < 0 ? extent : 0), 1, 1};
  }

  int64_t step = slice.step == 0 ? 1 : std::max(slice.step, -INT64_MAX);
  if (isUnknown(extent)) {
    bool takesAll = !slice.hasStart && !slice.hasStop && std::abs(step) == 1;
    return StaticSlice{0, 1, takesAll ? extent : IDX_DYNAMIC};
  }
  StaticSlice taken = StaticSlice::get(
      slice.hasStart ? std::optional(slice.start) : std::nullopt,
      slice.hasStop ? std::optional(slice.stop) : std::nullopt, step, extent);
  if (taken.length <= 1)
    return StaticSlice{taken.length == 0 ? 0 : taken.start, 1, taken.length};
  return taken;
}

/// Returns the end of a slice that takes just `taken`.
static int64_t getEnd(const StaticSlice &taken, int64_t extent) {
  if (taken.length <= 0)
    return 0;
  int64_t last = taken.start + (taken.length - 1) * taken.step;
  if (taken.step > 0)
    return last + 1;
  // An end of -1 would count from the other side.
  return last > 0 ? last - 1 : -extent - 1;
}

Error frontend::addSliceGrad(CallPlanner &planner, const Array &outGrad,
                             const IdxSlice *slices, size_t numSlices,
                             const Array &result) {
  if (!slices && numSlices != 0)
    return refuse(IdxStatusInvalidArgument, "'slices' must not be null");
  if (numSlices > result.shape.size())
    return refuse(IdxStatusIndexError,
                  "'slices' must name at most the {0} axes of x, but names {1}",
                  result.shape.size(), numSlices);

  Shape slicedShape;
  SmallVector<int64_t> axes, squeezed;
  SmallVector<unsigned> bounds;
  for (auto [axis, extent] : llvm::enumerate(result.shape)) {
    IdxSlice slice = axis < numSlices ? slices[axis] : IdxSlice{};
    Expected<StaticSlice> taken = select(slice, axis, extent);
    if (!taken)
      return taken.takeError();
    if (slice.isIndex)
      squeezed.push_back(axis);
    else
      slicedShape.push_back(taken->length);
    if (!slice.isIndex && taken->length == extent && taken->step == 1)
      continue;
    axes.push_back(axis);
    bounds.append(planner.addNumbers(
        {taken->start, getEnd(*taken, extent), taken->step}));
    planner.addWidths(taken->step);
  }
  if (Error error =
          planner.checkShape(outGrad, slicedShape, "that of x[slices]"))
    return error;

  planner.addStep([=, &outGrad, &result](FunctionBuilder &b) {
    constexpr int64_t kOperand = ShapedType::kDynamic;
    SmallVector<Attribute> entries(
        axes.size(),
        SliceAttr::get(b.getContext(), kOperand, kOperand, kOperand));
    auto grad = StridedSliceGradOp::create(
        b, b.get(&outGrad), b.getNumbers(bounds), b.get(&result),
        b.getArrayAttr(entries), b.getDenseI64ArrayAttr(axes),
        b.getDenseI64ArrayAttr(squeezed));
    b.set(&result, grad.getResult());
  });
  return Error::success();
}

Error frontend::planOp(CallPlanner &planner, const IdxStridedSliceGrad &op) {
  if (Error error = planner.expectOperands(1))
    return error;
  const Array &outGrad = planner.takeOperand("out_grad");
  Expected<Shape> shape = planner.readShape("'xShape'", op.xShape);
  if (!shape)
    return shape.takeError();
  planner.addRowWidth(*shape);
  return addSliceGrad(planner, outGrad, op.slices, op.numSlices,
                      planner.addResult("x_grad", outGrad.element, *shape));
}
