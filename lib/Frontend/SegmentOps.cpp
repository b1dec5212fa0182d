//===- SegmentOps.cpp - Calls that take offsets ---------------------------===//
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
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

static Error checkOffsets(const Array &offsets) {
  if (!isInteger(offsets.element))
    return refuse(IdxStatusTypeError, "{0} must hold integers, but holds {1}",
                  quote(offsets), getNumPyName(offsets.element));
  if (Error error = checkIsVector(offsets))
    return error;
  if (offsets.shape.front() != 0)
    return Error::success();
  return refuse(IdxStatusShapeError,
                "{0} must hold at least one offset, but is empty",
                quote(offsets));
}

void frontend::addSegmentIds(CallPlanner &planner, const Array &offsets,
                             const Array &ids) {
  planner.addStep([&offsets, &ids](FunctionBuilder &b) {
    b.set(&ids,
          SegmentIdsOp::create(b, b.get(&offsets), b.get(&ids)).getResult());
  });
}

Error frontend::addSegmentScatter(CallPlanner &planner, IdxScatterReduce op,
                                  const Array &ids, int64_t axis,
                                  const ScatterArrays &arrays) {
  IdxAddressing addressing{};
  addressing.axis = axis;
  addressing.outOfBounds = IdxOutOfBoundsDrop;
  addressing.noWrap = true;
  Expected<Indexing> rows = Indexing::get(
      planner, quote(*arrays.out), arrays.out->shape, {&ids}, addressing);
  if (!rows)
    return rows.takeError();
  planner.addWidths(rows->getRowShape());
  op.excludeSelf = true;
  return addScatter(planner, op, *rows, arrays);
}

/// Adds the result, which has a row for each segment in place of `axis` of
/// `updates`.
static const Array &addSegmentRows(CallPlanner &planner, const Array &updates,
                                   const Array &offsets, int64_t axis) {
  Shape shape = updates.shape;
  shape[axis] = isUnknown(offsets.shape.front()) ? IDX_DYNAMIC
                                                 : offsets.shape.front() - 1;
  return planner.addResult("out", updates.element, shape);
}

Error frontend::planOp(CallPlanner &planner, const IdxSegmentIds &op) {
  if (Error error = planner.expectOperands(1))
    return error;
  const Array &offsets = planner.takeOperand("offsets");
  Expected<Shape> shape =
      planner.readShape("'numPositions'", {1, {op.numPositions}});
  if (!shape)
    return shape.takeError();
  if (Error error = checkOffsets(offsets))
    return error;
  addSegmentIds(planner, offsets,
                planner.addResult("ids", IdxElementI64, *shape));
  return Error::success();
}

Error frontend::planOp(CallPlanner &planner, const IdxSegmentReduce &op) {
  if (Error error = planner.expectOperands(2))
    return error;
  const Array &updates = planner.takeOperand("updates");
  const Array &offsets = planner.takeOperand("offsets");
  Expected<int64_t> axis = findAxes(updates, op.axis);
  if (!axis)
    return axis.takeError();
  if (Error error = checkOffsets(offsets))
    return error;

  const Array &ids = planner.addTemporary(IdxElementI64, updates.shape[*axis]);
  addSegmentIds(planner, offsets, ids);
  IdxScatterReduce scatter{};
  scatter.reduction = op.reduction;
  scatter.sorted = true;
  return addSegmentScatter(
      planner, scatter, ids, *axis,
      {&updates, &addSegmentRows(planner, updates, offsets, *axis)});
}

//===----------------------------------------------------------------------===//
// Embedding bags
//===----------------------------------------------------------------------===//

static Value convertFloat(ImplicitLocOpBuilder &b, Value value,
                          IdxElementType element) {
  return convertScalarToDtype(b, b.getLoc(), value,
                              getElementType(element, b.getContext()),
                              /*isUnsignedCast=*/false);
}

/// Returns the products, in f32 for halves.
static Expected<const Array &>
addWeights(CallPlanner &planner, const Array &rows, const Array &weights) {
  if (!isRealFloat(rows.element))
    return refuse(
        IdxStatusTypeError,
        "with {0}, {1} must hold real floats of 16 bits or more, but holds {2}",
        quote(weights), quote(rows), getNumPyName(rows.element));
  if (Error error = checkSameElement(weights, rows))
    return error;
  if (Error error =
          planner.checkShape(weights, rows.shape.front(), "that of the ids"))
    return error;
  const Array &terms = planner.addTemporary(getComputedElement(rows.element),
                                            rows.shape, rows.name);
  planner.addStep([&](FunctionBuilder &b) {
    AffineMap identity = b.getMultiDimIdentityMap(rows.shape.size());
    b.compute(
        terms, b.get({&rows, &weights}), {identity, identity.getMajorSubMap(1)},
        [&](ImplicitLocOpBuilder &body, ValueRange factors) {
          Value element = convertFloat(body, factors[0], terms.element);
          return arith::MulFOp::create(
              body, element, convertFloat(body, factors[1], terms.element));
        });
  });
  return terms;
}

