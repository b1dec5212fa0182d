//===- FusedOps.cpp - Plans the ops that take an expression ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/ElementKinds.h"
#include "Frontend/FunctionBuilder.h"
#include "Frontend/Planners.h"
#include "Frontend/Terms.h"
#include "idx/Dialect/IR/Idx.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

static size_t countOperands(const IdxTerm &term) {
  if (term.kind == IdxTermGather)
    return size_t{1} + term.numIndices;
  return isRead(term) ? 1 : 0;
}

static IdxElementType getValueElement(ArrayRef<IdxTerm> terms) {
  return static_cast<IdxElementType>(terms.back().elementType);
}

static Expected<Arrays> takeInputs(CallPlanner &planner,
                                   ArrayRef<IdxTerm> terms) {
  size_t count = 0;
  for (const IdxTerm &term : terms)
    count += countOperands(term);
  if (Error error = planner.expectOperands(count))
    return error;
  return planner.takeOperands("inputs", count);
}

/// Adds what a read needs, and returns the array that has its elements. That is
/// `result` for a gather that `isAlone`.
static Expected<const Array &> addRead(CallPlanner &planner,
                                       const IdxTerm &term,
                                       ArrayRef<const Array *> operands,
                                       const Array &result, bool isAlone) {
  const Array &data = *operands.front();
  if (data.element != term.elementType)
    return refuse(IdxStatusTypeError,
                  "{0} must have the element type {1}, as its term has, but "
                  "has {2}",
                  quote(data), getNumPyName(term.elementType),
                  getNumPyName(data.element));
  if (term.kind == IdxTermRead) {
    if (Error error =
            planner.checkBroadcast(data, result.shape, "that of the result"))
      return error;
    return data;
  }

  if (term.kind == IdxTermSliceGrad) {
    const Array &read = planner.addTemporary(data.element, result.shape);
    if (Error error =
            addSliceGrad(planner, data, term.slices, term.numSlices, read))
      return error;
    return read;
  }

  Expected<Indexing> rows =
      Indexing::get(planner, quote(data), data.shape,
                    Arrays(operands.drop_front()), term.addressing);
  if (!rows)
    return rows.takeError();
  std::string name = "the gather from " + quote(data);
  if (!planner.requireEqual(name, rows->addressedShape, result.shape))
    return refuse(
        IdxStatusShapeError,
        "{0} must have the shape {1}, that of the result, but has {2}", name,
        formatTuple(result.shape), formatTuple(rows->addressedShape));
  const Array &read =
      isAlone ? result : planner.addTemporary(data.element, result.shape);
  addGather(planner, data, *rows, read);
  return read;
}

/// Returns the map by which `shape` is broadcast to `full`.
static AffineMap getBroadcastMap(Builder &b, ArrayRef<int64_t> shape,
                                 ArrayRef<int64_t> full) {
  SmallVector<AffineExpr> coordinates;
  for (auto [axis, extent] : llvm::zip_equal(
           llvm::seq(full.size() - shape.size(), full.size()), shape))
    coordinates.push_back(extent == full[axis] ? b.getAffineDimExpr(axis)
                                               : b.getAffineConstantExpr(0));
  return AffineMap::get(full.size(), 0, coordinates, b.getContext());
}

static void emitMap(FunctionBuilder &b, ArrayRef<IdxTerm> terms,
                    ArrayRef<const Array *> reads, const Array &result) {
  auto maps = llvm::map_to_vector(reads, [&](const Array *read) {
    return getBroadcastMap(b, read->shape, result.shape);
  });
  b.compute(result, b.get(reads), maps,
            [&](ImplicitLocOpBuilder &body, ValueRange elements) {
              return emitTerms(body, terms, elements);
            });
}

Error frontend::addExpression(CallPlanner &planner, ArrayRef<IdxTerm> terms,
                              ArrayRef<const Array *> inputs,
                              const Array &result,
                              ArrayRef<const Array *> ownIndices) {
  Arrays reads;
  for (const IdxTerm &term : llvm::make_filter_range(terms, isRead)) {
    Arrays operands(inputs.take_front(countOperands(term)));
    if (term.kind == IdxTermGather && term.numIndices == 0)
      llvm::append_range(operands, ownIndices);
    Expected<const Array &> read = addRead(planner, term, operands, result,
                                           /*isAlone=*/terms.size() == 1);
    if (!read)
      return read.takeError();
    reads.push_back(&*read);
    inputs = inputs.drop_front(countOperands(term));
  }
  if (reads.front() != &result)
    planner.addStep([terms = terms.vec(), reads, &result](FunctionBuilder &b) {
      emitMap(b, terms, reads, result);
    });
  return Error::success();
}

Error frontend::planOp(CallPlanner &planner, const IdxFusedMap &op) {
  Expected<ArrayRef<IdxTerm>> terms = readTerms(op.expression);
  if (!terms)
    return terms.takeError();
  Expected<Shape> shape = planner.readShape("'shape'", op.shape);
  if (!shape)
    return shape.takeError();
  Expected<Arrays> inputs = takeInputs(planner, *terms);
  if (!inputs)
    return inputs.takeError();
  planner.addRowWidth(*shape);
  return addExpression(
      planner, *terms, *inputs,
      planner.addResult("out", getValueElement(*terms), *shape));
}

Error frontend::planOp(CallPlanner &planner, const IdxFusedSum &op) {
  Expected<ArrayRef<IdxTerm>> terms = readTerms(op.expression);
  if (!terms)
    return terms.takeError();
  Expected<Shape> shape = planner.readShape("'shape'", op.shape);
  if (!shape)
    return shape.takeError();
  Expected<Shape> outShape = planner.readShape("'outShape'", op.outShape);
  if (!outShape)
    return outShape.takeError();
  Expected<Arrays> inputs = takeInputs(planner, *terms);
  if (!inputs)
    return inputs.takeError();

  const Array &source = planner.addTemporary(getValueElement(*terms), *shape);
  if (Error error = checkSummable(source))
    return error;
  if (Error error = planner.checkSummedDown("'outShape'", *outShape, *shape,
                                            "that of the expression", source))
    return error;
  if (Error error = addExpression(planner, *terms, *inputs, source))
    return error;
  planner.addRowWidth(*shape);
  const Array &out = planner.addResult("out", source.element, *outShape);
  planner.addStep([&source, &out](FunctionBuilder &b) {
    b.set(&out, SumToOp::create(b, b.get(&source), b.get(&out)).getResult());
  });
  return Error::success();
}

Error frontend::planFusedScatter(CallPlanner &planner,
                                 const IdxScatterReduce &op) {
  Expected<ArrayRef<IdxTerm>> terms = readTerms(op.expression);
  if (!terms)
    return terms.takeError();
  Expected<Arrays> inputs = takeInputs(planner, *terms);
  if (!inputs)
    return inputs.takeError();
  bool hasDest = !op.destination.zeros;
  if (Error error = planner.expectOperands(hasDest ? 1 : 0))
    return error;

  return finishScatter(
      planner, op, hasDest ? &planner.takeOperand("dest") : nullptr,
      [&](const Indexing &rows) -> Expected<const Array &> {
        const Array &updates =
            planner.addTemporary(getValueElement(*terms), rows.addressedShape);
        if (Error error =
                addExpression(planner, *terms, *inputs, updates, rows.indices))
          return error;
        return updates;
      });
}

Error frontend::planOp(CallPlanner &planner, const IdxFusedScatterAdd &op) {
  IdxScatterReduce sum{};
  sum.addressing = op.addressing;
  sum.destination = op.destination;
  sum.expression = op.expression;
  return planFusedScatter(planner, sum);
}
