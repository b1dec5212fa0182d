//===- Fusable.cpp - What can be fused with what --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Fusion/Fusable.h"

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

bool idx::isElementwise(Operation *op) {
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (!linalg || linalg.getNumDpsInits() != 1 ||
      linalg.getNumReductionLoops() != 0 ||
      !linalg.getMatchingIndexingMap(linalg.getDpsInitOperand(0)).isIdentity())
    return false;
  auto isPlain = [&](OpOperand &operand) {
    return !isa<VectorType>(operand.get().getType()) &&
           getElementTypeOrSelf(operand.get()).isIntOrIndexOrFloat() &&
           linalg.getMatchingIndexingMap(&operand).isProjectedPermutation(
               /*allowZeroInResults=*/true);
  };
  auto isArithmetic = [](Operation &inner) {
    return isa_and_present<arith::ArithDialect, math::MathDialect>(
        inner.getDialect());
  };
  return llvm::all_of(op->getOpOperands(), isPlain) &&
         llvm::all_of(linalg.getBlock()->without_terminator(), isArithmetic);
}

bool idx::isReduction(Operation *op) {
  auto reduce = dyn_cast<ScatterReduceOp>(op);
  return reduce ? !reduce.getArg() : isa<ScatterAddOp, SumToOp>(op);
}

bool idx::canProduce(Operation *op) {
  if (auto select = dyn_cast<SelectGradOp>(op))
    return select.getNumDpsInits() == 1 &&
           cast<ShapedType>(select.getDpsInits()[0].getType()).getRank() ==
               select.getOutGrad().getType().getRank();
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    return isElementwise(op) &&
           !linalg.payloadUsesValueFromOperand(linalg.getDpsInitOperand(0));
  return isa<GatherOp, StridedSliceGradOp>(op);
}

bool idx::canConsume(OpOperand &use) {
  Operation *op = use.getOwner();
  // Its data are its first operand.
  if (isReduction(op))
    return use.getOperandNumber() == 0;
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  return linalg && isElementwise(op) && linalg.isDpsInput(&use) &&
         isa<ShapedType>(use.get().getType()) &&
         linalg.getMatchingIndexingMap(&use).isIdentity();
}
