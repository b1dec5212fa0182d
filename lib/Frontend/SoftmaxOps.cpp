//===- SoftmaxOps.cpp - Softmax over equal indices ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both calls are a maximum, a sum of exponentials that are never stored, and a
// map.
//
//===----------------------------------------------------------------------===//

#include "Frontend/ElementKinds.h"
#include "Frontend/Planners.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

namespace {
/// Builds an expression whose floats are computed in one type.
class Formula {
public:
  using Term = uint32_t;

  explicit Formula(IdxElementType type) : type(type) {}

  Term read(const Array &array) {
    inputs.push_back(&array);
    return add(IdxTermRead, array.element, {});
  }

  Term gather(const Array &table, const Indexing &rows) {
    llvm::append_values(inputs, &table, rows.indices.front());
    Term term = add(IdxTermGather, table.element, {});
    terms.back().numIndices = 1;
    terms.back().addressing = rows.clauses;
    return term;
  }

  Term constant(double number) {
    Term term = add(IdxTermConstant, IdxElementF64, {});
    terms.back().real = number;
    return apply(IdxTermConvert, {term});
  }

  Term apply(IdxTermKind kind, ArrayRef<Term> arguments) {
    return add(kind, type, arguments);
  }

  /// Returns `tested == number ? special : usual`.
  Term unlessEqual(Term tested, double number, double special, Term usual) {
    Term isEqual = add(IdxTermEq, IdxElementI1, {tested, constant(number)});
    return apply(IdxTermWhere, {isEqual, constant(special), usual});
  }

  /// Returns what logits lose so that no exponential overflows: their maximum,
  /// unless that would make NaN of an infinity.
  Term getShift(Term maximum) {
    return unlessEqual(apply(IdxTermAbs, {maximum}), HUGE_VAL, 0, maximum);
  }

  Error writeTo(CallPlanner &planner, Term value, const Array &result) {
    add(IdxTermConvert, result.element, {value});
    return addExpression(planner, terms, inputs, result);
  }

private:
  Term add(IdxTermKind kind, IdxElementType element, ArrayRef<Term> arguments) {
    IdxTerm &term = terms.emplace_back();
    term.kind = kind;
    term.elementType = element;
    llvm::copy(arguments, term.arguments);
    return terms.size() - 1;
  }

  IdxElementType type;
  SmallVector<IdxTerm, 0> terms;
  Arrays inputs;
};

/// For each row, its highest logit, and the sum of the exponentials of its
/// shifted logits.
struct Statistics {
  Formula::Term getShifted(Formula &formula) const {
    Formula::Term own = formula.read(*logits);
    return formula.apply(
        IdxTermSub, {own, formula.getShift(formula.gather(*maxima, rows))});
  }

  const Array *logits;
  Indexing rows;
  const Array *maxima;
  const Array *sums;
};
} // namespace

static Expected<Indexing> takeRows(CallPlanner &planner, const Array &logits,
                                   int64_t axis, int64_t size) {
  const Array &index = planner.takeOperand("index");
  Expected<int64_t> first = findAxes(logits, axis, index.shape.size());
  if (!first)
    return first.takeError();
  if (Error error = planner.readShape("'size'", {1, {size}}).takeError())
    return error;
  Shape table(ArrayRef(logits.shape).take_front(*first));
  table.push_back(size);
  llvm::append_range(
      table, ArrayRef(logits.shape).drop_front(*first + index.shape.size()));
  IdxAddressing addressing{};
  addressing.axis = *first;
  return Indexing::get(planner, "the rows", table, {&index}, addressing);
}

static Expected<Statistics> addStatistics(CallPlanner &planner, int64_t axis,
                                          int64_t size) {
  if (Error error = planner.expectOperands(2))
    return error;
  const Array &logits = planner.takeOperand("logits");
  if (!isRealFloat(logits.element))
    return refuse(IdxStatusTypeError,
                  "{0} must hold real floats of 16 bits or more, but holds {1}",
                  quote(logits), getNumPyName(logits.element));
  Expected<Indexing> rows = takeRows(planner, logits, axis, size);
  if (!rows)
    return rows.takeError();
  planner.addWidths(rows->getRowShape());

  IdxElementType wide = getComputedElement(logits.element);
  Statistics found{&logits, *rows,
                   &planner.addTemporary(logits.element, rows->table),
                   &planner.addTemporary(wide, rows->table)};
  IdxScatterReduce maximum{};
  maximum.reduction = IdxReductionMax;
  maximum.excludeSelf = true;
  if (Error error =
          addScatter(planner, maximum, *rows, {&logits, found.maxima}))
    return error;

  // The first scatter has reported the bad indices.
  found.rows.clauses.outOfBounds = IdxOutOfBoundsDrop;
  Formula formula(wide);
  const Array &powers = planner.addTemporary(wide, logits.shape);
  if (Error error = formula.writeTo(
          planner, formula.apply(IdxTermExp, {found.getShifted(formula)}),
          powers))
    return error;
  if (Error error = addScatter(planner, IdxScatterReduce{}, found.rows,
                               {&powers, found.sums}))
    return error;
  return found;
}

Error frontend::planOp(CallPlanner &planner, const IdxScatterSoftmax &op) {
  Expected<Statistics> found = addStatistics(planner, op.axis, op.size);
  if (!found)
    return found.takeError();
  Formula formula(found->sums->element);
  Formula::Term shifted = found->getShifted(formula),
                sum = formula.gather(*found->sums, found->rows);
  Formula::Term share =
      op.log ? formula.apply(IdxTermSub,
                             {shifted, formula.apply(IdxTermLog, {sum})})
             : formula.apply(IdxTermDiv,
                             {formula.apply(IdxTermExp, {shifted}), sum});
  return formula.writeTo(
      planner, formula.unlessEqual(sum, 0, op.log ? -HUGE_VAL : 0, share),
      planner.addResult("out", found->logits->element, found->logits->shape));
}

Error frontend::planOp(CallPlanner &planner, const IdxScatterLogSumExp &op) {
  Expected<Statistics> found = addStatistics(planner, op.axis, op.size);
  if (!found)
    return found.takeError();
  Formula formula(found->sums->element);
  Formula::Term log = formula.apply(IdxTermLog, {formula.read(*found->sums)});
  Formula::Term shift = formula.getShift(formula.read(*found->maxima));
  return formula.writeTo(
      planner, formula.apply(IdxTermAdd, {log, shift}),
      planner.addResult("out", found->logits->element, found->rows.table));
}
