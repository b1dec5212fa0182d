//===- LowerIdxOps.cpp - The idx ops as maps, sums and scatters -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "Emitters.h"
#include "Lower.h"
#include "Scatter/Emitters.h"
#include "Sources.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

using Update = ScatterDescription::Update;

/// Kernels check the indices that they use. With no elements, none would.
static void checkIndicesIfEmpty(Lowering &lowering,
                                const Addressing &addressing) {
  emitIf(product(addressing.shapes.table) == 0,
         [&] { emitIndexCheck(lowering, addressing); });
}

static void lower(Lowering &lowering, GatherOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Addressing addressing = Addressing::check(b, op);
  Shape addressed = addressing.shapes.getAddressed();
  checkShape(b, op, "'dest'", op.getDest(), addressed);

  Array table = Array::get(b, op.getTable(), addressing.shapes.table);
  emitMap(
      lowering, "dest", Array::get(b, op.getDest(), addressed),
      [&](Space &space) { return readGathered(b, space, addressing, table); });
  checkIndicesIfEmpty(lowering, addressing);
}

static void lower(Lowering &lowering, ScatterAddOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Addressing addressing = Addressing::check(b, op);
  Shape addressed = addressing.shapes.getAddressed();
  checkShape(b, op, "'updates'", op.getUpdates(), addressed);

  Array dest = Array::get(b, op.getDest(), addressing.shapes.table);
  // The updates of a bad index go unread.
  Source updates =
      Source::get(lowering, op.getUpdates(), addressed, Reports::Ahead);
  std::optional<Array> order;
  if (op.getOrder()) {
    checkOrder(b, op, op.getOrder(), addressing.shapes);
    order = Array::get(b, op.getOrder(), {2, product(addressing.shapes.index)});
  }
  ScatterDescription scatter(b, addressing, dest, updates.makeReader,
                             op.getZeroInit() ? Update::AddToZeros
                                              : Update::Add,
                             op.getRelaxed(), order);
  scatter.roundsSum = op->hasAttr(rt::kRoundsSumAttrName);
  emitScatter(lowering, "dest", scatter);
  checkIndicesIfEmpty(lowering, addressing);
}

static void lower(Lowering &lowering, SortIndicesOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Addressing addressing = Addressing::check(b, op);
  checkOrder(b, op, op.getDest(), addressing.shapes);
  RowsDescription indices(b, addressing);
  emitSort(lowering, indices,
           Array::get(b, op.getDest(), {2, indices.numPositions}));
}

static void lower(Lowering &lowering, StridedSliceGradOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Shape shape = getShape(b, op.getDest());
  SmallVector<SliceRange> ranges = checkSlices(b, op, shape);
  Array values = Array::get(b, op.getOutGrad(), getSliceShape(ranges));
  emitMap(lowering, "dest", Array::get(b, op.getDest(), shape),
          [&](Space &space) { return readSlice(space, values, ranges); });
}

/// Returns a factory for `condition == wanted ? values : 0`.
static auto makeWhere(const Array &condition, bool wanted,
                      const Array &values) {
  return [&, wanted](Space &space) {
    return readWhere(space, condition, wanted, readArray(space, values));
  };
}

static void lower(Lowering &lowering, SelectGradOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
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

  // The gradients that need no sum share one pass over the inputs.
  SmallVector<MapDescription::Result, 2> results;
  std::string subject;
  Bool anyIsFull = false;
  for (const Gradient &gradient : gradients) {
    Bool isFull = gradient.shape.isFull;
    if (isFull.is(false))
      continue;
    results.push_back(
        {Array::get(b, gradient.dest, full), gradient.makeSource, isFull});
    subject += (subject.empty() ? "" : ", ") + gradient.name;
    anyIsFull = anyIsFull | isFull;
  }
  emitIf(anyIsFull,
         [&] { emitMap(lowering, subject, MapDescription(results)); });

  for (const Gradient &gradient : gradients)
    emitIf(!gradient.shape.isFull, [&] {
      emitSum(lowering, gradient.name,
              Array::get(b, gradient.dest, gradient.shape.extents), full,
              gradient.makeSource);
    });
}

//===----------------------------------------------------------------------===//
// IndexPutGradOp
//===----------------------------------------------------------------------===//

/// Returns the axis of the addressed shape along which masks select.
static size_t getMaskAxis(const IndexedShapes &shapes) {
  return shapes.getAddressedAxis(shapes.index.size() - 1);
}

/// Returns the extent of `value_grad` on that axis, if there is a `value_grad`.
static std::optional<Int> getValueExtent(ImplicitLocOpBuilder &b,
                                         IndexPutGradOp op,
                                         const IndexedShapes &shapes) {
  if (!op.getValueGrad())
    return std::nullopt;
  return alignToRank(getShape(b, op.getValueGrad()),
                     shapes.getAddressed().size())[getMaskAxis(shapes)];
}

/// Returns a bound on the extent to which the masks' counts broadcast, given
/// that they pass the checks on the device.
static Int boundMaskLength(ImplicitLocOpBuilder &b, IndexPutGradOp op,
                           Int indexExtent, std::optional<Int> valueExtent) {
  Int bound = 0;
  for (Value index : op.getIndices())
    if (isMask(index))
      bound = umax(bound, product(getShape(b, index)));
  if (valueExtent)
    bound = select(sumsAlongMasks(op, *valueExtent), bound, *valueExtent);
  return select(indexExtent == 1, bound, indexExtent);
}

