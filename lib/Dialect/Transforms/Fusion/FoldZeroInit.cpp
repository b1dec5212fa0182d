//===- FoldZeroInit.cpp - Destinations of zeros become zero_init ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Fusion/Zeros.h"
#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXFOLDZEROINITPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

template <typename Op>
static void foldZeros(Op op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value zeros = op.getDest();
  if (op->getNumResults() == 0 || !isZeros(zeros))
    return;
  op.getDestMutable().assign(getUnfilled(b, zeros));
  op.setZeroInit(true);
  if (zeros.use_empty())
    zeros.getDefiningOp()->erase();
}

namespace {
struct IdxFoldZeroInitPass
    : idx::impl::IdxFoldZeroInitPassBase<IdxFoldZeroInitPass> {
  void runOnOperation() override {
    getOperation()->walk(foldZeros<ScatterAddOp>);
    getOperation()->walk(foldZeros<ScatterReduceOp>);
  }
};
} // namespace
