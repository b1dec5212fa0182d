//===- Indexer.cpp - Addressing in the reference loops --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Reference/Indexer.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/Reference/Elements.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;

Indexer::Indexer(ImplicitLocOpBuilder &b, IndexedOpInterface op)
    : b(b), op(op), shapes(checkAddressing(
                        b, op, [&](Value mask) { return listMask(mask); })) {}

Indexer::~Indexer() {
  for (auto &[mask, list] : masks)
    releaseArray(b, list.coordinates);
}

Int Indexer::listMask(Value mask) {
  if (masks.contains(mask))
    return masks[mask].count;

  Shape shape = getShape(b, mask);
  Value list =
      createArray(b, mask, b.getIndexType(),
                  {product(shape), static_cast<int64_t>(shape.size())});
  auto append = [&](ArrayRef<Int> point, ValueRange state) {
    return emitIfElse(
        Bool(b, load(b, mask, point)),
        [&] {
          Value longer = state.front();
          Int count(b, state.back());
          for (auto [axis, coordinate] : llvm::enumerate(point))
            longer = store(b, coordinate.asIndex(b), longer,
                           {count, static_cast<int64_t>(axis)});
          return SmallVector<Value>{longer, (count + 1).asIndex(b)};
        },
        [&] { return SmallVector<Value>(state); });
  };
  SmallVector<Value> listed =
      emitFoldNest(b, shape, {list, Int(0).asIndex(b)}, append);
  masks[mask] = {listed.front(), Int(b, listed.back())};
  return masks[mask].count;
}

Indexer::Component Indexer::resolve(Value element, Int extent) {
  bool isUnsigned = element.getType().isUnsignedInteger();
  Value bits = toSignless(b, element);
  Int written =
      isUnsigned || bits.getType().isIndex()
          ? Int(b, bits).castTo(b.getIndexType())
          : Int(b, arith::IndexCastOp::create(b, b.getIndexType(), bits)
                       .getResult());

  Int index = written;
  if (!isUnsigned && !op.getNoWrap())
    index = select(slt(index, 0), index + extent, index);

  switch (op.getOutOfBounds()) {
  case OutOfBounds::Assume:
    return {written, index, index, true, isUnsigned};
  case OutOfBounds::Clamp:
    return {written, index,
            umin(isUnsigned ? index : smax(index, 0), extent - 1), extent != 0,
            isUnsigned};
  case OutOfBounds::Error:
  case OutOfBounds::Drop:
    return {written, index, index, ult(index, extent), isUnsigned};
  }
  llvm_unreachable("unknown bounds mode");
}

SmallVector<Indexer::Component> Indexer::readTuple(ArrayRef<Int> indexPoint) {
  SmallVector<Component> tuple;
  for (Value index : op.getIndices()) {
    for (int64_t part : llvm::seq(op.getNumAxesAddressedBy(index))) {
      if (isMask(index)) {
        const MaskList &list = masks[index];
        Int row = select(list.count == 1, 0, indexPoint.back());
        Int coordinate(b, load(b, list.coordinates, {row, part}));
        tuple.push_back({coordinate, coordinate, coordinate, true, false});
        continue;
      }
      Shape point(indexPoint);
      if (op.getPacked())
        point.push_back(part);
      tuple.push_back(resolve(loadBroadcast(b, index, point),
                              shapes.table[shapes.axis + tuple.size()]));
    }
  }
  return tuple;
}

void Indexer::reportBadIndices() {
  if (!op.canReportIndexError())
    return;
  emitLoopNest(b, shapes.index, [&](ArrayRef<Int> indexPoint) {
    size_t axis = shapes.axis;
    for (const Component &component : readTuple(indexPoint)) {
      emitIf(!component.isValid, [&] {
        emitIndexError(b, op, axis, component.isUnsigned, component.written,
                       shapes.table[axis]);
      });
      ++axis;
    }
  });
}

std::pair<Shape, Bool> Indexer::getTuple(ArrayRef<Int> indexPoint) {
  Shape tuple;
  Bool isValid = true;
  for (const Component &component : readTuple(indexPoint)) {
    tuple.push_back(component.coordinate);
    isValid = isValid & component.isValid;
  }
  return {tuple, isValid};
}

Shape Indexer::getSortKeys(ArrayRef<Int> indexPoint) {
  Shape keys;
  for (const Component &component : readTuple(indexPoint))
    keys.push_back(component.wrapped + (component.isUnsigned ? INT64_MIN : 0));
  return keys;
}

std::pair<Shape, Bool> Indexer::locate(ArrayRef<Int> point) {
  Shape indexPoint;
  for (size_t axis : llvm::seq(shapes.index.size()))
    indexPoint.push_back(point[shapes.getAddressedAxis(axis)]);

  auto [tuple, isValid] = getTuple(indexPoint);
  Shape tablePoint(point.take_front(shapes.axis));
  llvm::append_range(tablePoint, tuple);
  llvm::append_range(tablePoint, point.take_back(shapes.getNumInnerAxes()));
  return {tablePoint, isValid};
}

void Indexer::forEach(
    function_ref<void(ArrayRef<Int>, ArrayRef<Int>, Bool)> body) {
  emitLoopNest(b, shapes.getAddressed(), [&](ArrayRef<Int> point) {
    auto [tablePoint, isValid] = locate(point);
    body(point, tablePoint, isValid);
  });
}

static Int linearize(ArrayRef<Int> point, ArrayRef<Int> shape) {
  Int flat = 0;
  for (auto [coordinate, extent] : llvm::zip_equal(point, shape))
    flat = flat * extent + coordinate;
  return flat;
}

std::pair<Int, Int> Indexer::getPositionAndRow(ArrayRef<Int> indexPoint) {
  Shape rows = shapes.getRows();
  auto [tuple, isValid] = getTuple(indexPoint);
  Shape rowPoint(indexPoint.take_front(shapes.batchDims));
  llvm::append_range(rowPoint, tuple);
  return {linearize(indexPoint, shapes.index),
          select(isValid, linearize(rowPoint, rows), product(rows))};
}
