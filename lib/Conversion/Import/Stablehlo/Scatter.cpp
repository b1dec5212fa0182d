//===- Scatter.cpp - Converts stablehlo.scatter ---------------------------===//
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
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

//===----------------------------------------------------------------------===//
// The body
//===----------------------------------------------------------------------===//

namespace {
/// What a body does to one table.
struct Update {
  CombinerKind kind;
  bool subtracts = false;
};
} // namespace

/// Returns the direction of `test`, if it compares one `part` of two values.
static std::string matchOrder(Value test, StringRef part, Value lhs,
                              Value rhs) {
  auto isPartOf = [&](Value value, Value whole) {
    return isStablehlo(value.getDefiningOp(), part, 1) &&
           value.getDefiningOp()->getOperand(0) == whole;
  };
  Operation *op = test.getDefiningOp();
  if (!isStablehlo(op, "compare", 2) || !isPartOf(op->getOperand(0), lhs) ||
      !isPartOf(op->getOperand(1), rhs))
    return "";
  return getCase(op->getAttr("comparison_direction"));
}

/// Matches JAX's extreme of complex numbers, which orders them by their real
/// parts and then by the imaginary ones.
static std::optional<Update> matchComplexExtreme(Operation *op, Value old,
                                                 Value update) {
  Operation *test = op->getOperand(0).getDefiningOp();
  if (op->getOperand(1) != old || op->getOperand(2) != update ||
      !isStablehlo(test, "select", 3) ||
      matchOrder(test->getOperand(0), "real", old, update) != "EQ")
    return std::nullopt;
  std::string order = matchOrder(test->getOperand(2), "real", old, update);
  if ((order != "GT" && order != "LT") ||
      matchOrder(test->getOperand(1), "imag", old, update) != order)
    return std::nullopt;
  return Update{order == "GT" ? CombinerKind::Max : CombinerKind::Min};
}

static std::optional<Update> matchUpdate(Value result, Value old,
                                         Value update) {
  if (result == update)
    return Update{CombinerKind::Last};
  Operation *op = result.getDefiningOp();
  Type type = getElementTypeOrSelf(result);
  if (isStablehlo(op, "select", 3) && isa<ComplexType>(type))
    return matchComplexExtreme(op, old, update);
  if (!op || !isStablehlo(op, getStablehloName(op), 2) ||
      !llvm::is_contained(op->getOperands(), old) ||
      !llvm::is_contained(op->getOperands(), update))
    return std::nullopt;

  using Kind = std::optional<CombinerKind>;
  StringRef name = getStablehloName(op);
  bool subtracts = name == "subtract" && op->getOperand(0) == old;
  Kind kind =
      type.isInteger(1)
          ? StringSwitch<Kind>(name)
                .Cases({"add", "maximum", "or"}, CombinerKind::Max)
                .Cases({"and", "minimum", "multiply"}, CombinerKind::Min)
                .Default(std::nullopt)
          : StringSwitch<Kind>(subtracts ? "add" : name)
                .Case("add", CombinerKind::Sum)
                .Case("multiply", CombinerKind::Prod)
                .Case("maximum", CombinerKind::Max)
                .Case("minimum", CombinerKind::Min)
                .Default(std::nullopt);
  if (!kind || !(isCombinable(*kind, type) || isa<ComplexType>(type)))
    return std::nullopt;
  return Update{*kind, subtracts};
}

static FailureOr<SmallVector<Update>> matchBody(Operation *op,
                                                PatternRewriter &rewriter) {
  size_t count = op->getNumResults();
  Operation *exit = getReturn(op, 2 * count, count);
  if (!exit)
    return rewriter.notifyMatchFailure(
        op, "its body must take two elements of each table, and return one, "
            "with no effects");
  Block &body = *exit->getBlock();
  SmallVector<Update> updates;
  for (size_t position : llvm::seq(count)) {
    Value result = exit->getOperand(position);
    Type type = getElementTypeOrSelf(op->getOperand(position));
    std::optional<Update> update = matchUpdate(
        result, body.getArgument(position), body.getArgument(count + position));
    if (!update || getElementTypeOrSelf(result) != type)
      return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
        reason << "its body must add, subtract, multiply, take an extreme or "
               << "overwrite, in a type for which idx does so, but it computes "
               << "result #" << position << " of " << type << " otherwise";
      });
    updates.push_back(*update);
  }
  return updates;
}

