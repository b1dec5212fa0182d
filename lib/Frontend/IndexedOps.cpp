//===- IndexedOps.cpp - Plans gathers, scatters and sorts -----------------===//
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
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

static_assert(OutOfBounds::Error == OutOfBounds(IdxOutOfBoundsError) &&
              OutOfBounds::Clamp == OutOfBounds(IdxOutOfBoundsClamp) &&
              OutOfBounds::Drop == OutOfBounds(IdxOutOfBoundsDrop) &&
              OutOfBounds::Assume == OutOfBounds(IdxOutOfBoundsAssume));

//===----------------------------------------------------------------------===//
// Gather
//===----------------------------------------------------------------------===//

void frontend::addGather(CallPlanner &planner, const Array &table,
                         const Indexing &rows, const Array &result) {
  planner.addStep([&table, rows, &result](FunctionBuilder &b) {
    auto op =
        GatherOp::create(b, b.get(&table), b.get(rows.indices), b.get(&result));
    rows.setClauses(op);
    b.set(&result, op.getResult());
  });
}

Error frontend::planOp(CallPlanner &planner, const IdxGather &op) {
  if (Error error = planner.expectOperands(1))
    return error;
  const Array &x = planner.takeOperand("x");
  Arrays indices = planner.takeOperands("index", planner.getNumOperandsLeft());
  Expected<Indexing> rows =
      Indexing::get(planner, quote(x), x.shape, indices, op.addressing);
  if (!rows)
    return rows.takeError();
  planner.addWidths(rows->getRowShape());
  addGather(planner, x, *rows,
            planner.addResult("rows", x.element, rows->addressedShape));
  return Error::success();
}

//===----------------------------------------------------------------------===//
// SortIndices
//===----------------------------------------------------------------------===//

static Shape getOrderShape(const Indexing &rows) {
  return {2, countElements(rows.indexShape)};
}

Expected<const Array &> frontend::addSort(CallPlanner &planner,
                                          const Indexing &rows, bool isResult) {
  ArrayRef<int64_t> table = rows.table;
  Shape extents(table.take_front(rows.clauses.batchDims));
  llvm::append_range(extents, table.slice(rows.clauses.axis, rows.numAxes));
  if (!mayFitIn63Bits(extents))
    return refuse(IdxStatusShapeError, "'shape' is too large for an array: {0}",
                  formatTuple(table));

  bool isShort = std::max(countElements(rows.indexShape),
                          countElements(extents)) < INT32_MAX;
  IdxElementType word = isShort ? IdxElementI32 : IdxElementI64;
  const Array &order =
      isResult ? planner.addResult("order", word, getOrderShape(rows))
               : planner.addTemporary(word, getOrderShape(rows));
  SmallVector<unsigned> numbers = planner.addNumbers(extents);
  planner.addStep([rows, numbers, &order](FunctionBuilder &b) {
    const IdxAddressing &clauses = rows.clauses;
    auto sort = SortIndicesOp::create(
        b, b.get(rows.indices), b.getNumbers(numbers), b.get(&order),
        Shape(numbers.size(), ShapedType::kDynamic), clauses.batchDims,
        clauses.packed, clauses.noWrap,
        /*clamp=*/clauses.outOfBounds == IdxOutOfBoundsClamp);
    b.set(&order, sort.getResult());
  });
  return order;
}

