//===- ElementSources.cpp - Operands that may be computed -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Reference/ElementSources.h"

#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/Reference/Elements.h"
#include "Conversion/Reference/Indexer.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;

using Point = ArrayRef<Int>;

Source loops::getResult(ImplicitLocOpBuilder &b, GatherOp op) {
  auto indexer = std::make_shared<Indexer>(b, op);
  checkShape(b, op, "'dest'", op.getDest(),
             indexer->getShapes().getAddressed());
  indexer->reportBadIndices();
  return [&b, indexer, table = op.getTable()](Point point) {
    auto [tablePoint, isValid] = indexer->locate(point);
    return loadOrZero(b, isValid, table, tablePoint);
  };
}

Source loops::getResult(ImplicitLocOpBuilder &b, linalg::LinalgOp op) {
  checkLoops(b, op);
  SmallVector<Source> sources;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    sources.push_back(op.isDpsInit(operand) && isProducer(op)
                          ? nullptr
                          : getSource(b, operand->get()));

  return [&b, op, sources](Point point) mutable {
    IRMapping mapping;
    for (auto [operand, source] :
         llvm::zip_equal(op.getOpOperandsMatchingBBargs(), sources)) {
      if (!op.payloadUsesValueFromOperand(operand))
        continue;
      Shape own;
      for (AffineExpr axis : op.getMatchingIndexingMap(operand).getResults()) {
        auto loop = dyn_cast<AffineDimExpr>(axis);
        own.push_back(loop ? point[loop.getPosition()] : 0);
      }
      mapping.map(op.getMatchingBlockArgument(operand),
                  op.isScalar(operand) ? operand->get() : source(own));
    }
    for (Operation &inner : op.getBlock()->without_terminator())
      b.clone(inner, mapping);
    return mapping.lookupOrDefault(op.getBlock()->back().getOperand(0));
  };
}

Source loops::getResult(ImplicitLocOpBuilder &b, StridedSliceGradOp op) {
  SmallVector<SliceRange> ranges =
      checkSlices(b, op, getShape(b, op.getDest()));
  return [&b, ranges, values = op.getOutGrad()](Point point) {
    Shape valuePoint;
    Bool exists = true;
    for (auto [coordinate, range] : llvm::zip_equal(point, ranges)) {
      Int sign = select(slt(range.step, 0), -1, 1);
      Int distance = (coordinate - range.start) * sign;
      Int position = udiv(distance, range.step * sign);
      exists = exists & !slt(distance, 0) & ult(position, range.length) &
               (position * range.step * sign == distance);
      if (!range.isSqueezed)
        valuePoint.push_back(position);
    }
    return loadOrZero(b, exists, values, valuePoint);
  };
}

static Source getResult(ImplicitLocOpBuilder &b, SelectGradOp op) {
  Shape shape = getShape(b, op.getDpsInits()[0]);
  checkShape(b, op, "'out_grad'", op.getOutGrad(), shape);
  checkBroadcast(b, op, "'cond'", op.getCond(), shape);
  return [&b, op](Point point) mutable {
    Bool cond(b, loadBroadcast(b, op.getCond(), point));
    return loadOrZero(b, op.getXGrad() ? cond : !cond, op.getOutGrad(), point);
  };
}

Source loops::getSource(ImplicitLocOpBuilder &b, Value memref) {
  Operation *producer = getProducer(memref);
  if (!producer)
    return [&b, memref](Point point) { return load(b, memref, point); };
  return TypeSwitch<Operation *, Source>(producer)
      .Case<GatherOp, StridedSliceGradOp, linalg::LinalgOp>(
          [&](auto op) { return getResult(b, op); })
      .Case([&](SelectGradOp op) { return ::getResult(b, op); });
}
