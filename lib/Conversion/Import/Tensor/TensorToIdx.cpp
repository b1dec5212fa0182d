//===- TensorToIdx.cpp - Converts upstream ops to idx ops -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Foreign.h"
#include "Conversion/Import/Tensor/Patterns.h"
#include "idx/Conversion/Passes.h"
#include "idx/Conversion/Patterns.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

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

void idx::populateTensorToIdxPatterns(RewritePatternSet &patterns,
                                      OutOfBounds mode) {
  populateIndexingPatterns(patterns, mode);
  populateGradientPatterns(patterns);
}

namespace {
struct ConvertTensorToIdxPass
    : idx::impl::ConvertTensorToIdxPassBase<ConvertTensorToIdxPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<OutOfBounds> mode = parseOutOfBounds(getOperation(), outOfBounds);
    if (failed(mode))
      return signalPassFailure();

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
    populateTensorToIdxPatterns(patterns, *mode);
    applyOnce(ops, std::move(patterns), [](Operation *, StringRef) {});
  }
};
} // namespace
