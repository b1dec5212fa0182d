//===- LowerIdxOps.cpp - The idx ops as maps, sums and scatters -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Lower/Lower.h"
#include "Conversion/Kernels/Lower/Sources.h"
#include "Dialect/RT/RT.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static void lower(Emitter &emitter, GatherOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Addressing addressing = Addressing::check(b, op);
  Shape addressed = addressing.shapes.getAddressed();
  checkShape(b, op, "'dest'", op.getDest(), addressed);

  Array table = Array::get(b, op.getTable(), addressing.shapes.table);
  emitter.emitGather(addressing, table, Array::get(b, op.getDest(), addressed));
  emitter.checkIndicesIfEmpty(addressing);
}

static void lower(Emitter &emitter, ScatterOpInterface op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Addressing addressing = Addressing::check(b, op);
  Shape addressed = addressing.shapes.getAddressed();
  checkScatter(b, op, addressing.shapes);

  Array dest = Array::get(b, op.getDest(), addressing.shapes.table);
  // The updates of a bad index go unread.
  Source updates =
      Source::get(emitter, op.getUpdates(), addressed, Reports::Ahead);
  ScatterClauses clauses{Combiner::get(op), op.getZeroInit(), op.getRelaxed(),
                         op->hasAttr(rt::kRoundsSumAttrName)};
  if (op.getOrder())
    clauses.order.emplace(
        Array::get(b, op.getOrder(), {2, product(addressing.shapes.index)}));
  emitter.emitScatter("dest", ScatterDescription(b, addressing, dest,
                                                 updates.makeReader, clauses));
  if (op.getArg())
    lowerArg(emitter, addressing, dest, updates.makeReader, clauses);
  emitter.checkIndicesIfEmpty(addressing);
}

static void lower(Emitter &emitter, SumToOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Shape full = getShape(b, op.getSource());
  GradientShape shape = checkGradient(b, op, "'dest'", op.getDest(), full);
  Source source = Source::get(emitter, op.getSource(), full, Reports::OnRead);
  emitter.emitRowSums(Array::get(b, op.getDest(), shape.extents), full,
                      source.makeReader);
}

static void lower(Emitter &emitter, SortIndicesOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Addressing addressing = Addressing::check(b, op);
  checkOrder(b, op, op.getDest(), addressing.shapes);
  RowsDescription indices(b, addressing);
  emitter.emitSort(indices,
                   Array::get(b, op.getDest(), {2, indices.numPositions}));
}

static void lower(Emitter &emitter, StridedSliceGradOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Shape shape = getShape(b, op.getDest());
  SmallVector<SliceRange> ranges = checkSlices(b, op, shape);
  Array values = Array::get(b, op.getOutGrad(), getSliceShape(ranges));
  emitter.emitMap(
      "dest", Array::get(b, op.getDest(), shape),
      [&](Space &space) { return readSlice(space, values, ranges); });
}

static void lower(Emitter &emitter, SelectGradOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Shape full = getShape(b, op.getOutGrad());
  Shape condShape = checkBroadcast(b, op, "'cond'", op.getCond(), full);
  Array cond = Array::get(b, op.getCond(), condShape).broadcastTo(full);
  Array outGrad = Array::get(b, op.getOutGrad(), full);
  auto whereTrue = makeWhere(cond, true, outGrad);
  auto whereFalse = makeWhere(cond, false, outGrad);

  struct Gradient {
    std::string name;
    Value dest;
    ReaderFactory makeSource;
    GradientShape shape;
  };
  SmallVector<Gradient, 2> gradients;
  auto addGradient = [&](const char *name, Value dest, ReaderFactory source) {
    if (dest)
      gradients.push_back(
          {name, dest, source,
           checkGradient(b, op, "'" + std::string(name) + "'", dest, full)});
  };
  addGradient("x_grad", op.getXGrad(), whereTrue);
  addGradient("y_grad", op.getYGrad(), whereFalse);

  // The gradients that need no sum share one pass over the inputs, which is
  // that of the other one's sum if there is one.
  std::string subject;
  Bool allAreFull = true;
  for (const Gradient &gradient : gradients) {
    allAreFull = allAreFull & gradient.shape.isFull;
    subject += (subject.empty() ? "" : ", ") + gradient.name;
  }
  auto getMap = [&](const Gradient &gradient, Bool isWanted) {
    return MapResult{Array::get(b, gradient.dest, full), gradient.makeSource,
                     isWanted};
  };
  emitIf(allAreFull, [&] {
    auto maps = llvm::map_to_vector<2>(
        gradients, [&](const Gradient &each) { return getMap(each, true); });
    emitter.emitMap(subject, MapDescription(maps));
  });

  for (const Gradient &gradient : gradients)
    emitIf(!gradient.shape.isFull, [&] {
      SmallVector<MapResult, 1> maps;
      for (const Gradient &other : gradients)
        if (&other != &gradient && !other.shape.isFull.is(false))
          maps.push_back(getMap(other, other.shape.isFull));
      emitter.emitSum(maps.empty() ? gradient.name : subject,
                      Array::get(b, gradient.dest, gradient.shape.extents),
                      full, gradient.makeSource, maps);
    });
}

void kernels::lowerIdxOp(Emitter &emitter) {
  TypeSwitch<Operation *>(emitter.op)
      .Case<GatherOp, ScatterOpInterface, SumToOp, SortIndicesOp,
            StridedSliceGradOp, SelectGradOp>(
          [&](auto op) { lower(emitter, op); })
      .Case<SegmentIdsOp, SegmentOffsetsOp>(
          [&](auto op) { lowerSegments(emitter, op); })
      .Case([&](IndexPutGradOp op) { lowerIndexPutGrad(emitter, op); });
}
