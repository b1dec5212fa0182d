//===- IdxToLinalg.cpp - Restates the ops in upstream dialects ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What an element is, and in which order terms are summed, is shared with the
// lowering to loops. So the results have the same bits as those of `reference`.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/IdxToLinalg/Structured.h"
#include "Conversion/Reference/Elements.h"
#include "Conversion/Reference/Positions.h"
#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Bufferization/SeparateOperands.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOLINALGPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;
using namespace mlir::idx::structured;

using Point = ArrayRef<Int>;
using Values = SmallVector<Value>;

template <typename Op>
static Type getSumType(Op op) {
  Type type = getElementTypeOrSelf(op.getDpsInits().front());
  return op.getRelaxed() ? type : Combiner::sum().getReferenceType(type);
}

// Each `lower` returns the new values of the op's destinations.

/// For an op that computes each element of its destination by itself.
template <typename Op>
static Values lower(ImplicitLocOpBuilder &b, Op op) {
  return {generate(b, op.getDest(), getResult(b, op))};
}

/// For a combiner that needs counts.
static Value combineCounted(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                            Indexer &indexer) {
  Combiner combiner = Combiner::get(op);
  Value dest = op.getZeroInit() ? clear(b, op.getDest()) : op.getDest();
  Type type = getElementTypeOrSelf(dest),
       wideType = combiner.getReferenceType(type);
  const Shape &shape = indexer.getShapes().table;

  Value totals =
      generate(b, createArray(b, dest, wideType, shape), [&](Point point) {
        return combiner.readsDest()
                   ? combiner.convert(b, load(b, dest, point), wideType)
                   : combiner.getIdentity(b, wideType);
      });
  totals = updateAddressed(b, indexer, totals, {op.getUpdates()},
                           [&](Value total, Value term) {
                             return combiner.combine(b, total, term);
                           });
  Value counts = clear(b, createArray(b, dest, b.getI64Type(), shape));
  counts =
      updateAddressed(b, indexer, counts, Updates(), [&](Value count, Value) {
        return (Int(b, count) + 1).getValue();
      });

  Value result = generate(b, dest, [&](Point point) {
    Int count(b, load(b, counts, point));
    Value total = combiner.finish(b, load(b, totals, point), count);
    return selectValue(count == 0, load(b, dest, point),
                       combiner.convert(b, total, type));
  });
  releaseArray(b, totals);
  releaseArray(b, counts);
  return result;
}

static Value combineUpdates(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                            Indexer &indexer) {
  Combiner combiner = Combiner::get(op);
  if (combiner.needsCounts())
    return combineCounted(b, op, indexer);
  auto update = [&](Value totals) {
    return updateAddressed(b, indexer, totals, {op.getUpdates()},
                           [&](Value total, Value term) {
                             return combiner.combine(b, total, term);
                           });
  };
  Value dest = op.getDest();
  Type type = getElementTypeOrSelf(dest);
  Type wideType = combiner.getReferenceType(type);
  if (op.getRelaxed() || wideType == type)
    return update(op.getZeroInit() ? clear(b, dest) : dest);

  // Elements without updates are not converted, so they keep their bits.
  auto convertAddressed = [&](Value from, Value to) {
    return updateAddressed(b, indexer, to, {from, /*isLikeTable=*/true},
                           [&](Value old, Value element) {
                             return convertElement(b, element, old.getType());
                           });
  };
  Value totals = createArray(b, dest, wideType, indexer.getShapes().table);
  dest = op.getZeroInit()
             ? convertArray(b, update(clear(b, totals)), dest)
             : convertAddressed(update(convertAddressed(dest, totals)), dest);
  releaseArray(b, totals);
  return dest;
}

static Values lower(ImplicitLocOpBuilder &b, ScatterOpInterface op) {
  Indexer indexer(b, op);
  checkScatter(b, op, indexer.getShapes());
  indexer.reportBadIndices();
  Values results{combineUpdates(b, op, indexer)};
  if (op.getArg())
    results.push_back(findWinners(b, op, indexer, results.front()));
  return results;
}

static Values lower(ImplicitLocOpBuilder &b, SegmentIdsOp op) {
  return {findSegmentIds(b, op)};
}

static Values lower(ImplicitLocOpBuilder &b, SegmentOffsetsOp op) {
  return findSegmentOffsets(b, op);
}

