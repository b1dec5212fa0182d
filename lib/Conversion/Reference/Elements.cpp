//===- Elements.cpp - Single elements in the reference loops --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Reference/Elements.h"

#include "Codegen/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

/// Returns the point of `memref` that broadcasts to `point`.
static Shape unbroadcast(ImplicitLocOpBuilder &b, Value memref,
                         ArrayRef<Int> point) {
  Shape shape = getShape(b, memref);
  Shape result = alignToRank(point, shape.size());
  for (auto [coordinate, extent] : llvm::zip_equal(result, shape))
    coordinate = select(extent == 1, 0, coordinate);
  return result;
}

Value loops::loadBroadcast(ImplicitLocOpBuilder &b, Value memref,
                           ArrayRef<Int> point) {
  return load(b, memref, unbroadcast(b, memref, point));
}

void loops::storeBroadcast(ImplicitLocOpBuilder &b, Value element, Value memref,
                           ArrayRef<Int> point) {
  store(b, element, memref, unbroadcast(b, memref, point));
}

Value loops::loadOrZero(ImplicitLocOpBuilder &b, Bool exists, Value memref,
                        ArrayRef<Int> point) {
  return emitGuarded(
      exists, [&] { return load(b, memref, point); },
      getZero(b, getElementTypeOrSelf(memref)));
}

void loops::fillWithZeros(ImplicitLocOpBuilder &b, Value memref) {
  Value zero = getZero(b, getElementTypeOrSelf(memref));
  emitLoopNest(b, getShape(b, memref),
               [&](ArrayRef<Int> point) { store(b, zero, memref, point); });
}

Value loops::allocate(ImplicitLocOpBuilder &b, Type elementType,
                      ArrayRef<Int> shape) {
  return memref::AllocOp::create(b, asFoldResults(b, shape), elementType);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

void loops::accumulate(ImplicitLocOpBuilder &b, Combiner combiner, Value dest,
                       function_ref<void(TermCallback)> forEachTerm,
                       bool roundsSum) {
  Type type = getElementTypeOrSelf(dest);
  Type wideType = combiner.getReferenceType(type);
  auto update = [&](Value totals, Value term, ArrayRef<Int> point) {
    storeBroadcast(b,
                   combiner.combine(b, loadBroadcast(b, totals, point), term),
                   totals, point);
  };
  if (wideType == type && !roundsSum && !combiner.needsCounts())
    return forEachTerm(
        [&](Value term, ArrayRef<Int> point) { update(dest, term, point); });

  // Going only where there are terms leaves all other elements untouched.
  Value totals = allocate(b, wideType, getShape(b, dest));
  Value counts = combiner.isMean()
                     ? allocate(b, b.getIndexType(), getShape(b, dest))
                     : Value();
  auto getCount = [&](ArrayRef<Int> point) {
    return counts ? Int(b, load(b, counts, point)) : 0;
  };
  auto setCount = [&](ArrayRef<Int> point, Int count) {
    if (counts)
      store(b, count.asIndex(b), counts, point);
  };
  auto restart = [&](ArrayRef<Int> point) {
    Value old = roundsSum ? getZero(b, type) : loadBroadcast(b, dest, point);
    storeBroadcast(b,
                   combiner.readsDest() ? combiner.convert(b, old, wideType)
                                        : combiner.getIdentity(b, wideType),
                   totals, point);
    setCount(point, 0);
  };
  forEachTerm([&](Value, ArrayRef<Int> point) { restart(point); });
  forEachTerm([&](Value term, ArrayRef<Int> point) {
    update(totals, term, point);
    setCount(point, getCount(point) + 1);
  });
  forEachTerm([&](Value, ArrayRef<Int> point) {
    Value total = loadBroadcast(b, totals, point);
    total =
        combiner.convert(b, combiner.finish(b, total, getCount(point)), type);
    if (!roundsSum)
      return storeBroadcast(b, total, dest, point);
    update(dest, total, point);
    // The element's later terms then add nothing.
    restart(point);
  });
  memref::DeallocOp::create(b, totals);
  if (counts)
    memref::DeallocOp::create(b, counts);
}