/// With one mask and a value that is the same for all that it selects, the op
/// is a `select_grad`, and the mask need not be listed.
static void lowerAsSelection(Lowering &lowering, IndexPutGradOp op,
                             const IndexedShapes &shapes) {
  ImplicitLocOpBuilder &b = lowering.b;
  Array outGrad = Array::get(b, op.getOutGrad(), shapes.table);
  Shape maskShape(
      ArrayRef<Int>(shapes.table).slice(shapes.axis, shapes.numAxes));
  Array mask = Array::get(b, op.getIndices().front(), maskShape);
  mask.strides.insert(mask.strides.begin(), shapes.axis, Int(0));
  mask.strides.resize(shapes.table.size());

  if (Value valueGrad = op.getValueGrad()) {
    Array dest = Array::get(b, valueGrad,
                            checkBroadcast(b, op, "'value_grad'", valueGrad,
                                           shapes.getAddressed()));
    // The one axis that the mask selects along stands for those that it has.
    for (Shape *sizes : {&dest.shape, &dest.strides}) {
      auto *at = sizes->erase(sizes->begin() + shapes.axis);
      sizes->insert(at, shapes.numAxes, Int(1));
    }
    emitSum(lowering, "value_grad", dest, shapes.table,
            makeWhere(mask, true, outGrad));
  }
  if (op.getXGrad())
    emitMap(lowering, "x_grad", Array::get(b, op.getXGrad(), shapes.table),
            [&](Space &space) {
              return op.getAccumulate()
                         ? readArray(space, outGrad)
                         : makeWhere(mask, false, outGrad)(space);
            });
}

static void lowerAddressed(Lowering &lowering, IndexPutGradOp op,
                           const Addressing &addressing) {
  ImplicitLocOpBuilder &b = lowering.b;
  const IndexedShapes &shapes = addressing.shapes;
  Array outGrad = Array::get(b, op.getOutGrad(), shapes.table);

  if (Value valueGrad = op.getValueGrad()) {
    Shape full = shapes.getAddressed();
    GradientShape shape = checkGradient(b, op, "'value_grad'", valueGrad, full);
    auto gather = [&](Space &space) {
      return readGathered(b, space, addressing, outGrad);
    };
    emitIf(
        shape.isFull,
        [&] {
          emitMap(lowering, "value_grad", Array::get(b, valueGrad, full),
                  gather);
        },
        [&] {
          emitSum(lowering, "value_grad",
                  Array::get(b, valueGrad, shape.extents), full, gather);
        });
  }

  if (op.getXGrad()) {
    Array dest = Array::get(b, op.getXGrad(), shapes.table);
    emitMap(lowering, "x_grad", dest,
            [&](Space &space) { return readArray(space, outGrad); });
    auto makeZeros = [&](Space &space) {
      return readZeros(b, space, dest.buffer.getScalarType());
    };
    if (!op.getAccumulate())
      emitScatter(
          lowering, "x_grad",
          ScatterDescription(b, addressing, dest, makeZeros, Update::Store));
  }

  if (op.getAccumulate() && !op.getValueGrad())
    emitIndexCheck(lowering, addressing);
  else
    checkIndicesIfEmpty(lowering, addressing);
}

static void lowerWithMaskLists(Lowering &lowering, IndexPutGradOp op,
                               Addressing addressing,
                               std::optional<Int> valueExtent) {
  ImplicitLocOpBuilder &b = lowering.b;
  Int &length = addressing.shapes.index.back();
  MaskLists masks = emitMaskLists(lowering, op, length, valueExtent);
  addressing.masks = &masks;
  length = boundMaskLength(b, op, length, valueExtent);
  lowerAddressed(lowering, op, addressing);
  for (const auto &[mask, list] : masks.lists)
    list.free(b);
  masks.length.free(b);
}

static void lower(Lowering &lowering, IndexPutGradOp op) {
  ImplicitLocOpBuilder &b = lowering.b;
  Addressing addressing = Addressing::check(b, op);
  const IndexedShapes &shapes = addressing.shapes;
  if (op.getXGrad())
    checkShape(b, op, "'x_grad'", op.getXGrad(), shapes.table);
  if (llvm::none_of(op.getIndices(), isMask))
    return lowerAddressed(lowering, op, addressing);

  std::optional<Int> valueExtent = getValueExtent(b, op, shapes);
  Bool isSelection = Bool(op.getIndices().size() == 1) &
                     (valueExtent ? sumsAlongMasks(op, *valueExtent) : true);
  emitIf(
      isSelection, [&] { lowerAsSelection(lowering, op, shapes); },
      [&] { lowerWithMaskLists(lowering, op, addressing, valueExtent); });
}

void kernels::lowerIdxOp(Lowering &lowering) {
  TypeSwitch<Operation *>(lowering.op)
      .Case<GatherOp, ScatterAddOp, SortIndicesOp, IndexPutGradOp,
            StridedSliceGradOp, SelectGradOp>(
          [&](auto op) { lower(lowering, op); });
}