static Values lower(ImplicitLocOpBuilder &b, SumToOp op) {
  Shape full = getShape(b, op.getSource());
  GradientShape shape = checkGradient(b, op, "'dest'", op.getDest(), full);
  Type sumType =
      Combiner::sum().getReferenceType(getElementTypeOrSelf(op.getDest()));
  return {sumDown(b, op.getDest(), shape, full, sumType,
                  [&](Point point) { return load(b, op.getSource(), point); })};
}

static Values lower(ImplicitLocOpBuilder &b, SortIndicesOp op) {
  Indexer indexer(b, op);
  const IndexedShapes &shapes = indexer.getShapes();
  checkOrder(b, op, op.getDest(), shapes);
  indexer.reportBadIndices();

  Type word = getElementTypeOrSelf(op.getDest());
  auto list = [&](Point point, ValueRange state) {
    auto [position, row] = indexer.getPositionAndRow(point);
    Value order =
        store(b, row.materialize(b, word), state.front(), {0, position});
    return Values{
        store(b, position.materialize(b, word), order, {1, position})};
  };
  return {sortColumns(b,
                      emitFoldNest(b, shapes.index, op.getDest(), list).front(),
                      product(shapes.getRows()))};
}

static Values lower(ImplicitLocOpBuilder &b, IndexPutGradOp op) {
  Value outGrad = op.getOutGrad();
  Indexer indexer(b, op);
  const IndexedShapes &shapes = indexer.getShapes();
  indexer.reportBadIndices();

  Values gradients;
  if (Value xGrad = op.getXGrad()) {
    checkShape(b, op, "'x_grad'", xGrad, shapes.table);
    xGrad = convertArray(b, outGrad, xGrad);
    if (!op.getAccumulate())
      xGrad =
          updateAddressed(b, indexer, xGrad, Updates(), [&](Value old, Value) {
            return getZero(b, old.getType());
          });
    gradients.push_back(xGrad);
  }
  if (Value valueGrad = op.getValueGrad()) {
    Shape full = shapes.getAddressed();
    GradientShape shape = checkGradient(b, op, "'value_grad'", valueGrad, full);
    gradients.push_back(
        sumDown(b, valueGrad, shape, full, getSumType(op), [&](Point point) {
          auto [tablePoint, isValid] = indexer.locate(point);
          return loadOrZero(b, isValid, outGrad, tablePoint);
        }));
  }
  return gradients;
}

static Values lower(ImplicitLocOpBuilder &b, SelectGradOp op) {
  Value outGrad = op.getOutGrad();
  Shape full = getShape(b, outGrad);
  checkBroadcast(b, op, "'cond'", op.getCond(), full);

  Values gradients;
  auto add = [&](StringRef name, Value dest, bool takesTrue) {
    GradientShape shape = checkGradient(b, op, name, dest, full);
    gradients.push_back(
        sumDown(b, dest, shape, full, getSumType(op), [&](Point point) {
          Bool cond(b, loadBroadcast(b, op.getCond(), point));
          Value element = load(b, outGrad, point);
          Value zero = getZero(b, element.getType());
          return takesTrue ? selectValue(cond, element, zero)
                           : selectValue(cond, zero, element);
        }));
  };
  if (op.getXGrad())
    add("'x_grad'", op.getXGrad(), /*takesTrue=*/true);
  if (op.getYGrad())
    add("'y_grad'", op.getYGrad(), /*takesTrue=*/false);
  return gradients;
}

static void convert(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Values updated;
  emitWithAssertions(b, [&] {
    updated =
        TypeSwitch<Operation *, Values>(op)
            .Case<GatherOp, ScatterOpInterface, SegmentIdsOp, SegmentOffsetsOp,
                  SumToOp, SortIndicesOp, IndexPutGradOp, StridedSliceGradOp,
                  SelectGradOp>([&](auto typed) { return lower(b, typed); });
  });
  op->replaceAllUsesWith(ValueRange(updated).take_front(op->getNumResults()));
  op->erase();
}

static bool isFused(Operation *op) {
  return isa<rt::FusionOp, rt::TransientOp>(op) ||
         op->hasAttr(rt::kRoundsSumAttrName);
}

namespace {
struct ConvertIdxToLinalgPass
    : idx::impl::ConvertIdxToLinalgPassBase<ConvertIdxToLinalgPass> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      if (isFused(op))
        return op->emitOpError("is what idx-fuse makes, which must not run "
                               "before convert-idx-to-linalg");
      if (isa_and_present<IdxDialect>(op->getDialect()))
        ops.push_back(op);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    separateOperands(getOperation());
    llvm::for_each(ops, convert);
  }
};
} // namespace
