//===- Unflatten.cpp - Splits a loop that a body divides up ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// torch-mlir lists the indices and updates of a `scatter` by one loop over all
// elements. With a loop for each axis, it shows which indices only count, or
// are the same along a row.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Torch/Conversions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

namespace {
/// The remainders and quotients that turn a position into coordinates.
struct Division {
  Axes shape;
  SmallVector<Value> coordinates;
  SmallVector<Operation *> ops;
};
} // namespace

static std::optional<Division> matchDivision(linalg::IndexOp index,
                                             int64_t size) {
  Division division{{}, {}, {index}};
  for (Value rest = index; rest;) {
    arith::RemSIOp remainder;
    arith::DivSIOp quotient;
    for (Operation *user : rest.getUsers()) {
      if (isa<arith::RemSIOp>(user) && !remainder)
        remainder = cast<arith::RemSIOp>(user);
      else if (isa<arith::DivSIOp>(user) && !quotient)
        quotient = cast<arith::DivSIOp>(user);
      else
        return std::nullopt;
      if (user->getBlock() != index->getBlock())
        return std::nullopt;
      division.ops.push_back(user);
    }
    int64_t extent =
        remainder ? getConstantIntValue(remainder.getRhs()).value_or(0) : 0;
    if (extent <= 0 || size % extent != 0 ||
        (quotient && getConstantIntValue(quotient.getRhs()) != extent))
      return std::nullopt;
    size /= extent;
    division.shape.insert(division.shape.begin(), extent);
    division.coordinates.insert(division.coordinates.begin(), remainder);
    rest = quotient ? quotient.getResult() : Value();
  }
  if (size != 1 || division.shape.size() > kMaxRank)
    return std::nullopt;
  return division;
}

/// Returns whether `op` computes vectors or columns from its position alone.
static bool isFlat(linalg::GenericOp op) {
  auto isLine = [&](OpOperand &dest) {
    auto type = dyn_cast<RankedTensorType>(dest.get().getType());
    return isDataTensor(dest.get().getType()) && type.hasStaticShape() &&
           type.getRank() != 0 && type.getNumElements() == type.getDimSize(0) &&
           getAxis(op.getMatchingIndexingMap(&dest).getResult(0)) &&
           !op.payloadUsesValueFromOperand(&dest);
  };
  return op.getNumLoops() == 1 && op.getNumDpsInputs() == 0 &&
         llvm::all_of(op.getDpsInitsMutable(), isLine) &&
         llvm::hasSingleElement(op.getOps<linalg::IndexOp>()) &&
         !op.getOps<tensor::ExtractOp>().empty() &&
         llvm::all_of(*op.getBlock(), [](Operation &inner) {
           return inner.getNumRegions() == 0;
         });
}

LogicalResult torch::unflatten(linalg::GenericOp op, PatternRewriter &rewriter,
                               OutOfBounds mode) {
  std::optional<Division> division =
      isFlat(op) ? matchDivision(*op.getOps<linalg::IndexOp>().begin(),
                                 op.getStaticLoopRanges().front())
                 : std::nullopt;
  if (!division)
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Domain domain{b, Shape(division->shape.begin(), division->shape.end())};
  size_t rank = division->shape.size();
  auto dests = llvm::map_to_vector(op.getResults(), [&](Value result) {
    return domain.createEmpty(domain.getAxes(), getElementTypeOrSelf(result));
  });
  auto emitBody = [&](OpBuilder &, Location, ValueRange) {
    IRMapping mapping;
    for (auto [loop, coordinate] : llvm::enumerate(division->coordinates))
      mapping.map(coordinate, linalg::IndexOp::create(b, loop));
    for (Operation &inner : *op.getBlock())
      if (!llvm::is_contained(division->ops, &inner))
        b.clone(inner, mapping);
  };
  auto nest = linalg::GenericOp::create(
      b, ValueRange(dests).getTypes(), ValueRange(), dests,
      SmallVector<AffineMap>(dests.size(), b.getMultiDimIdentityMap(rank)),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      emitBody);

  SmallVector<Value> results;
  for (auto [old, result] :
       llvm::zip_equal(op.getResults(), nest.getResults())) {
    Value flat = flatten(b, result);
    results.push_back(insertUnitAxes(
        b, flat,
        llvm::to_vector(llvm::seq<int64_t>(1, getTensorType(old).getRank()))));
  }
  replaceAndPrune(rewriter, op, results);
  rewriter.setInsertionPoint(nest);
  (void)hoistExtractions(nest, rewriter, mode);
  return success();
}
