//===- Extractions.cpp - Converts extractions in linalg bodies ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A gather arrives as a `tensor.extract` in the body of a `linalg.generic`. It
// becomes an `idx.gather` over the loops that its position depends on, which
// the body then takes as an input.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Coordinates.h"
#include "Conversion/Import/Torch/Conversions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// What a position is computed from
//===----------------------------------------------------------------------===//

namespace {
/// The part of a body that computes some values.
struct Slice {
  Slice(linalg::GenericOp op, ValueRange values);

  /// The arguments of the body, and its `linalg.index` ops.
  SmallVector<Value> leaves;
  /// The others, in their order.
  SmallVector<Operation *> ops;
};
} // namespace

Slice::Slice(linalg::GenericOp op, ValueRange values) {
  SetVector<Value> needed(values.begin(), values.end());
  for (Operation &inner : llvm::reverse(*op.getBlock())) {
    if (llvm::none_of(inner.getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    if (isa<linalg::IndexOp>(inner))
      leaves.push_back(inner.getResult(0));
    else
      ops.push_back(&inner);
    needed.insert_range(inner.getOperands());
  }
  std::reverse(ops.begin(), ops.end());
  for (Value argument : op.getBlock()->getArguments())
    if (needed.contains(argument))
      leaves.push_back(argument);
}

/// Returns the input that `leaf` is an element of, or null.
static OpOperand *getInput(linalg::GenericOp op, Value leaf) {
  auto argument = dyn_cast<BlockArgument>(leaf);
  return argument ? op.getMatchingOpOperand(argument) : nullptr;
}

static bool canHoist(linalg::GenericOp op, tensor::ExtractOp extract) {
  Slice slice(op, extract.getResult());
  auto isPure = [&](Operation *inner) {
    auto read = dyn_cast<tensor::ExtractOp>(inner);
    return inner->getNumRegions() == 0 && isMemoryEffectFree(inner) &&
           (!read || (isDataTensor(read.getTensor().getType()) &&
                      read.getTensor().getParentBlock() != op.getBlock()));
  };
  auto isPlainInput = [&](Value leaf) {
    OpOperand *input = getInput(op, leaf);
    return !input ||
           (op.isDpsInput(input) && isDataTensor(input->get().getType()) &&
            op.getMatchingIndexingMap(input).isProjectedPermutation(
                /*allowZeroInResults=*/true));
  };
  return op.hasPureTensorSemantics() && op.getNumLoops() <= kMaxRank &&
         llvm::all_of(slice.ops, isPure) &&
         llvm::all_of(slice.leaves, isPlainInput);
}

bool torch::gathers(linalg::GenericOp op) {
  return llvm::any_of(op.getOps<tensor::ExtractOp>(), [&](auto extract) {
    Slice slice(op, extract.getIndices());
    return llvm::any_of(slice.leaves, llvm::IsaPred<BlockArgument>) ||
           llvm::any_of(slice.ops, llvm::IsaPred<tensor::ExtractOp>);
  });
}

//===----------------------------------------------------------------------===//
// Hoisting
//===----------------------------------------------------------------------===//

namespace {
class Hoisting {
public:
  Hoisting(linalg::GenericOp op, PatternRewriter &rewriter, OutOfBounds mode)
      : op(op), rewriter(rewriter), b(op.getLoc(), rewriter), domain{b, {}},
        mode(mode) {
    auto extents = llvm::map_to_vector(
        cast<linalg::LinalgOp>(*op).createLoopRanges(b, op.getLoc()),
        [&](Range loop) { return Int(b, loop.size); });
    for (auto [extent, known] :
         llvm::zip_equal(extents, op.getStaticLoopRanges()))
      domain.extents.push_back(ShapedType::isStatic(known) ? known : extent);
  }

  /// What `extract` depends on must have been hoisted.
  void hoist(tensor::ExtractOp extract);

  /// Removes what is no longer needed of the op.
  void finish();

private:
  Trace trace(Value scalar) {
    return {scalar, getWholePoint(b.getContext(), op.getNumLoops()),
            op.getBlock()};
  }

  Spread computeOutside(Value scalar);
  Spread gather(tensor::ExtractOp extract);
  void eraseChecks(tensor::ExtractOp extract);
  Value addInput(const Spread &spread, Type type);

  linalg::GenericOp op;
  PatternRewriter &rewriter;
  ImplicitLocOpBuilder b;
  Domain domain;
  OutOfBounds mode;
};
} // namespace

Spread Hoisting::computeOutside(Value scalar) {
  Slice slice(op, scalar);
  auto inputs = llvm::map_to_vector(slice.leaves, [&](Value leaf) {
    if (OpOperand *input = getInput(op, leaf))
      return Spread{input->get(),
                    Subscripts(op.getMatchingIndexingMap(input).getResults())};
    return Spread::count(
        b.getAffineDimExpr(leaf.getDefiningOp<linalg::IndexOp>().getDim()));
  });
  return domain.compute(scalar.getType(), inputs, [&](ValueRange elements) {
    IRMapping mapping;
    mapping.map(slice.leaves, elements);
    for (Operation *inner : slice.ops)
      b.clone(*inner, mapping);
    return mapping.lookupOrDefault(scalar);
  });
}

Spread Hoisting::gather(tensor::ExtractOp extract) {
  Value table = extract.getTensor();
  SmallVector<Coordinate> coordinates;
  SmallVector<Spread> starts;
  for (auto [axis, index] : llvm::enumerate(extract.getIndices())) {
    Start start = Start::absorb(trace(index), table, axis, /*window=*/1);
    if (start.values == Spread())
      start.values = computeOutside(index);
    starts.push_back(start.values);
    coordinates.push_back({start, AffineExpr()});
  }
  // With the loops that run once, the gather may be all that the op does.
  for (auto [loop, extent] : llvm::enumerate(domain.extents))
    if (extent.is(1))
      starts.push_back(Spread::count(b.getAffineDimExpr(loop)));
  Axes axes = getUsedAxes(starts);
  return {Restatement(domain, axes, table, coordinates, mode).createGather({}),
          llvm::map_to_vector<4>(
              axes, [&](int64_t axis) { return b.getAffineDimExpr(axis); })};
}

/// Erases the assertions that a position of `extract` is within its axis.
void Hoisting::eraseChecks(tensor::ExtractOp extract) {
  for (auto check : llvm::make_early_inc_range(op.getOps<cf::AssertOp>())) {
    Trace test = trace(check.getArg());
    bool isLower = test.getKind() == Trace::Kind::GreaterOrEqual;
    if ((!isLower && test.getKind() != Trace::Kind::Less) ||
        !test[0].getStored())
      continue;
    if (llvm::any_of(llvm::enumerate(extract.getIndices()), [&](auto index) {
          return test[0].getStored() == trace(index.value()).getStored() &&
                 (isLower
                      ? test[1].isZero()
                      : test[1].isExtentOf(extract.getTensor(), index.index()));
        }))
      rewriter.eraseOp(check);
  }
}

Value Hoisting::addInput(const Spread &spread, Type type) {
  auto [array, subscripts] = domain.trim(spread);
  unsigned position = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position,
              AffineMap::get(op.getNumLoops(), 0, subscripts, b.getContext()));
  rewriter.startOpModification(op);
  op.getInputsMutable().append(array);
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  Value element = op.getBlock()->insertArgument(position, type, b.getLoc());
  rewriter.finalizeOpModification(op);
  return element;
}

void Hoisting::hoist(tensor::ExtractOp extract) {
  // At plain coordinates, the tensor is an input as it is.
  Spread plain{extract.getTensor(), {}};
  for (auto [axis, index] : llvm::enumerate(extract.getIndices())) {
    std::optional<Spread> stored = trace(index).getStored();
    if (stored && !stored->array &&
        domain.staysWithin(stored->subscripts.front(), plain.array, axis))
      plain.subscripts.push_back(stored->subscripts.front());
  }
  bool isPlain = plain.subscripts.size() == extract.getIndices().size();
  if (!isPlain && mode == OutOfBounds::Error)
    eraseChecks(extract);
  rewriter.replaceOp(
      extract, addInput(isPlain ? plain : gather(extract), extract.getType()));
}

void Hoisting::finish() {
  for (Operation &inner :
       llvm::make_early_inc_range(llvm::reverse(*op.getBlock())))
    if (isOpTriviallyDead(&inner))
      rewriter.eraseOp(&inner);

  auto yielded = dyn_cast<BlockArgument>(op.getBlock()->back().getOperand(0));
  if (yielded && yielded.getOwner() == op.getBlock() &&
      op.getNumResults() == 1 && llvm::hasSingleElement(*op.getBlock())) {
    OpOperand *input = op.getMatchingOpOperand(yielded);
    if (op.getMatchingIndexingMap(input).isIdentity() &&
        op.getIndexingMapsArray().back().isIdentity())
      return replaceAndPrune(rewriter, op, input->get());
  }
  (void)linalg::deduplicateOperandsAndRemoveDeadResults(
      rewriter, op,
      /*removeOutputs=*/false);
}

LogicalResult torch::hoistExtractions(linalg::GenericOp op,
                                      PatternRewriter &rewriter,
                                      OutOfBounds mode) {
  auto extracts = llvm::filter_to_vector(
      op.getOps<tensor::ExtractOp>(),
      [&](tensor::ExtractOp extract) { return canHoist(op, extract); });
  if (extracts.empty())
    return rewriter.notifyMatchFailure(
        op, "it must extract from a tensor that idx takes, at positions that "
            "follow from its inputs and loops alone");
  // A device cannot ask a tensor for its extents.
  for (auto dim : llvm::make_early_inc_range(op.getOps<tensor::DimOp>()))
    if (areValuesDefinedAbove(dim->getOperands(), op.getRegion()))
      rewriter.moveOpBefore(dim, op);
  Hoisting hoisting(op, rewriter, mode);
  for (tensor::ExtractOp extract : extracts)
    hoisting.hoist(extract);
  hoisting.finish();
  return success();
}
