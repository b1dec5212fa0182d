//===- PromiseLoops.cpp - Checking what a scatter is told -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToLoops/PromiseLoops.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/Reference/Elements.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;

/// Compares two tuples by the first component in which they differ.
static Bool isLess(ArrayRef<Int> lhs, ArrayRef<Int> rhs) {
  Bool result = false;
  for (auto [left, right] : llvm::reverse(llvm::zip_equal(lhs, rhs)))
    result = slt(left, right) | ((left == right) & result);
  return result;
}

namespace {
class Checker {
public:
  Checker(ImplicitLocOpBuilder &b, Operation *op, Indexer &indexer)
      : b(b), op(op), indexer(indexer), shapes(indexer.getShapes()),
        numPositions(product(shapes.index)),
        numRows(product(shapes.getRows())) {}

  void checkSorted() {
    Int perBatch = product(ArrayRef(shapes.index).drop_front(shapes.batchDims));
    forEachPosition(/*first=*/1, [&](Int position) {
      Shape before = indexer.getSortKeys(getPoint(position - 1));
      Shape own = indexer.getSortKeys(getPoint(position));
      Bool startsBatch = urem(position, perBatch) == 0;
      reportIf(isLess(own, before) & !startsBatch, Promise::Sorted, position);
    });
  }

  /// Only the addressed marks are touched, so a large table costs no more.
  void checkUnique() {
    Type i1 = b.getI1Type();
    Value marks = allocate(b, i1, numRows);
    auto forEachRow = [&](function_ref<void(Int position, Int row)> body) {
      forEachPosition(/*first=*/0, [&](Int position) {
        Int row = getRow(position);
        emitIf(ult(row, numRows), [&] { body(position, row); });
      });
    };
    forEachRow([&](Int, Int row) { store(b, getZero(b, i1), marks, row); });
    forEachRow([&](Int position, Int row) {
      reportIf(Bool(b, load(b, marks, row)), Promise::Unique, position);
      store(b, Int(1).materialize(b, i1), marks, row);
    });
    memref::DeallocOp::create(b, marks);
  }

  /// Pairs that are true and strictly ascend list each position once.
  void checkOrder(Value order) {
    auto getPair = [&](Int rank) {
      Shape pair;
      for (int64_t part : {0, 1})
        pair.push_back(
            Int(b, load(b, order, {part, rank})).castTo(b.getIndexType()));
      return pair;
    };
    forEachPosition(/*first=*/0, [&](Int rank) {
      Shape pair = getPair(rank);
      Int row = pair.front(), position = pair.back();
      Bool isTrue = ult(position, numPositions) &
                    (getRow(umin(position, numPositions - 1)) == row);
      Bool ascends = (rank == 0) | isLess(getPair(umax(rank, 1) - 1), pair);
      reportIf(!(isTrue & ascends), Promise::Order, {});
    });
  }

private:
  void forEachPosition(Int first, function_ref<void(Int)> body) {
    emitFor(b, b.getIndexType(), first, numPositions, 1, body);
  }

  Shape getPoint(Int position) const {
    Shape point(shapes.index.size());
    for (size_t axis : llvm::reverse(llvm::seq(point.size()))) {
      point[axis] = axis == 0 ? position : urem(position, shapes.index[axis]);
      if (axis != 0)
        position = udiv(position, shapes.index[axis]);
    }
    return point;
  }

  Int getRow(Int position) {
    return indexer.getPositionAndRow(getPoint(position)).second;
  }

  void reportIf(Bool isFalse, Promise promise, ArrayRef<Int> values) {
    emitIf(isFalse, [&] {
      rt::IndexErrorOp::create(b, getPromiseMessage(op, promise),
                               asIndices(b, values));
    });
  }

  ImplicitLocOpBuilder &b;
  Operation *op;
  Indexer &indexer;
  const IndexedShapes &shapes;
  Int numPositions;
  Int numRows;
};
} // namespace

void loops::reportFalsePromises(ImplicitLocOpBuilder &b, IndexedOpInterface op,
                                Indexer &indexer, Value order) {
  // Clamping makes indices equal, so then no target relies on `unique`.
  bool isUnique = op.getUnique() && op.getOutOfBounds() != OutOfBounds::Clamp;
  if (!op.getSorted() && !isUnique && !order)
    return;
  const IndexedShapes &shapes = indexer.getShapes();
  emitIf((product(shapes.table) != 0) & (product(shapes.index) != 0), [&] {
    Checker checker(b, op, indexer);
    if (op.getSorted())
      checker.checkSorted();
    if (isUnique)
      checker.checkUnique();
    if (order)
      checker.checkOrder(order);
  });
}
