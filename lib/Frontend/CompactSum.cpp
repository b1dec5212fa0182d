//===- CompactSum.cpp - Sums of only the addressed rows -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// After a sort, each run of equal rows is a segment.
//
//===----------------------------------------------------------------------===//

#include "Frontend/ElementKinds.h"
#include "Frontend/FunctionBuilder.h"
#include "Frontend/Planners.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

/// A sort reports no bad index, so a scatter of nothing does.
static Error addIndexCheck(CallPlanner &planner, const Array &index,
                           int64_t size) {
  const Array &nothing =
      planner.addTemporary(IdxElementI32, {index.shape.front(), 0});
  const Array &table = planner.addTemporary(IdxElementI32, {size, 0});
  Expected<Indexing> rows = Indexing::get(planner, "the rows", table.shape,
                                          {&index}, IdxAddressing{});
  return rows ? addScatter(planner, IdxScatterReduce{}, *rows,
                           {&nothing, &table})
              : rows.takeError();
}

/// Returns as much of `array[part]`, or of a vector, as `like` is long.
static Value getVector(FunctionBuilder &b, Value array, int64_t part,
                       Value like) {
  auto type = cast<RankedTensorType>(array.getType());
  OpFoldResult length = tensor::getMixedSize(b, b.getLoc(), like, 0);
  // Even an empty slice must start within its array.
  if (isZeroInteger(length))
    return tensor::EmptyOp::create(b, length, type.getElementType());
  SmallVector<OpFoldResult> offsets{b.getIndexAttr(part), b.getIndexAttr(0)},
      sizes{b.getIndexAttr(1), length};
  SmallVector<OpFoldResult> strides(type.getRank(), b.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(
      b, type.clone(getConstantIntValue(length).value_or(ShapedType::kDynamic)),
      array, ArrayRef(offsets).take_back(type.getRank()),
      ArrayRef(sizes).take_back(type.getRank()), strides);
}

Error frontend::planOp(CallPlanner &planner, const IdxCompactSum &op) {
  if (Error error = planner.expectOperands(2))
    return error;
  const Array &index = planner.takeOperand("index"),
              &updates = planner.takeOperand("updates");
  if (Error error = checkIsVector(index))
    return error;
  if (Error error = findAxes(updates, /*axis=*/0).takeError())
    return error;
  Expected<Shape> table = planner.readShape("'size'", {1, {op.size}});
  if (!table)
    return table.takeError();
  Shape shape = updates.shape;
  shape.front() = index.shape.front();
  if (Error error =
          planner.checkShape(updates, shape, "which the indices address"))
    return error;
  if (Error error = addIndexCheck(planner, index, op.size))
    return error;
  Expected<Indexing> addressed =
      Indexing::get(planner, "the rows", *table, {&index}, IdxAddressing{});
  Expected<const Array &> order =
      addressed ? addSort(planner, *addressed, /*isResult=*/false)
                : addressed.takeError();
  if (!order)
    return order.takeError();

  int64_t room = std::min(index.shape.front(), op.size);
  shape.front() = room = room < 0 ? IDX_DYNAMIC : room;
  const Array &rows = planner.addResult("rows", IdxElementI64, room);
  const Array &sums = planner.addResult("sums", updates.element, shape);
  const Array &count = planner.addResult("count", IdxElementI64, {});
  const Array &offsets =
      planner.addTemporary(IdxElementI64, room < 0 ? room : room + 1);
  const Array &heads = planner.addTemporary(order->element, room);
  const Array &terms =
      planner.addTemporary(updates.element, updates.shape, updates.name);
  const Array &runs = planner.addTemporary(IdxElementI64, index.shape);
  planner.addStep([&, order = &*order](FunctionBuilder &b) {
    Value sorted = getVector(b, b.get(order), 0, b.get(&index));
    auto found =
        SegmentOffsetsOp::create(b, sorted, b.get(&offsets), b.get(&count));
    b.set(&offsets, found.getResult(0));
    b.set(&count, found.getResult(1));

    auto first = GatherOp::create(
        b, sorted, getVector(b, b.get(&offsets), 0, b.get(&rows)),
        b.get(&heads));
    first.setOutOfBounds(OutOfBounds::Drop);
    b.compute(rows, first.getResult(), b.getMultiDimIdentityMap(1),
              [](ImplicitLocOpBuilder &body, ValueRange row) {
                return convertScalarToDtype(body, body.getLoc(), row.front(),
                                            body.getI64Type(),
                                            /*isUnsignedCast=*/false);
              });

    auto inOrder = GatherOp::create(
        b, b.get(&updates), getVector(b, b.get(order), 1, b.get(&index)),
        b.get(&terms));
    inOrder.setOutOfBounds(OutOfBounds::Assume);
    b.set(&terms, inOrder.getResult());
  });
  addSegmentIds(planner, offsets, runs);
  IdxScatterReduce sum{};
  sum.sorted = true;
  return addSegmentScatter(planner, sum, runs, /*axis=*/0, {&terms, &sums});
}
