//===- Extents.cpp - Proofs that extents are equal ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Extents.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;

Value idx::getInit(Value value) {
  auto op = value.getDefiningOp<DestinationStyleOpInterface>();
  return op ? op.getTiedOpOperand(cast<OpResult>(value))->get() : Value();
}

/// Returns an extent as a constant, or as a value or the axis of an array from
/// which it comes. Equal results mean equal extents.
static std::pair<Value, int64_t> traceExtent(Value value, int64_t axis) {
  auto type = cast<ShapedType>(value.getType());
  if (!type.isDynamicDim(axis))
    return {Value(), type.getDimSize(axis)};
  if (Value init = getInit(value))
    return traceExtent(init, axis);
  auto empty = value.getDefiningOp<tensor::EmptyOp>();
  if (!empty)
    return {value, axis};
  auto dim = empty.getDynamicSize(axis).getDefiningOp<tensor::DimOp>();
  auto source = dim ? dyn_cast<RankedTensorType>(dim.getSource().getType())
                    : RankedTensorType();
  int64_t index = source ? dim.getConstantIndex().value_or(-1) : -1;
  if (index < 0 || index >= source.getRank())
    return {empty.getDynamicSize(axis), 0};
  return traceExtent(dim.getSource(), index);
}

bool idx::haveSameExtent(Value lhs, int64_t lhsAxis, Value rhs,
                         int64_t rhsAxis) {
  return traceExtent(lhs, lhsAxis) == traceExtent(rhs, rhsAxis);
}

bool idx::haveSameShape(Value lhs, Value rhs) {
  int64_t rank = cast<ShapedType>(lhs.getType()).getRank();
  return rank == cast<ShapedType>(rhs.getType()).getRank() &&
         llvm::all_of(llvm::seq(rank), [&](int64_t axis) {
           return haveSameExtent(lhs, axis, rhs, axis);
         });
}
