//===- LowerIndexPutGrad.cpp - index_put_grad as maps and sums ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Lower/Lower.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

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
static void lowerAsSelection(Emitter &emitter, IndexPutGradOp op,
                             const IndexedShapes &shapes) {
  ImplicitLocOpBuilder &b = emitter.b;
  Array outGrad = Array::get(b, op.getOutGrad(), shapes.table);
  Shape maskShape(
      ArrayRef<Int>(shapes.table).slice(shapes.axis, shapes.numAxes));
  Array mask = Array::get(b, op.getIndices().front(), maskShape);
  mask.strides.insert(mask.strides.begin(), shapes.axis, Int(0));
  mask.strides.resize(shapes.table.size());

  auto makeRest = [&](Space &space) {
    return op.getAccumulate() ? readArray(space, outGrad)
                              : makeWhere(mask, false, outGrad)(space);
  };
  SmallVector<MapResult, 1> maps;
  if (op.getXGrad())
    maps.push_back({Array::get(b, op.getXGrad(), shapes.table), makeRest});
  Value valueGrad = op.getValueGrad();
  if (!valueGrad)
    return emitter.emitMap("x_grad", MapDescription(maps));

  Array dest = Array::get(
      b, valueGrad,
      checkBroadcast(b, op, "'value_grad'", valueGrad, shapes.getAddressed()));
  // The one axis that the mask selects along stands for those that it has.
  for (Shape *sizes : {&dest.shape, &dest.strides}) {
    auto *at = sizes->erase(sizes->begin() + shapes.axis);
    sizes->insert(at, shapes.numAxes, Int(1));
  }
  emitter.emitSum(maps.empty() ? "value_grad" : "x_grad, value_grad", dest,
                  shapes.table, makeWhere(mask, true, outGrad), maps);
}

/// Marks the addressed rows, and then copies only the others. With the gather
/// of `value_grad`, which reads the marked ones, `out_grad` is read once.
static void copyUnaddressed(Emitter &emitter, const Addressing &addressing,
                            const Array &outGrad, const Array &dest) {
  ImplicitLocOpBuilder &b = emitter.b;
  const IndexedShapes &shapes = addressing.shapes;
  RowsDescription indices(b, addressing);
  Array marks{Buffer::allocate(b, b.getI8Type(), indices.numRows),
              /*origin=*/0, shapes.table, getDenseStrides(shapes.getRows())};
  marks.strides.insert(marks.strides.begin() + shapes.batchDims,
                       shapes.axis - shapes.batchDims, Int(0));
  marks.strides.resize(shapes.table.size());

  marks.buffer.clear(b);
  emitter.forEachRow(
      "marks", indices, [&](KernelBuilder &kernel, const Target &row) {
        emitIf(row.isValid,
               [&] { kernel.storeInt(marks.buffer, row.offset, 1); });
      });
  emitter.emitMap("x_grad", dest, [&](Space &space) {
    return readUnmarked(space, marks, outGrad);
  });
  marks.buffer.free(b);
}

static void copyAndClear(Emitter &emitter, IndexPutGradOp op,
                         const Addressing &addressing, const Array &outGrad,
                         const Array &dest) {
  emitter.emitMap("x_grad", dest,
                  [&](Space &space) { return readArray(space, outGrad); });
  auto makeZeros = [&](Space &space) {
    return readZeros(emitter.b, space, dest.buffer.getScalarType());
  };
  if (!op.getAccumulate())
    emitter.emitScatter(
        "x_grad", ScatterDescription(emitter.b, addressing, dest, makeZeros,
                                     ScatterClauses::storingEqualUpdates()));
}

static void lowerAddressed(Emitter &emitter, IndexPutGradOp op,
                           const Addressing &addressing) {
  ImplicitLocOpBuilder &b = emitter.b;
  const IndexedShapes &shapes = addressing.shapes;
  Shape full = shapes.getAddressed();
  Array outGrad = Array::get(b, op.getOutGrad(), shapes.table);
  auto gather = [&](Space &space) {
    return readGathered(b, space, addressing, outGrad);
  };
  Value xGrad = op.getXGrad(), valueGrad = op.getValueGrad();
  GradientShape shape{{}, false};
  if (valueGrad)
    shape = checkGradient(b, op, "'value_grad'", valueGrad, full);

  // Narrower rows share their sectors, so skipping them would save nothing.
  Int rowBytes = shapes.getInnerSize() * outGrad.numParts *
                 outGrad.buffer.getScalarBytes();
  Bool skipsRows = Bool(xGrad != nullptr) & !ult(rowBytes, kSectorBytes) &
                   (product(shapes.table) != 0) &
                   (shape.isFull | !op.getAccumulate());
  if (xGrad) {
    Array dest = Array::get(b, xGrad, shapes.table);
    emitIf(
        skipsRows, [&] { copyUnaddressed(emitter, addressing, outGrad, dest); },
        [&] { copyAndClear(emitter, op, addressing, outGrad, dest); });
  }

  auto gatherInFull = [&] {
    Array dest = Array::get(b, valueGrad, full);
    emitIf(
        skipsRows & op.getAccumulate(),
        [&] {
          // The skipped rows go to both gradients.
          emitter.emitScatter(
              "x_grad, value_grad",
              ScatterDescription(b, addressing,
                                 Array::get(b, xGrad, shapes.table), gather,
                                 ScatterClauses::storingEqualUpdates(), dest));
        },
        [&] { emitter.emitMap("value_grad", dest, gather); });
  };
  if (valueGrad)
    emitIf(shape.isFull, gatherInFull, [&] {
      emitter.emitSum("value_grad", Array::get(b, valueGrad, shape.extents),
                      full, gather, /*maps=*/{});
    });

  if (op.getAccumulate() && !valueGrad)
    emitter.emitIndexCheck(addressing);
  else
    emitter.checkIndicesIfEmpty(addressing);
}

static void lowerWithMaskLists(Emitter &emitter, IndexPutGradOp op,
                               Addressing addressing,
                               std::optional<Int> valueExtent) {
  ImplicitLocOpBuilder &b = emitter.b;
  Int &length = addressing.shapes.index.back();
  MaskLists masks = emitMaskLists(emitter, op, length, valueExtent);
  addressing.masks = &masks;
  length = boundMaskLength(b, op, length, valueExtent);
  lowerAddressed(emitter, op, addressing);
  for (const auto &[mask, list] : masks.lists)
    list.free(b);
  masks.length.free(b);
}

void kernels::lowerIndexPutGrad(Emitter &emitter, IndexPutGradOp op) {
  ImplicitLocOpBuilder &b = emitter.b;
  Addressing addressing = Addressing::check(b, op);
  const IndexedShapes &shapes = addressing.shapes;
  if (op.getXGrad())
    checkShape(b, op, "'x_grad'", op.getXGrad(), shapes.table);
  if (llvm::none_of(op.getIndices(), isMask))
    return lowerAddressed(emitter, op, addressing);

  std::optional<Int> valueExtent = getValueExtent(b, op, shapes);
  Bool isSelection = Bool(op.getIndices().size() == 1) &
                     (valueExtent ? sumsAlongMasks(op, *valueExtent) : true);
  emitIf(
      isSelection, [&] { lowerAsSelection(emitter, op, shapes); },
      [&] { lowerWithMaskLists(emitter, op, addressing, valueExtent); });
}
