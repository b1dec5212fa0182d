//===- Computations.cpp - Lowers StableHLO's arithmetic to linalg ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Scalars.h"
#include "Conversion/Import/Stablehlo/Elements.h"
#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

//===----------------------------------------------------------------------===//
// Element-wise ops
//===----------------------------------------------------------------------===//

namespace {
struct LowerElementwise final : RewritePattern {
  explicit LowerElementwise(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/0, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    ScalarEmitter emit = findScalarEmitter(op);
    if (!emit || failed(checkIsData(op, rewriter)))
      return failure();
    RankedTensorType type = getTensorType(op->getResult(0));
    // The bounds of a clamp and the condition of a select may have no axes.
    Value whole = op->getOperand(op->getNumOperands() / 2);
    for (Value operand : op->getOperands())
      if ((operand == whole || getTensorType(operand).getRank() != 0) &&
          failed(verifyCompatibleShape(operand.getType(), type)))
        return rewriter.notifyMatchFailure(op, "its shapes must be equal");

    ImplicitLocOpBuilder b(op->getLoc(), rewriter);
    SmallVector<Spread> inputs;
    for (Value operand : op->getOperands())
      if (!findElement(operand))
        inputs.push_back(Spread::whole(operand));
    auto body = [&](ValueRange elements) {
      auto element = elements.begin();
      return emit(b, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
                    Attribute constant = findElement(operand);
                    return constant
                               ? createElement(b, constant,
                                               getElementTypeOrSelf(operand))
                               : *element++;
                  }));
    };
    Domain domain{b, getShape(b, whole)};
    replaceAndPrune(
        rewriter, op,
        domain.compute(domain.getAxes(), type.getElementType(), inputs, body)
            .array);
    return success();
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// StableHLO's ops are judged by name, since they may not be registered.
static bool mayHaveEffects(Operation &op) {
  StringRef name = getStablehloName(&op);
  if (name.empty())
    return !isMemoryEffectFree(&op) && !isSelectCall(&op);
  return op.getNumRegions() != 0 ||
         llvm::is_contained(
             {"composite", "custom_call", "infeed", "outfeed", "recv", "send"},
             name);
}

Operation *hlo::getReturn(Operation *op, size_t numArguments,
                          size_t numResults) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return nullptr;
  Block &body = op->getRegion(0).front();
  auto areElements = [](TypeRange types, size_t count) {
    return types.size() == count && llvm::all_of(types, [](Type type) {
             return isDataTensor(type) && cast<ShapedType>(type).getRank() == 0;
           });
  };
  bool fits = !body.empty() && getStablehloName(&body.back()) == "return" &&
              areElements(body.getArgumentTypes(), numArguments) &&
              areElements(body.back().getOperandTypes(), numResults) &&
              llvm::none_of(body, mayHaveEffects);
  return fits ? &body.back() : nullptr;
}

Operation *hlo::getCombiningOp(Operation *op) {
  Operation *exit = getReturn(op, 2, 1);
  Operation *combining = exit ? exit->getOperand(0).getDefiningOp() : nullptr;
  if (!combining || combining->getNumOperands() != 2 ||
      !llvm::all_of(exit->getBlock()->getArguments(), [&](Value argument) {
        return llvm::is_contained(combining->getOperands(), argument);
      }))
    return nullptr;
  return combining;
}

/// Returns whether `emitElement` can compute `value`, which `body` uses.
static bool isComputedIn(Block &body, Value value) {
  if (findElement(value))
    return true;
  Operation *op = value.getDefiningOp();
  return value.getParentBlock() == &body && (!op || findScalarEmitter(op));
}

static Value emitElement(ImplicitLocOpBuilder &b, Value value,
                         IRMapping &elements) {
  if (Value known = elements.lookupOrNull(value))
    return known;
  if (Attribute constant = findElement(value))
    return createElement(b, constant, getElementTypeOrSelf(value));
  Operation *op = value.getDefiningOp();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return emitElement(b, operand, elements);
  });
  elements.map(value, findScalarEmitter(op)(b, operands));
  return elements.lookup(value);
}

