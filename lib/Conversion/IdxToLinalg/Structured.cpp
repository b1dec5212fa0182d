//===- Structured.cpp - Emits linalg ops on tensors or memrefs ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToLinalg/Structured.h"

#include "Codegen/Arrays.h"
#include "Codegen/Combiner.h"
#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::idx;

using Point = ArrayRef<Int>;
using Values = SmallVector<Value>;

/// Emits parallel loops. `maps` are for `inputs`, and then `dest`.
static Value emitGeneric(ImplicitLocOpBuilder &b, ValueRange inputs, Value dest,
                         ArrayRef<AffineMap> maps,
                         function_ref<Value(ValueRange)> body) {
  SmallVector<Type, 1> results;
  if (isa<TensorType>(dest.getType()))
    results.push_back(dest.getType());
  SmallVector<utils::IteratorType> iterators(maps.back().getNumDims(),
                                             utils::IteratorType::parallel);
  return getUpdated(linalg::GenericOp::create(
      b, results, inputs, dest, maps, iterators,
      [&](OpBuilder &, Location, ValueRange elements) {
        linalg::YieldOp::create(b, body(elements));
      }));
}

static AffineMap getIdentity(ImplicitLocOpBuilder &b, Value array) {
  return b.getMultiDimIdentityMap(cast<ShapedType>(array.getType()).getRank());
}

Value structured::generate(ImplicitLocOpBuilder &b, Value dest,
                           const loops::Source &source) {
  AffineMap identity = getIdentity(b, dest);
  return emitGeneric(b, {}, dest, identity, [&](ValueRange) {
    Shape point;
    for (unsigned axis : llvm::seq(identity.getNumDims()))
      point.emplace_back(b, linalg::IndexOp::create(b, axis).getResult());
    return source(point);
  });
}

Value structured::convertArray(ImplicitLocOpBuilder &b, Value source,
                               Value dest) {
  AffineMap identity = getIdentity(b, dest);
  return emitGeneric(
      b, source, dest, {identity, identity}, [&](ValueRange elements) {
        return convertElement(b, elements.front(), elements.back().getType());
      });
}

/// Returns what one index tuple has of an array whose axes are the batches, the
/// outer axes, some that `middle` fixes, and the inner axes; and the map from
/// loops over the outer and inner axes to that slice.
static std::pair<Box, AffineMap> getTupleSlice(ImplicitLocOpBuilder &b,
                                               const IndexedShapes &shapes,
                                               Point batch, Point middle) {
  Box box;
  SmallVector<AffineExpr> axes;
  unsigned numLoops = 0;
  auto addFixed = [&](Point coordinates) {
    for (Int coordinate : coordinates) {
      box.addAxis(coordinate, 1);
      axes.push_back(b.getAffineConstantExpr(0));
    }
  };
  auto addWhole = [&](ArrayRef<Int> extents) {
    for (Int extent : extents) {
      box.addAxis(0, extent);
      axes.push_back(b.getAffineDimExpr(numLoops++));
    }
  };
  ArrayRef<Int> table = shapes.table;
  addFixed(batch);
  addWhole(table.take_front(shapes.axis).drop_front(shapes.batchDims));
  addFixed(middle);
  addWhole(table.take_back(shapes.getNumInnerAxes()));
  return {box, AffineMap::get(numLoops, 0, axes, b.getContext())};
}

Value structured::updateAddressed(ImplicitLocOpBuilder &b,
                                  loops::Indexer &indexer, Value table,
                                  Updates updates,
                                  function_ref<Value(Value, Value)> combine) {
  const IndexedShapes &shapes = indexer.getShapes();
  auto updateTuple = [&](Point indexPoint, Point tuple, Value current) {
    Point batch = indexPoint.take_front(shapes.batchDims);
    Values inputs;
    SmallVector<AffineMap> maps;
    if (updates.array) {
      auto [box, map] = getTupleSlice(
          b, shapes, batch,
          updates.isLikeTable ? tuple : indexPoint.drop_front(batch.size()));
      inputs.push_back(getSlice(b, updates.array, box));
      maps.push_back(map);
    }
    auto [box, map] = getTupleSlice(b, shapes, batch, tuple);
    maps.push_back(map);
    Value slice = emitGeneric(
        b, inputs, getSlice(b, current, box), maps, [&](ValueRange elements) {
          return combine(elements.back(),
                         inputs.empty() ? Value() : elements.front());
        });
    return putSlice(b, slice, current, box);
  };
  auto step = [&](Point indexPoint, ValueRange state) {
    std::pair<Shape, Bool> tuple = indexer.getTuple(indexPoint);
    return Values{emitGuarded(
        tuple.second,
        [&] { return updateTuple(indexPoint, tuple.first, state.front()); },
        state.front())};
  };
  return emitFoldNest(b, shapes.index, table, step).front();
}

Value structured::sumDown(ImplicitLocOpBuilder &b, Value dest,
                          const GradientShape &shape, ArrayRef<Int> full,
                          Type sumType, const loops::Source &getTerm) {
  Shape summed;
  for (auto [kept, extent] : llvm::zip_equal(shape.extents, full))
    summed.push_back(select(kept == 1, extent, 1));

  auto sumFrom = [&](Point first) {
    auto addTerm = [&](Point steps, ValueRange sum) {
      Shape point;
      for (auto [coordinate, step] : llvm::zip_equal(first, steps))
        point.push_back(coordinate + step);
      return Values{Combiner::sum().combine(b, sum.front(), getTerm(point))};
    };
    Value sum = emitFoldNest(b, summed, getZero(b, sumType), addTerm).front();
    return convertElement(b, sum, getElementTypeOrSelf(dest));
  };
  return generate(b, dest, [&](Point point) {
    Shape first(point.take_back(full.size()));
    first.insert(first.begin(), full.size() - first.size(), Int(0));
    return emitIfElse(
               shape.isFull, [&] { return Values{getTerm(first)}; },
               [&] { return Values{sumFrom(first)}; })
        .front();
  });
}

/// Returns `sorted`, with the columns of `order` whose key lacks `bit`, and
/// then those whose key has it.
static Value partition(ImplicitLocOpBuilder &b, Value order, Value sorted,
                       Int bit) {
  auto append = [&](Point point, ValueRange state) {
    Int side = point.front(), column = point.back();
    Int key = Int(b, load(b, order, {0, column})).castTo(b.getIndexType());
    auto take = [&] {
      Value longer = state.front();
      Int count(b, state.back());
      for (int64_t row : {0, 1})
        longer = store(b, load(b, order, {row, column}), longer, {row, count});
      return Values{longer, (count + 1).asIndex(b)};
    };
    return emitIfElse(urem(lshr(key, bit), 2) == side, take,
                      [&] { return Values(state); });
  };
  return emitFoldNest(b, getShape(b, order), {sorted, Int(0).asIndex(b)},
                      append)
      .front();
}

Value structured::sortColumns(ImplicitLocOpBuilder &b, Value order,
                              Int highest) {
  Type index = b.getIndexType();
  Int numBits = emitWhile(
      b, index, 0, [&](Int bits) { return lshr(highest, bits) != 0; },
      [](Int bits) { return bits + 1; });
  return emitFold(b, index, 0, numBits, 1, order, [&](Int bit, Value current) {
    Value spare = createArray(b, order, getElementTypeOrSelf(order),
                              getShape(b, current));
    Value sorted = convertArray(b, partition(b, current, spare, bit), current);
    releaseArray(b, spare);
    return sorted;
  });
}
