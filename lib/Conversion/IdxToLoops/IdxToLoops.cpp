//===- IdxToLoops.cpp - The reference lowering to loops -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This lowering is meant to be read beside the ops' descriptions, and is what
// the others are compared with. It shares only the shape checks and the
// combiner with them.
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Conversion/Common/DeviceOps.h"
#include "Conversion/Common/Transients.h"
#include "Conversion/IdxToLoops/PromiseLoops.h"
#include "Conversion/Reference/ElementSources.h"
#include "Conversion/Reference/Elements.h"
#include "Conversion/Reference/Indexer.h"
#include "Conversion/Reference/Positions.h"
#include "Dialect/RT/RT.h"
#include "idx/Conversion/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_CONVERTIDXTOLOOPSPASS
#include "idx/Conversion/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;

using Point = ArrayRef<Int>;

static void copy(ImplicitLocOpBuilder &b, Value from, Value to) {
  emitLoopNest(b, getShape(b, to),
               [&](Point point) { store(b, load(b, from, point), to, point); });
}

/// Lists `table[indices]`, with zeros where an index is invalid.
static void forEachGathered(ImplicitLocOpBuilder &b, Indexer &indexer,
                            Value table, TermCallback callback) {
  indexer.forEach([&](Point point, Point tablePoint, Bool isValid) {
    callback(loadOrZero(b, isValid, table, tablePoint), point);
  });
}

/// Writes the terms of a gradient to `dest`, summed where it is broadcast.
static void writeGradient(ImplicitLocOpBuilder &b, Value dest, Bool isFull,
                          function_ref<void(TermCallback)> forEachTerm) {
  emitIf(
      isFull,
      [&] {
        forEachTerm([&](Value term, Point point) {
          storeBroadcast(b, term, dest, point);
        });
      },
      [&] {
        fillWithZeros(b, dest);
        accumulate(b, Combiner::sum(), dest, forEachTerm);
      });
}

/// Lowers an op that computes each element of its destination by itself.
template <typename Op>
static void lowerMap(ImplicitLocOpBuilder &b, Op op) {
  Source source = getResult(b, op);
  Value dest = op.getDpsInits()[0];
  emitLoopNest(b, getShape(b, dest),
               [&](Point point) { store(b, source(point), dest, point); });
}

static void lower(ImplicitLocOpBuilder &b, ScatterOpInterface op) {
  Indexer indexer(b, op);
  checkScatter(b, op, indexer.getShapes());
  Source updates = getSource(b, op.getUpdates());
  indexer.reportBadIndices();
  reportFalsePromises(b, op, indexer, op.getOrder());
  if (op->hasAttr(rt::kOnlyChecksAttrName))
    return;
  if (op.getZeroInit())
    fillWithZeros(b, op.getDest());
  auto forEachTerm = [&](TermCallback take) {
    indexer.forEach([&](Point point, Point destPoint, Bool isValid) {
      emitIf(isValid, [&] { take(updates(point), destPoint); });
    });
  };
  accumulate(b, Combiner::get(op), op.getDest(), forEachTerm,
             op->hasAttr(rt::kRoundsSumAttrName));
  if (op.getArg())
    findWinners(b, op, indexer, op.getDest());
}

static void lower(ImplicitLocOpBuilder &b, SumToOp op) {
  Shape full = getShape(b, op.getSource());
  GradientShape shape = checkGradient(b, op, "'dest'", op.getDest(), full);
  Source source = getSource(b, op.getSource());
  writeGradient(b, op.getDest(), shape.isFull, [&](TermCallback callback) {
    emitLoopNest(b, full, [&](Point point) { callback(source(point), point); });
  });
}

static void lower(ImplicitLocOpBuilder &b, SortIndicesOp op) {
  Indexer indexer(b, op);
  checkOrder(b, op, op.getDest(), indexer.getShapes());
  indexer.reportBadIndices();

  Type word = getElementTypeOrSelf(op.getDest());
  Int count = product(indexer.getShapes().index);
  Value rows = allocate(b, word, count);
  std::array sorted{allocate(b, word, count), allocate(b, word, count)};
  unsigned wordBits = word.getIntOrFloatBitWidth();
  Value state = allocate(b, word, Int(idxrt::kSortStateBytes * 8 / wordBits));
  fillWithZeros(b, state);
  emitLoopNest(b, indexer.getShapes().index, [&](Point point) {
    auto [position, row] = indexer.getPositionAndRow(point);
    store(b, row.materialize(b, word), rows, position);
  });
  rt::SortRowsOp::create(b, rows, /*values=*/Value(), sorted[0], sorted[1],
                         state, Int(wordBits - 1).asIndex(b),
                         /*num_runs=*/Int(0).asIndex(b));
  emitFor(b, b.getIndexType(), 0, count, 1, [&](Int rank) {
    for (int64_t part : {0, 1})
      store(b, load(b, sorted[part], rank), op.getDest(), {part, rank});
  });
  for (Value list : {rows, sorted[0], sorted[1], state})
    memref::DeallocOp::create(b, list);
}