Error frontend::planOp(CallPlanner &planner, const IdxSortIndices &op) {
  Expected<Shape> table = planner.readShape("'shape'", op.shape);
  if (!table)
    return table.takeError();
  Arrays indices = planner.takeOperands("index", planner.getNumOperandsLeft());
  Expected<Indexing> rows =
      Indexing::get(planner, "'shape'", *table, indices, op.addressing);
  return rows ? addSort(planner, *rows, /*isResult=*/true).takeError()
              : rows.takeError();
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

static Error checkOrder(const CallPlanner &planner, const Array &order,
                        const Indexing &rows) {
  if (order.element != IdxElementI32 && order.element != IdxElementI64)
    return refuse(IdxStatusTypeError,
                  "{0} must hold int32 or int64, but holds {1}", quote(order),
                  getNumPyName(order.element));
  return planner.checkShape(order, getOrderShape(rows),
                            "as sort_indices gives for these indices");
}

static void addCopy(CallPlanner &planner, const Array &from, const Array &to) {
  planner.addStep([&from, &to](FunctionBuilder &b) {
    b.getContext()->loadDialect<bufferization::BufferizationDialect>();
    // One of the two types may be more static than the other.
    Value same = tensor::CastOp::create(b, b.get(&to).getType(), b.get(&from));
    auto copy =
        bufferization::MaterializeInDestinationOp::create(b, same, b.get(&to));
    b.set(&to, copy.getResult());
  });
}

static_assert(CombinerKind::Sum == CombinerKind(IdxReductionSum) &&
              CombinerKind::Mean == CombinerKind(IdxReductionMean) &&
              CombinerKind::Prod == CombinerKind(IdxReductionProd) &&
              CombinerKind::Max == CombinerKind(IdxReductionMax) &&
              CombinerKind::Min == CombinerKind(IdxReductionMin) &&
              CombinerKind::Last == CombinerKind(IdxReductionLast));

static Error checkReduction(const IdxScatterReduce &op, const Array &updates) {
  std::optional<CombinerKind> kind = symbolizeCombinerKind(op.reduction);
  if (!kind)
    return refuse(IdxStatusInvalidArgument,
                  "'reduction' must be an IdxReduction, but is {0}",
                  op.reduction);
  if (op.hasArg && !hasWinner(*kind))
    return refuse(
        IdxStatusInvalidArgument,
        "only 'max', 'min' and 'last' have an arg, but the reduction is '{0}'",
        stringifyCombinerKind(*kind));
  if (!hasWinner(*kind))
    return checkSummable(updates,
                         *kind == CombinerKind::Prod ? "multiplied" : "summed");
  if (*kind == CombinerKind::Last || updates.element == IdxElementI1 ||
      isInteger(updates.element) || isRealFloat(updates.element))
    return Error::success();
  return refuse(IdxStatusTypeError,
                "{0} is compared, so it must hold neither complex numbers nor "
                "8-bit floats, but has the element type {1}",
                quote(updates), getNumPyName(updates.element));
}

Error frontend::addScatter(CallPlanner &planner, const IdxScatterReduce &op,
                           const Indexing &rows, const ScatterArrays &arrays,
                           bool startsAsZeros) {
  if (Error error = checkReduction(op, *arrays.updates))
    return error;
  if (Error error = planner.checkShape(*arrays.updates, rows.addressedShape,
                                       "which the indices address"))
    return error;
  planner.addStep([=](FunctionBuilder &b) {
    auto finish = [&](auto scatter) {
      rows.setClauses(scatter);
      scatter.setSorted(op.sorted);
      scatter.setUnique(op.unique);
      scatter.setRelaxed(op.relaxed);
      scatter.setZeroInit(startsAsZeros);
      for (auto [array, result] :
           llvm::zip(Arrays{arrays.out, arrays.arg}, scatter->getResults()))
        b.set(array, result);
    };
    Value updates = b.get(arrays.updates), order = b.get(arrays.order),
          out = b.get(arrays.out);
    if (op.reduction == IdxReductionSum && (startsAsZeros || !op.excludeSelf))
      return finish(
          ScatterAddOp::create(b, updates, b.get(rows.indices), order, out));
    auto reduce = ScatterReduceOp::create(b, CombinerKind(op.reduction),
                                          updates, b.get(rows.indices), order,
                                          out, b.get(arrays.arg));
    reduce.setExcludeSelf(op.excludeSelf);
    finish(reduce);
  });
  return Error::success();
}

Error frontend::finishScatter(
    CallPlanner &planner, const IdxScatterReduce &op, Array *dest,
    function_ref<Expected<const Array &>(const Indexing &)> getUpdates) {
  const IdxDestination &destination = op.destination;
  if (!dest && destination.inPlace)
    return refuse(IdxStatusInvalidArgument,
                  "with 'inPlace', 'zeros' must be null, but is not");
  Expected<Shape> table =
      dest ? dest->shape : planner.readShape("'dest'", *destination.zeros);
  if (!table)
    return table.takeError();

  size_t numOrders = destination.hasOrder ? 1 : 0;
  if (Error error = planner.expectOperands(numOrders))
    return error;
  Arrays indices =
      planner.takeOperands("index", planner.getNumOperandsLeft() - numOrders);
  const Array *order = numOrders ? &planner.takeOperand("order") : nullptr;
  Expected<Indexing> rows = Indexing::get(
      planner, dest ? quote(*dest) : "'dest'", *table, indices, op.addressing);
  if (!rows)
    return rows.takeError();
  planner.addWidths(rows->getRowShape());

  Expected<const Array &> updates = getUpdates(*rows);
  if (!updates)
    return updates.takeError();
  if (Error error = dest ? checkSameElement(*dest, *updates) : Error::success())
    return error;
  if (Error error =
          order ? checkOrder(planner, *order, *rows) : Error::success())
    return error;

  const Array *out = &planner.addResult("out", updates->element, *table);
  if (destination.inPlace)
    dest->isOverwritten = true;
  else if (dest)
    addCopy(planner, *dest, *out);
  const Array *arg =
      op.hasArg ? &planner.addResult("arg", IdxElementI64, *table) : nullptr;
  return addScatter(planner, op, *rows, {&*updates, out, order, arg},
                    /*startsAsZeros=*/!dest);
}

Error frontend::planOp(CallPlanner &planner, const IdxScatterReduce &op) {
  if (op.expression.numTerms != 0)
    return planFusedScatter(planner, op);
  bool hasDest = !op.destination.zeros;
  if (Error error = planner.expectOperands(hasDest ? 2 : 1))
    return error;
  Array *dest = hasDest ? &planner.takeOperand("dest") : nullptr;
  const Array &updates = planner.takeOperand("updates");
  return finishScatter(
      planner, op, dest,
      [&](const Indexing &) -> Expected<const Array &> { return updates; });
}

Error frontend::planOp(CallPlanner &planner, const IdxScatterAdd &op) {
  IdxScatterReduce sum{};
  sum.addressing = op.addressing;
  sum.destination = op.destination;
  sum.sorted = op.sorted;
  sum.unique = op.unique;
  sum.relaxed = op.relaxed;
  return planOp(planner, sum);
}