static void addRounding(CallPlanner &planner, const Array &wide,
                        const Array &out) {
  planner.addStep([&](FunctionBuilder &b) {
    b.compute(out, b.get(&wide), b.getMultiDimIdentityMap(out.shape.size()),
              [&](ImplicitLocOpBuilder &body, ValueRange own) {
                return convertFloat(body, own.front(), out.element);
              });
  });
}

static Value widenId(ImplicitLocOpBuilder &b, Value id) {
  auto type = cast<IntegerType>(id.getType());
  if (type.isUnsigned())
    id = UnrealizedConversionCastOp::create(
             b, b.getIntegerType(type.getWidth()), id)
             .getResult(0);
  return convertScalarToDtype(b, b.getLoc(), id, b.getI64Type(),
                              type.isUnsigned());
}

/// Returns `bags`, with -1 where an id is that of `row`.
static Expected<const Array &> dropPadding(CallPlanner &planner,
                                           const Array &bags, const Array &ids,
                                           int64_t row, const Array &table) {
  int64_t numRows = table.shape.front();
  if (!isUnknown(numRows) && (row < -numRows || row >= numRows))
    return refuse(IdxStatusIndexError,
                  "the padding row {0} is out of range for the {1} rows of {2}",
                  row, numRows, quote(table));
  SmallVector<unsigned> numbers =
      planner.addNumbers(row < 0 ? row + numRows : row);
  const Array &kept = planner.addTemporary(IdxElementI64, bags.shape);
  planner.addStep([&, numbers](FunctionBuilder &b) {
    Value padding = arith::IndexCastOp::create(b, b.getI64Type(),
                                               b.getNumbers(numbers).front());
    AffineMap identity = b.getMultiDimIdentityMap(1);
    b.compute(kept, b.get({&bags, &ids}), {identity, identity},
              [&](ImplicitLocOpBuilder &body, ValueRange own) {
                Value isPadding =
                    arith::CmpIOp::create(body, arith::CmpIPredicate::eq,
                                          widenId(body, own[1]), padding);
                return arith::SelectOp::create(
                    body, isPadding, arith::ConstantIntOp::create(body, -1, 64),
                    own[0]);
              });
  });
  return kept;
}

Error frontend::planOp(CallPlanner &planner, const IdxEmbeddingBag &op) {
  if (Error error = planner.expectOperands(op.hasWeights ? 4 : 3))
    return error;
  const Array &table = planner.takeOperand("table"),
              &ids = planner.takeOperand("ids");
  const Array &offsets = planner.takeOperand("offsets");
  if (Error error = checkIsVector(ids))
    return error;
  if (Error error = checkOffsets(offsets))
    return error;
  IdxAddressing addressing{};
  addressing.noWrap = true;
  Expected<Indexing> picked =
      Indexing::get(planner, quote(table), table.shape, {&ids}, addressing);
  if (!picked)
    return picked.takeError();

  const Array *bags = &planner.addTemporary(IdxElementI64, ids.shape);
  addSegmentIds(planner, offsets, *bags);
  if (op.hasPadding) {
    Expected<const Array &> kept =
        dropPadding(planner, *bags, ids, op.paddingRow, table);
    if (!kept)
      return kept.takeError();
    bags = &*kept;
  }
  const Array &rows =
      planner.addTemporary(table.element, picked->addressedShape, table.name);
  addGather(planner, table, *picked, rows);
  Expected<const Array &> terms =
      op.hasWeights ? addWeights(planner, rows, planner.takeOperand("weights"))
                    : rows;
  if (!terms)
    return terms.takeError();

  IdxScatterReduce scatter{};
  scatter.reduction = op.reduction;
  scatter.sorted = !op.hasPadding;
  const Array &out = addSegmentRows(planner, rows, offsets, /*axis=*/0);
  const Array &totals = terms->element == out.element
                            ? out
                            : planner.addTemporary(terms->element, out.shape);
  if (Error error = addSegmentScatter(planner, scatter, *bags, /*axis=*/0,
                                      {&*terms, &totals}))
    return error;
  if (&totals != &out)
    addRounding(planner, totals, out);
  return Error::success();
}