static void lower(ImplicitLocOpBuilder &b, IndexPutGradOp op) {
  Value outGrad = op.getOutGrad();
  Value xGrad = op.getXGrad();
  Indexer indexer(b, op);
  const IndexedShapes &shapes = indexer.getShapes();
  if (xGrad)
    checkShape(b, op, "'x_grad'", xGrad, shapes.table);

  if (Value valueGrad = op.getValueGrad()) {
    GradientShape shape =
        checkGradient(b, op, "'value_grad'", valueGrad, shapes.getAddressed());
    writeGradient(b, valueGrad, shape.isFull, [&](TermCallback callback) {
      forEachGathered(b, indexer, outGrad, callback);
    });
  }
  indexer.reportBadIndices();
  if (!xGrad)
    return;

  copy(b, outGrad, xGrad);
  if (op.getAccumulate())
    return;
  Value zero = getZero(b, getElementTypeOrSelf(xGrad));
  indexer.forEach([&](Point, Point tablePoint, Bool isValid) {
    emitIf(isValid, [&] { store(b, zero, xGrad, tablePoint); });
  });
}

static void lower(ImplicitLocOpBuilder &b, StridedSliceGradOp op) {
  SmallVector<SliceRange> ranges =
      checkSlices(b, op, getShape(b, op.getDest()));
  fillWithZeros(b, op.getDest());
  emitLoopNest(b, getShape(b, op.getOutGrad()), [&](Point point) {
    Shape destPoint;
    const Int *coordinate = point.begin();
    for (const SliceRange &range : ranges)
      destPoint.push_back(range.isSqueezed
                              ? range.start
                              : range.start + *coordinate++ * range.step);
    store(b, load(b, op.getOutGrad(), point), op.getDest(), destPoint);
  });
}

static void lower(ImplicitLocOpBuilder &b, SelectGradOp op) {
  Shape full = getShape(b, op.getOutGrad());
  checkBroadcast(b, op, "'cond'", op.getCond(), full);
  auto check = [&](StringRef name, Value dest) -> Bool {
    return dest ? checkGradient(b, op, name, dest, full).isFull : true;
  };
  Bool isXFull = check("'x_grad'", op.getXGrad());
  Bool isYFull = check("'y_grad'", op.getYGrad());

  Value zero = getZero(b, getElementTypeOrSelf(op.getOutGrad()));
  auto write = [&](Value dest, Bool isFull, bool takesTrue) {
    writeGradient(b, dest, isFull, [&](TermCallback callback) {
      emitLoopNest(b, full, [&](Point point) {
        Bool cond(b, loadBroadcast(b, op.getCond(), point));
        Value element = load(b, op.getOutGrad(), point);
        callback(selectValue(takesTrue ? cond : !cond, element, zero), point);
      });
    });
  };
  if (op.getXGrad())
    write(op.getXGrad(), isXFull, /*takesTrue=*/true);
  if (op.getYGrad())
    write(op.getYGrad(), isYFull, /*takesTrue=*/false);
}

/// Upstream copies strided memrefs in a library of its own, which we do not
/// link.
static void lower(ImplicitLocOpBuilder &b, memref::CopyOp op) {
  checkShape(b, op, "the source", op.getSource(), getShape(b, op.getTarget()));
  copy(b, op.getSource(), op.getTarget());
}

/// Upstream lowers the `linalg` ops that are not fused, but trusts their
/// dynamic extents.
static void checkUpstreamLoops(Operation *op) {
  auto linalg = dyn_cast<linalg::LinalgOp>(op);
  if (!linalg || !linalg.hasPureBufferSemantics() ||
      !op->getParentOfType<func::FuncOp>() ||
      op->getParentOfType<gpu::LaunchOp>())
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  checkLoops(b, linalg);
}

namespace {
/// Keeps the scratch of an op that runs on the host in the host's memory.
struct HostMarker : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    if (isa<memref::AllocOp, memref::DeallocOp>(op))
      op->setAttr(rt::kHostAttrName, UnitAttr::get(op->getContext()));
  }
};

struct ConvertIdxToLoopsPass
    : idx::impl::ConvertIdxToLoopsPassBase<ConvertIdxToLoopsPass> {
  void runOnOperation() override {
    allocateUnpairedTransients(getOperation());
    SmallVector<Operation *> ops;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isa_and_present<IdxDialect>(op->getDialect()) &&
          !isa<memref::CopyOp>(op) &&
          !llvm::any_of(op->getOperands(), getProducer)) {
        checkUpstreamLoops(op);
        return WalkResult::advance();
      }
      ops.push_back(op);
      return checkIsBufferized(op);
    });
    if (result.wasInterrupted())
      return signalPassFailure();

    HostMarker marker;
    llvm::erase_if(ops, isProducer);
    for (Operation *op : ops) {
      ImplicitLocOpBuilder b(op->getLoc(), op);
      if (op->hasAttr(rt::kHostAttrName))
        b.setListener(&marker);
      TypeSwitch<Operation *>(op)
          .Case<GatherOp, linalg::LinalgOp>(
              [&](auto typed) { lowerMap(b, typed); })
          .Case([&](SegmentIdsOp typed) { findSegmentIds(b, typed); })
          .Case([&](SegmentOffsetsOp typed) { findSegmentOffsets(b, typed); })
          .Case<ScatterOpInterface, SumToOp, SortIndicesOp, IndexPutGradOp,
                StridedSliceGradOp, SelectGradOp, memref::CopyOp>(
              [&](auto typed) { lower(b, typed); });
      eraseWithProducers(op);
    }
  }
};
} // namespace
