//===- FoldZeroInit.cpp - Destinations of zeros become zero_init ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/IR/Idx.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXFOLDZEROINITPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

/// A -0 does not count: rows without updates would keep its sign.
static bool isZero(Value value) {
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

/// If `tensor` is all zeros, returns one of its type whose contents are unused.
static Value getUnfilled(ImplicitLocOpBuilder &b, Value tensor) {
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return isZero(fill.value()) ? fill.output() : nullptr;
  auto splat = tensor.getDefiningOp<tensor::SplatOp>();
  if (!isZero(splat ? splat.getInput() : tensor))
    return nullptr;
  return tensor::EmptyOp::create(
      b, tensor.getType(), splat ? splat.getDynamicSizes() : ValueRange());
}

namespace {
struct IdxFoldZeroInitPass
    : idx::impl::IdxFoldZeroInitPassBase<IdxFoldZeroInitPass> {
  void runOnOperation() override {
    getOperation()->walk([](ScatterAddOp op) {
      ImplicitLocOpBuilder b(op.getLoc(), op);
      Value zeros = op.getDest();
      Value unfilled = op.getResult() ? getUnfilled(b, zeros) : nullptr;
      if (!unfilled)
        return;
      op.getDestMutable().assign(unfilled);
      op.setZeroInit(true);
      if (zeros.use_empty())
        zeros.getDefiningOp()->erase();
    });
  }
};
} // namespace
