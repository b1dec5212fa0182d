//===- TorchToIdx.cpp - Converts what torch-mlir and IREE emit ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Torch/Conversions.h"
#include "idx/Conversion/Passes.h"
#include "idx/Conversion/Patterns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTTORCHTOIDXPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

/// Takes the extents of a reshape out of their tensor, which on a device the
/// host could neither write nor read.
static LogicalResult expandReshape(tensor::ReshapeOp op,
                                   PatternRewriter &rewriter) {
  auto extents = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  if (!extents || !isDataTensor(op.getType()) ||
      !isDataTensor(op.getSource().getType()))
    return failure();
  RankedTensorType type = getTensorType(op);
  int64_t sourceRank = getTensorType(op.getSource()).getRank();
  if (type.hasStaticShape() || sourceRank == 0 || type.getRank() < 2)
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> sizes;
  for (auto [known, extent] :
       llvm::zip_equal(type.getShape(), extents.getElements()))
    sizes.push_back(ShapedType::isStatic(known)
                        ? OpFoldResult(b.getIndexAttr(known))
                        : getValueOrCreateCastToIndexLike(
                              b, b.getLoc(), b.getIndexType(), extent));
  Value flat = b.createOrFold<tensor::CastOp>(
      type.clone({ShapedType::kDynamic}), flatten(b, op.getSource()));
  Value result = tensor::ExpandShapeOp::create(
      b, type, flat, groupAllAxes(type.getRank()), sizes);
  replaceAndPrune(rewriter, op, result);
  return success();
}

static void populatePatterns(RewritePatternSet &patterns, OutOfBounds mode,
                             bool hoistsAll) {
  for (StringRef name : torch::kScatterNames)
    addPattern(patterns, name, [=](Operation *op, PatternRewriter &rewriter) {
      return torch::convertScatter(op, rewriter, mode);
    });
  auto convertGeneric = [=](Operation *op, PatternRewriter &rewriter) {
    auto generic = cast<linalg::GenericOp>(op);
    if (succeeded(torch::unflatten(generic, rewriter, mode)))
      return success();
    if (!hoistsAll && !torch::gathers(generic))
      return failure();
    return torch::hoistExtractions(generic, rewriter, mode);
  };
  addPattern(patterns, linalg::GenericOp::getOperationName(), convertGeneric);
}

void idx::populateTorchToIdxPatterns(RewritePatternSet &patterns,
                                     OutOfBounds mode) {
  populatePatterns(patterns, mode, /*hoistsAll=*/false);
}

static bool isScatter(Operation *op) {
  return llvm::is_contained(torch::kScatterNames, op->getName().getStringRef());
}

namespace {
struct ConvertTorchToIdxPass
    : idx::impl::ConvertTorchToIdxPassBase<ConvertTorchToIdxPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OutOfBounds> mode = parseOutOfBounds(getOperation(), outOfBounds);
    if (failed(mode))
      return signalPassFailure();
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      auto generic = dyn_cast<linalg::GenericOp>(op);
      if (isScatter(op) || (allOps && isa<tensor::ReshapeOp>(op)) ||
          (generic && !generic.getOps<tensor::ExtractOp>().empty()))
        ops.push_back(op);
    });
    if (ops.empty())
      return;

    RewritePatternSet patterns(&getContext());
    populatePatterns(patterns, *mode, allOps);
    patterns.add(expandReshape);
    applyOnce(ops, std::move(patterns), [&](Operation *op, StringRef reason) {
      // A target may still be able to run a `linalg` op.
      if (allOps ? isScatter(op) : !reason.empty())
        reportLeft(op, reason, /*isError=*/allOps);
      if (allOps && isScatter(op))
        signalPassFailure();
    });
  }
};
} // namespace
