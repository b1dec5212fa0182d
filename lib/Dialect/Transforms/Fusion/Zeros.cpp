//===- Zeros.cpp - Recognizes tensors of zeros ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Fusion/Zeros.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

bool idx::isZeros(Value value) {
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    value = fill.value();
  else if (auto splat = value.getDefiningOp<tensor::SplatOp>())
    value = splat.getInput();
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

Value idx::getUnfilled(ImplicitLocOpBuilder &b, Value zeros) {
  if (auto fill = zeros.getDefiningOp<linalg::FillOp>())
    return fill.output();
  auto splat = zeros.getDefiningOp<tensor::SplatOp>();
  return tensor::EmptyOp::create(
      b, zeros.getType(), splat ? splat.getDynamicSizes() : ValueRange());
}
