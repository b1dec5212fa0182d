//===- TensorToIdx.cpp - Converts upstream ops to idx ops -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Tensor/Patterns.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTTENSORTOIDXPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

static bool mayBeGradient(Operation *op) {
  return isa<tensor::InsertSliceOp, arith::SelectOp, tosa::SelectOp,
             linalg::SelectOp, linalg::GenericOp>(op) &&
         !op->use_empty();
}

namespace {
struct ConvertTensorToIdxPass
    : idx::impl::ConvertTensorToIdxPassBase<ConvertTensorToIdxPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<OutOfBounds> mode = symbolizeOutOfBounds(outOfBounds);
    if (!mode) {
      emitError(getOperation()->getLoc())
          << "out-of-bounds must be error, clamp, drop or assume, but is '"
          << outOfBounds.getValue() << "'";
      return signalPassFailure();
    }

    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (!isUpstreamIndexing(op)) {
        if (raiseGradients && mayBeGradient(op))
          ops.push_back(op);
      } else if (Type type = findUnfitType(op)) {
        emitWarning(op->getLoc())
            << "'" << op->getName()
            << "' op is not converted: idx takes ranked "
            << "tensors of up to " << kMaxRank << " axes and of its element "
            << "types, with no encoding, but not " << type;
      } else {
        ops.push_back(op);
      }
    });
    if (ops.empty())
      return;

    RewritePatternSet patterns(&getContext());
    populateIndexingPatterns(patterns, *mode);
    populateGradientPatterns(patterns);
    // All other ops are to stay as they are.
    GreedyRewriteConfig config;
    config.setStrictness(GreedyRewriteStrictness::ExistingOps)
        .enableFolding(false);
    (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
  }
};
} // namespace