/// Emits a `linalg.generic` that reduces along the loops that `dests` lack.
static ValueRange
emitReduction(ImplicitLocOpBuilder &b, size_t numLoops, ArrayRef<Spread> inputs,
              ArrayRef<Spread> dests,
              function_ref<SmallVector<Value>(ValueRange)> body) {
  SmallVector<Value> arrays;
  SmallVector<AffineMap> maps;
  for (const Spread &operand : llvm::concat<const Spread>(inputs, dests)) {
    arrays.push_back(operand.array);
    maps.push_back(
        AffineMap::get(numLoops, 0, operand.subscripts, b.getContext()));
  }
  SmallVector<utils::IteratorType> iterators(numLoops,
                                             utils::IteratorType::reduction);
  for (int64_t loop : getUsedAxes(dests))
    iterators[loop] = utils::IteratorType::parallel;
  ValueRange outputs = ValueRange(arrays).drop_front(inputs.size());
  return linalg::GenericOp::create(
             b, outputs.getTypes(),
             ValueRange(arrays).take_front(inputs.size()), outputs, maps,
             iterators,
             [&](OpBuilder &, Location, ValueRange elements) {
               linalg::YieldOp::create(b, body(elements));
             })
      .getResults();
}

static bool canLowerReduce(Operation *op, Operation *exit) {
  size_t count = op->getNumResults();
  if (!exit || count == 0 || op->getNumOperands() != 2 * count)
    return false;
  Block &body = *exit->getBlock();
  for (size_t position : llvm::seq(count)) {
    Type element = op->getOperand(count + position).getType();
    if (op->getOperand(position).getType() !=
            getTensorType(op->getOperand(0))
                .clone(getElementTypeOrSelf(element)) ||
        !llvm::all_equal({element, body.getArgument(position).getType(),
                          body.getArgument(count + position).getType(),
                          exit->getOperand(position).getType()}))
      return false;
  }
  return llvm::all_of(body, [&](Operation &inner) {
    return llvm::all_of(inner.getOperands(), [&](Value operand) {
      return isDataTensor(operand.getType()) && isComputedIn(body, operand);
    });
  });
}

static LogicalResult lowerReduce(Operation *op, PatternRewriter &rewriter) {
  size_t count = op->getNumResults();
  Operation *exit = getReturn(op, 2 * count, count);
  std::optional<Axes> reduced = getIntegers(op->getAttr("dimensions"));
  if (failed(checkIsData(op, rewriter)) || !canLowerReduce(op, exit) ||
      !reduced)
    return failure();

  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Domain domain{b, getShape(b, op->getOperand(0))};
  Axes kept = llvm::filter_to_vector(domain.getAxes(), [&](int64_t axis) {
    return !llvm::is_contained(*reduced, axis);
  });
  SmallVector<Spread> inputs, dests;
  for (size_t position : llvm::seq(count)) {
    inputs.push_back(Spread::whole(op->getOperand(position)));
    dests.push_back(domain.broadcast(
        Spread::whole(op->getOperand(count + position)), kept));
  }
  auto body = [&](ValueRange elements) {
    IRMapping known;
    ValueRange arguments = exit->getBlock()->getArguments();
    known.map(arguments.take_front(count), elements.take_back(count));
    known.map(arguments.take_back(count), elements.take_front(count));
    return llvm::map_to_vector(exit->getOperands(), [&](Value result) {
      return emitElement(b, result, known);
    });
  };
  replaceAndPrune(rewriter, op,
                  emitReduction(b, domain.extents.size(), inputs, dests, body));
  return success();
}

//===----------------------------------------------------------------------===//
// Products of matrices
//===----------------------------------------------------------------------===//

