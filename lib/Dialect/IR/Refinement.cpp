//===- Refinement.cpp - Makes dynamic extents and bounds static -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What becomes static is no longer checked at run time, but by the verifier. So
// an op that is sure to fail cannot be refined. It becomes an assertion, which
// keeps both the error and valid IR, as its branch may never run.
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Refinement.h"

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::idx;

/// Returns what the verifier has against `op`, if anything.
static std::optional<std::string> findViolation(Operation *op) {
  std::optional<std::string> message;
  // The context's handlers also see the diagnostics of other threads.
  uint64_t thread = llvm::get_threadid();
  ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &found) {
    if (llvm::get_threadid() != thread)
      return failure();
    message = found.str();
    return success();
  });
  (void)op->getName().verifyInvariants(op);
  return message;
}

static bool foldConstantBounds(StridedSliceGradOp op) {
  SmallVector<Value> stillDynamic;
  auto operand = op.getDynamicBounds().begin();
  auto refine = [&](std::optional<int64_t> bound) {
    if (bound != ShapedType::kDynamic)
      return bound;
    Value value = *operand++;
    bound = getConstantIntValue(value).value_or(ShapedType::kDynamic);
    if (bound == ShapedType::kDynamic)
      stillDynamic.push_back(value);
    return bound;
  };
  SmallVector<Attribute> slices;
  for (SliceAttr slice : op.getSlices().getAsRange<SliceAttr>()) {
    auto bounds = llvm::map_to_vector(slice.getBounds(), refine);
    slices.push_back(
        SliceAttr::get(op.getContext(), bounds[0], bounds[1], bounds[2]));
  }
  if (stillDynamic.size() == op.getDynamicBounds().size())
    return false;
  op.setSlicesAttr(ArrayAttr::get(op.getContext(), slices));
  op.getDynamicBoundsMutable().assign(stillDynamic);
  return true;
}

static bool foldConstantExtents(SortIndicesOp op) {
  Builder builder(op.getContext());
  auto extents =
      getMixedValues(op.getExtents(), op.getDynamicExtents(), builder);
  if (failed(foldDynamicIndexList(extents, /*onlyNonNegative=*/true)))
    return false;
  auto [constants, values] = decomposeMixedValues(extents);
  op.setExtents(constants);
  op.getDynamicExtentsMutable().assign(values);
  return true;
}

/// Returns whether it changed `op`.
static bool refine(DestinationStyleOpInterface op) {
  bool isChanged = succeeded(tensor::foldTensorCast(op));
  for (OpResult result : op->getResults())
    result.setType(op.getTiedOpOperand(result)->get().getType());
  if (auto slice = dyn_cast<StridedSliceGradOp>(*op))
    isChanged |= foldConstantBounds(slice);
  if (auto sort = dyn_cast<SortIndicesOp>(*op))
    isChanged |= foldConstantExtents(sort);
  return isChanged;
}

/// Replaces `op` with `refined`, whose results may have other static extents.
static void replaceWithCasts(PatternRewriter &rewriter, Operation *op,
                             Operation *refined) {
  SmallVector<Value> results;
  for (auto [result, type] :
       llvm::zip_equal(refined->getResults(), op->getResultTypes()))
    results.push_back(
        result.getType() == type
            ? Value(result)
            : tensor::CastOp::create(rewriter, op->getLoc(), type, result));
  rewriter.replaceOp(op, results);
}

/// Stands in for the check that `op` made of its destination before `cast`.
static void assertCastHolds(PatternRewriter &rewriter, Operation *op,
                            tensor::CastOp cast) {
  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  for (auto [axis, extent] : llvm::enumerate(cast.getType().getShape())) {
    if (extent == cast.getSource().getType().getShape()[axis])
      continue;
    Value found = b.createOrFold<tensor::DimOp>(cast.getSource(), axis);
    Value holds = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::eq, found,
        arith::ConstantIndexOp::create(b, extent));
    cf::AssertOp::create(
        b, holds,
        llvm::formatv(
            "'{0}' op must have a destination with the extent {1} on axis {2}",
            op->getName(), extent, axis)
            .str());
  }
}

namespace {
/// It outranks upstream's folding of casts into destination-style ops, which
/// does not ask whether the result is valid.
struct RefineOperands final : RewritePattern {
  RefineOperands(StringRef name, MLIRContext *context)
      : RewritePattern(name, /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    OwningOpRef<Operation *> refined = op->clone();
    if (!refine(cast<DestinationStyleOpInterface>(*refined)))
      return rewriter.notifyMatchFailure(op, "nothing becomes static");

    std::optional<std::string> violation = findViolation(*refined);
    if (!violation) {
      replaceWithCasts(rewriter, op, rewriter.insert(refined.release()));
      return success();
    }
    ImplicitLocOpBuilder b(op->getLoc(), rewriter);
    cf::AssertOp::create(b, arith::ConstantOp::create(b, b.getBoolAttr(false)),
                         *violation);
    OperandRange inits = cast<DestinationStyleOpInterface>(op).getDpsInits();
    rewriter.replaceOp(op, inits.take_front(op->getNumResults()));
    return success();
  }
};

/// Moves a cast that makes a result more static to its destination.
struct RefineResults final : RewritePattern {
  RefineResults(StringRef name, MLIRContext *context)
      : RewritePattern(name, /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    for (OpResult result : op->getResults()) {
      for (Operation *user : result.getUsers()) {
        // In another block, the cast may hold only under a condition.
        auto castOp = dyn_cast<tensor::CastOp>(user);
        if (tensor::canFoldIntoProducerOp(castOp) &&
            castOp.getType() != result.getType() &&
            user->getBlock() == op->getBlock() &&
            succeeded(refineResult(rewriter, result, castOp.getType())))
          return success();
      }
    }
    return rewriter.notifyMatchFailure(op, "no result becomes static");
  }

  static LogicalResult refineResult(PatternRewriter &rewriter, OpResult result,
                                    Type type) {
    auto op = cast<DestinationStyleOpInterface>(result.getOwner());
    OpOperand *init = op.getTiedOpOperand(result);
    OpBuilder detached(op.getContext());
    OwningOpRef<tensor::CastOp> dest =
        tensor::CastOp::create(detached, op.getLoc(), type, init->get());
    OwningOpRef<Operation *> refined = op->clone();
    refined->setOperand(init->getOperandNumber(), dest->getResult());
    refined->getResult(result.getResultNumber()).setType(type);
    if (findViolation(*refined))
      return failure();
    assertCastHolds(rewriter, op, *dest);
    rewriter.insert(dest.release());
    replaceWithCasts(rewriter, op, rewriter.insert(refined.release()));
    return success();
  }
};
} // namespace

void idx::populateRefinementPatterns(RewritePatternSet &patterns,
                                     StringRef name) {
  patterns.add<RefineOperands, RefineResults>(name, patterns.getContext());
}