//===----------------------------------------------------------------------===//
// The scatter
//===----------------------------------------------------------------------===//

/// Emits `body` for each element of `arrays`, which have one shape.
static Value mapElements(ImplicitLocOpBuilder &b, Type type, ValueRange arrays,
                         Domain::Body body) {
  return Domain{b, getShape(b, arrays.front())}
      .compute(type, llvm::map_to_vector(arrays, Spread::whole), body)
      .array;
}

/// Finds the extreme real parts, and then the extreme imaginary parts among the
/// terms that have those.
static Value scatterComplexExtreme(ImplicitLocOpBuilder &b,
                                   const Restatement &restated,
                                   CombinerKind kind, Value updates,
                                   Value dest) {
  auto type = cast<ComplexType>(getElementTypeOrSelf(dest));
  auto partType = cast<FloatType>(type.getElementType());
  auto getRealParts = [&](Value terms) {
    return mapElements(b, partType, terms, [&](ValueRange term) -> Value {
      return complex::ReOp::create(b, term[0]);
    });
  };
  auto getRivalParts = [&](Value terms, Value best) {
    return mapElements(b, partType, {terms, best}, [&](ValueRange in) -> Value {
      Value ties = arith::CmpFOp::create(
          b, arith::CmpFPredicate::UEQ, complex::ReOp::create(b, in[0]), in[1]);
      Value part = complex::ImOp::create(b, in[0]);
      APFloat worst = APFloat::getInf(partType.getFloatSemantics(),
                                      /*Negative=*/kind == CombinerKind::Max);
      return arith::SelectOp::create(
          b, ties, part, arith::ConstantFloatOp::create(b, partType, worst));
    });
  };
  Value realUpdates = getRealParts(updates);
  Value real =
      restated.createScatter(kind, realUpdates, getRealParts(dest), {});
  Value rivals = getRivalParts(updates, restated.createGather(real, {}));
  Value imaginary =
      restated.createScatter(kind, rivals, getRivalParts(dest, real), {});
  return mapElements(
      b, type, {real, imaginary}, [&](ValueRange parts) -> Value {
        return complex::CreateOp::create(b, type, parts[0], parts[1]);
      });
}

/// Returns whether the tables of `op` have one shape, as do its updates.
static bool hasFittingOperands(Operation *op) {
  size_t count = op->getNumResults();
  if (count == 0 || op->getNumOperands() != 2 * count + 1)
    return false;
  ValueRange tables = op->getOperands().take_front(count);
  ValueRange updates = op->getOperands().take_back(count);
  return llvm::all_of(llvm::seq(count), [&](size_t position) {
    Type type = getElementTypeOrSelf(tables[position]);
    return tables[position].getType() == getTensorType(tables[0]).clone(type) &&
           updates[position].getType() == getTensorType(updates[0]).clone(type);
  });
}

LogicalResult hlo::convertScatter(Operation *op, PatternRewriter &rewriter) {
  if (failed(checkIsData(op, rewriter)))
    return failure();
  if (!hasFittingOperands(op))
    return rewriter.notifyMatchFailure(
        op, "it must take tables, indices, and updates of each table's type");
  size_t count = op->getNumResults();
  ValueRange tables = op->getOperands().take_front(count);
  ValueRange updates = op->getOperands().take_back(count);
  FailureOr<Windows> windows =
      Windows::get(op, tables[0], op->getOperand(count),
                   getTensorType(updates[0]), rewriter);
  if (failed(windows))
    return failure();
  FailureOr<SmallVector<Update>> body = matchBody(op, rewriter);
  if (failed(body))
    return failure();

  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Domain domain{b, getShape(b, updates[0])};
  // XLA skips the whole of a window that leaves the table.
  Restatement restated(domain, domain.getAxes(), tables[0],
                       windows->getCoordinates(), OutOfBounds::Drop);
  SmallVector<Value> results;
  for (auto [update, table, values] : llvm::zip_equal(*body, tables, updates)) {
    Type type = getElementTypeOrSelf(table);
    auto negate = [&](ValueRange term) { return emitNegation(b, term[0]); };
    Value terms =
        update.subtracts ? mapElements(b, type, values, negate) : values;
    results.push_back(
        isCombinable(update.kind, type)
            ? restated.createScatter(update.kind, terms, table,
                                     windows->getPromises())
            : scatterComplexExtreme(b, restated, update.kind, terms, table));
  }
  replaceAndPrune(rewriter, op, results);
  return success();
}
