//===- Positions.cpp - Results that are positions -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Reference/Positions.h"

#include "Codegen/Arrays.h"
#include "Codegen/Combiner.h"
#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Codegen/Segments.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::loops;

using Point = ArrayRef<Int>;
using Values = SmallVector<Value>;

static Value storeNumber(ImplicitLocOpBuilder &b, Int number, Value array,
                         Point point) {
  return store(b, number.materialize(b, b.getI64Type()), array, point);
}

static Value fill(ImplicitLocOpBuilder &b, Value array,
                  function_ref<Int(Point)> getNumber) {
  auto step = [&](Point point, ValueRange state) {
    return Values{storeNumber(b, getNumber(point), state.front(), point)};
  };
  return emitFoldNest(b, getShape(b, array), array, step).front();
}

Value loops::findWinners(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                         Indexer &indexer, Value result) {
  const IndexedShapes &shapes = indexer.getShapes();
  ArrayRef<Int> extents = shapes.getPositionsInBatch();
  auto consider = [&](Point point, Point element, Value arg) {
    Int position = 0;
    for (auto [coordinate, extent] :
         llvm::zip(point.drop_front(shapes.axis), extents))
      position = position * extent + coordinate;
    if (op.getCombinerKind() != CombinerKind::Last) {
      Bool wins = Combiner::isExtreme(b, load(b, op.getUpdates(), point),
                                      load(b, result, element));
      Int old = Int(b, load(b, arg, element)).castTo(b.getIndexType());
      position = select(wins, umin(position, old), old);
    }
    return storeNumber(b, position, arg, element);
  };
  auto step = [&](Point point, ValueRange state) {
    std::pair<Shape, Bool> element = indexer.locate(point);
    return Values{emitGuarded(
        element.second,
        [&] { return consider(point, element.first, state.front()); },
        state.front())};
  };
  Int count = product(extents);
  Value arg = fill(b, op.getArg(), [&](Point) { return count; });
  return emitFoldNest(b, shapes.getAddressed(), arg, step).front();
}

Value loops::findSegmentIds(ImplicitLocOpBuilder &b, SegmentIdsOp op) {
  Offsets offsets(b, op);
  auto read = [&](Int number) { return load(b, op.getOffsets(), number); };
  emitLoopNest(b, offsets.numOffsets, [&](Point point) {
    offsets.check(point.front(), read,
                  [&](StringRef message, ArrayRef<Int> values) {
                    rt::IndexErrorOp::create(b, message, asIndices(b, values));
                  });
  });
  return fill(b, op.getDest(), [&](Point point) {
    return Int(b, offsets.findSegment(point.front(), read));
  });
}

Values loops::findSegmentOffsets(ImplicitLocOpBuilder &b, SegmentOffsetsOp op) {
  Int numPositions = getShape(b, op.getIds()).front(),
      room = getShape(b, op.getOffsets()).front();
  auto read = [&](Int position) {
    return Int(b, toSignless(b, load(b, op.getIds(), position)));
  };
  auto step = [&](Point point, ValueRange state) {
    Int position = point.front(), count(b, state.back());
    Bool startsRun =
        (position == 0) | (read(position) != read(umax(position, 1) - 1));
    Value offsets = emitGuarded(
        startsRun & ult(count, room),
        [&] { return storeNumber(b, position, state.front(), count); },
        state.front());
    return Values{offsets, (count + select(startsRun, 1, 0)).asIndex(b)};
  };
  Value offsets = fill(b, op.getOffsets(), [&](Point) { return numPositions; });
  Values found =
      emitFoldNest(b, numPositions, {offsets, Int(0).asIndex(b)}, step);
  return {found.front(),
          storeNumber(b, Int(b, found.back()), op.getCount(), {})};
}