namespace {
/// One factor of a `dot_general`.
struct Factor {
  Spread elements;
  Axes batches;
  Axes contracted;
};
} // namespace

static std::optional<Factor> getFactor(Value array, StringRef side,
                                       DictionaryAttr fields) {
  auto batches = getIntegers(fields.get((side + "_batching_dimensions").str()));
  auto contracted =
      getIntegers(fields.get((side + "_contracting_dimensions").str()));
  int64_t rank = getTensorType(array).getRank();
  if (!batches || !contracted || !isComputable(getElementTypeOrSelf(array)) ||
      !areDistinctAxes(
          llvm::to_vector(llvm::concat<int64_t>(*batches, *contracted)), rank))
    return std::nullopt;
  return Factor{{array, Subscripts(rank)}, *batches, *contracted};
}

/// Gives the factors their subscripts: the batches, the other axes of each that
/// the result has, and then the contracted ones.
static Shape assignLoops(ImplicitLocOpBuilder &b, Factor &lhs, Factor &rhs) {
  Shape loops;
  auto addLoop = [&](Factor &factor, int64_t axis) {
    loops.push_back(getShape(b, factor.elements.array)[axis]);
    return factor.elements.subscripts[axis] =
               b.getAffineDimExpr(loops.size() - 1);
  };
  for (auto [left, right] : llvm::zip_equal(lhs.batches, rhs.batches))
    rhs.elements.subscripts[right] = addLoop(lhs, left);
  for (Factor *factor : {&lhs, &rhs})
    for (int64_t axis : llvm::seq(factor->elements.subscripts.size()))
      if (!factor->elements.subscripts[axis] &&
          !llvm::is_contained(factor->contracted, axis))
        addLoop(*factor, axis);
  for (auto [left, right] : llvm::zip_equal(lhs.contracted, rhs.contracted))
    rhs.elements.subscripts[right] = addLoop(lhs, left);
  return loops;
}

static LogicalResult lowerDot(Operation *op, PatternRewriter &rewriter) {
  DictionaryAttr fields = getFields(op->getAttr("dot_dimension_numbers"));
  if (!isStablehlo(op, "dot_general", 2) || !fields ||
      failed(checkIsData(op, rewriter)))
    return failure();
  std::optional<Factor> lhs = getFactor(op->getOperand(0), "lhs", fields);
  std::optional<Factor> rhs = getFactor(op->getOperand(1), "rhs", fields);
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (!lhs || !rhs || !isComputable(type) ||
      lhs->batches.size() != rhs->batches.size() ||
      lhs->contracted.size() != rhs->contracted.size())
    return failure();

  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  Domain domain{b, assignLoops(b, *lhs, *rhs)};
  Axes kept = domain.getAxes();
  kept.pop_back_n(lhs->contracted.size());
  Type wide = type.isF16() || type.isBF16() ? b.getF32Type() : type;
  Spread sums = domain.compute(kept, wide, {},
                               [&](ValueRange) { return getZero(b, wide); });
  auto body = [&](ValueRange elements) -> SmallVector<Value> {
    Value term = findBinaryEmitter("multiply", wide)(
        b, {emitConversion(b, elements[0], wide),
            emitConversion(b, elements[1], wide)});
    return {findBinaryEmitter("add", wide)(b, {elements[2], term})};
  };
  sums.array = emitReduction(b, domain.extents.size(),
                             {lhs->elements, rhs->elements}, sums, body)[0];
  if (wide != type)
    sums = domain.compute(type, sums, [&](ValueRange sum) {
      return emitConversion(b, sum[0], type);
    });
  replaceAndPrune(rewriter, op, sums.array);
  return success();
}

void hlo::populateComputationPatterns(RewritePatternSet &patterns) {
  patterns.add<LowerElementwise>(patterns.getContext());
  addPattern(patterns, "stablehlo.dot_general", lowerDot);
  addPattern(patterns, "stablehlo.reduce", lowerReduce);
}
