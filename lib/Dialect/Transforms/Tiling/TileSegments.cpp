//===- TileSegments.cpp - Tiles of the segment ops ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Tiling/TileSegments.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::idx;

/// Has `dest`, of `i64`, hold what `compute` gives for the elements of `inputs`
/// and then its own. An input without axes is broadcast.
static Value mapIntegers(ImplicitLocOpBuilder &b, ValueRange inputs, Value dest,
                         function_ref<Int(ArrayRef<Int>)> compute) {
  auto getRank = [](Value array) {
    return cast<ShapedType>(array.getType()).getRank();
  };
  SmallVector<AffineMap> maps;
  for (Value array : llvm::concat<Value>(inputs, ValueRange(dest)))
    maps.push_back(AffineMap::getMinorIdentityMap(getRank(dest), getRank(array),
                                                  b.getContext()));
  auto body = [&](OpBuilder &inside, Location loc, ValueRange elements) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(inside.getInsertionBlock());
    auto integers = llvm::map_to_vector(elements, [&](Value element) {
      return Int(b, convertScalarToDtype(
                        b, loc, toSignless(b, element), b.getI64Type(),
                        element.getType().isUnsignedInteger()));
    });
    linalg::YieldOp::create(b,
                            compute(integers).materialize(b, b.getI64Type()));
  };
  SmallVector<Type> results;
  if (isa<TensorType>(dest.getType()))
    results.push_back(dest.getType());
  SmallVector<utils::IteratorType> loops(getRank(dest),
                                         utils::IteratorType::parallel);
  return getUpdated(
      linalg::GenericOp::create(b, results, inputs, dest, maps, loops, body));
}

static Value fill(ImplicitLocOpBuilder &b, Value array, Int value) {
  return getUpdated(
      linalg::FillOp::create(b, value.materialize(b, b.getI64Type()), array));
}

TilingResult idx::tileSegments(ImplicitLocOpBuilder &b, SegmentIdsOp whole,
                               const Box &tile) {
  Int first = tile.offsets.front(), size = tile.sizes.front();
  Int numPositions = getShape(b, whole.getDest()).front();
  Value offsets = whole.getOffsets();
  // A bad offset stays as it is. A descent shows in a tile that it crosses.
  Value shifted = mapIntegers(
      b, offsets, createArray(b, offsets, b.getI64Type(), getShape(b, offsets)),
      [&](ArrayRef<Int> elements) {
        Int offset = elements.front();
        return select(ule(offset, numPositions),
                      umin(umax(offset, first) - first, size), offset);
      });
  Value dest = getSlice(b, whole.getDest(), tile);
  auto tiled = SegmentIdsOp::create(b, shifted, dest);
  releaseArray(b, shifted);
  return {{tiled}, tiled->getResults(), {dest.getDefiningOp()}};
}

TilingResult idx::tileSegments(ImplicitLocOpBuilder &b, SegmentOffsetsOp whole,
                               const Box &tile) {
  // With the id before it, a tile sees whether its first one starts a run.
  Int overlap = umin(tile.offsets.front(), 1);
  Int first = tile.offsets.front() - overlap;
  Int size = tile.sizes.front() + overlap;
  Value ids = getSlice(b, whole.getIds(), {{first}, {size}});
  auto create = [&](ArrayRef<Int> shape) {
    return createArray(b, ids, b.getI64Type(), shape);
  };
  auto tiled = SegmentOffsetsOp::create(b, ids, create(size), create({}));
  Value ownOffsets = getUpdated(tiled, 0), ownCount = getUpdated(tiled, 1);

  auto startWith = [&](Value array, Int value) {
    return emitGuarded(
        overlap == 0, [&] { return fill(b, array, value); }, array);
  };
  Value offsets =
      startWith(whole.getOffsets(), getShape(b, whole.getIds()).front());
  Value count = startWith(whole.getCount(), 0);

  Value places = mapIntegers(
      b, {count, ownCount}, create(size), [&](ArrayRef<Int> counts) {
        Int run = Int(b, linalg::IndexOp::create(b, 0).getResult())
                      .castTo(b.getI64Type());
        return select(ule(overlap, run) & ult(run, counts[1]),
                      counts[0] + run - overlap, -1 - run);
      });
  Value starts = mapIntegers(b, {}, ownOffsets, [&](ArrayRef<Int> own) {
    return own.front() + first;
  });
  auto append = ScatterOp::create(b, starts, places, offsets);
  append.setUnique(true);
  append.setNoWrap(true);
  append.setOutOfBounds(OutOfBounds::Drop);
  count = mapIntegers(b, ownCount, count, [&](ArrayRef<Int> counts) {
    return counts[1] + counts[0] - overlap;
  });
  for (Value temporary : {starts, ownCount, places})
    releaseArray(b, temporary);

  TilingResult result{{tiled}, {}, {ids.getDefiningOp()}};
  if (whole->getNumResults() != 0)
    result.tiledValues = {getUpdated(append), count};
  return result;
}
