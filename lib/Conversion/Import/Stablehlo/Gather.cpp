//===- Gather.cpp - Converts stablehlo.gather -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Stablehlo/Elements.h"
#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "Conversion/Import/Stablehlo/Windows.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

using Kind = Trace::Kind;

//===----------------------------------------------------------------------===//
// The mask of JAX's mode `fill`
//===----------------------------------------------------------------------===//

/// Returns whether `test` is `start >= 0 && start <= limit` for one part of
/// each start.
static bool testsRange(const Trace &test, const Windows &windows, size_t part) {
  int64_t axis = windows.startAxes[part];
  int64_t extent = getTensorType(windows.table).getDimSize(axis);
  if (test.getKind() != Kind::And || ShapedType::isDynamic(extent))
    return false;
  std::optional<Spread> start = Trace(windows.getStart(part)).getStored();
  Trace lower = test[0], upper = test[1];
  return lower.getKind() == Kind::GreaterOrEqual &&
         lower[0].getStored() == start && lower[1].isZero() &&
         upper.getKind() == Kind::LessOrEqual &&
         upper[0].getStored() == start &&
         upper[1].getInteger() == extent - windows.getWindow(axis);
}

/// Returns whether `mask` holds just where a window is within the table.
static bool marksValidWindows(const Trace &mask, const Windows &windows) {
  Operation *all = mask.getOp();
  if (!isStablehlo(all, "reduce", 2) ||
      !isStablehlo(getCombiningOp(all), "and", 2) ||
      getIntegers(all->getAttr("dimensions")) != Axes{windows.vectorAxis})
    return false;
  Value tests = all->getOperand(0);
  Attribute initial = Trace(Spread::whole(all->getOperand(1))).getElement();
  if (!initial || !matchPattern(initial, m_One()) ||
      getTensorType(tests).getShape() !=
          getTensorType(windows.indices).getShape() ||
      llvm::size(mask.getPoint()) + 1 != getTensorType(tests).getRank() ||
      windows.vectorAxis >= getTensorType(tests).getRank())
    return false;
  return llvm::all_of(llvm::seq(windows.startAxes.size()), [&](size_t part) {
    Subscripts point = mask.getPoint();
    point.insert(point.begin() + windows.vectorAxis,
                 getAffineConstantExpr(part, all->getContext()));
    return testsRange(Trace({tests, point}), windows, part);
  });
}

/// Returns the `select` that puts a constant in place of each clamped window.
static Operation *findMasking(const Windows &windows) {
  Value gathered = windows.op->getResult(0);
  Operation *select = gathered.hasOneUse() ? *gathered.user_begin() : nullptr;
  if (!isStablehlo(select, "select", 3) || select->getOperand(1) != gathered)
    return nullptr;
  Trace result(Spread::whole(select->getResult(0)));
  bool fills = result.getKind() == Kind::Select &&
               findElement(select->getOperand(2)) &&
               marksValidWindows(result[0], windows);
  return fills ? select : nullptr;
}

/// Puts `fill` in place of the windows that were dropped. That fuses with the
/// gather.
static Value fillDropped(const Domain &domain, const Restatement &restated,
                         Value gathered, Attribute fill) {
  ImplicitLocOpBuilder &b = domain.b;
  Type type = getElementTypeOrSelf(gathered);
  Spread inputs[] = {restated.findValidPoints(), Spread::whole(gathered)};
  auto choose = [&](ValueRange elements) -> Value {
    return arith::SelectOp::create(b, elements[0], elements[1],
                                   createElement(b, fill, type));
  };
  return domain.compute(type, inputs, choose).array;
}

//===----------------------------------------------------------------------===//
// The gather
//===----------------------------------------------------------------------===//

/// Returns the windows of `op`, all of whose extents are static.
static FailureOr<Windows> getWindows(Operation *op, PatternRewriter &rewriter) {
  if (!isStablehlo(op, "gather", 2) ||
      getElementTypeOrSelf(op->getOperand(0)) !=
          getElementTypeOrSelf(op->getResult(0)))
    return rewriter.notifyMatchFailure(
        op, "it must take a table and indices, and give the table's elements");
  FailureOr<Windows> windows =
      Windows::get(op, op->getOperand(0), op->getOperand(1),
                   getTensorType(op->getResult(0)), rewriter);
  if (failed(windows))
    return failure();

  Axes sizes = getIntegers(op->getAttr("slice_sizes")).value_or(Axes());
  bool isEmpty = llvm::is_contained(windows->data.getShape(), 0);
  Axes stated = llvm::map_to_vector(
      llvm::seq(getTensorType(windows->table).getRank()),
      [&](int64_t axis) { return windows->getWindow(axis); });
  if (ShapedType::isDynamicShape(stated) || (sizes != stated && !isEmpty))
    return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
      reason << "slice_sizes must be the windows that " << windows->data
             << " states, but is [" << sizes << "]";
    });
  return windows;
}

static Shape getDataShape(ImplicitLocOpBuilder &b, const Windows &windows) {
  Shape shape(windows.data.getShape());
  for (auto [indexAxis, subscript] :
       llvm::enumerate(windows.getStart(0).subscripts))
    if (std::optional<int64_t> axis = getAxis(subscript);
        axis && windows.data.isDynamicDim(*axis))
      shape[*axis] = {
          b, tensor::getMixedSize(b, b.getLoc(), windows.indices, indexAxis)};
  return shape;
}

LogicalResult hlo::convertGather(Operation *op, PatternRewriter &rewriter) {
  if (failed(checkIsData(op, rewriter)))
    return failure();
  FailureOr<Windows> windows = getWindows(op, rewriter);
  if (failed(windows))
    return failure();

  Operation *masking = findMasking(*windows);
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Domain domain{b, getDataShape(b, *windows)};
  Restatement restated(domain, domain.getAxes(), windows->table,
                       windows->getCoordinates(),
                       masking ? OutOfBounds::Drop : OutOfBounds::Clamp);
  Value result = restated.createGather(windows->getPromises());
  if (masking) {
    Value fill = masking->getOperand(2);
    if (!Trace(Spread::whole(fill)).isZero())
      result = fillDropped(domain, restated, result, findElement(fill));
    replaceAndPrune(rewriter, masking, result);
  } else {
    replaceAndPrune(rewriter, op, result);
  }
  return success();
}
