//===- Coordinates.cpp - Any addressing, in the terms of idx --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Coordinates.h"

#include "Codegen/Scalars.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

using Kind = Trace::Kind;

//===----------------------------------------------------------------------===//
// Idioms
//===----------------------------------------------------------------------===//

/// Returns `x` of `clamp(0, x, limit)` or `min(max(x, 0), limit)`.
static std::optional<Trace> matchClamp(const Trace &index, int64_t limit) {
  if (index.getKind() == Kind::Clamp && index[0].isZero() &&
      index[2].getInteger() == limit)
    return index[1];
  if (index.getKind() == Kind::Min && index[1].getInteger() == limit &&
      index[0].getKind() == Kind::Max && index[0][1].isZero())
    return index[0][0];
  return std::nullopt;
}

/// Returns `x` of `x < 0 ? x + extent : x`.
static std::optional<Trace> matchWrap(const Trace &index, Value table,
                                      int64_t axis) {
  if (index.getKind() != Kind::Select)
    return std::nullopt;
  Trace test = index[0], sum = index[1], x = index[2];
  if (test.getKind() == Kind::Less && test[0].getStored() == x.getStored() &&
      test[1].isZero() && sum.getKind() == Kind::Add &&
      sum[0].getStored() == x.getStored() && sum[1].isExtentOf(table, axis))
    return x;
  return std::nullopt;
}

Start Start::absorb(Trace index, Value table, int64_t axis, int64_t window) {
  auto take = [&](const std::optional<Trace> &inner) {
    if (inner && inner->getStored())
      index = *inner;
    return inner && inner->getStored();
  };
  int64_t extent = getTensorType(table).getDimSize(axis);
  Start start;
  start.isClamped = ShapedType::isStaticShape({extent, window}) &&
                    window <= extent &&
                    take(matchClamp(index, extent - window));
  start.wraps = take(matchWrap(index, table, axis));
  start.values = index.getStored().value_or(Spread());
  return start;
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

Restatement::Restatement(const Domain &domain, ArrayRef<int64_t> dataAxes,
                         Value table, ArrayRef<Coordinate> coordinates,
                         OutOfBounds mode)
    : domain(domain), b(domain.b), dataAxes(dataAxes), table(table),
      extents(getShape(b, table)), coordinates(coordinates), mode(mode) {
  for (size_t axis : llvm::seq(coordinates.size()))
    runs.push_back(findRun(axis));
  findAddressedAxes();
  chooseClauses();
  createIndices();
}

Int Restatement::getWindow(size_t axis) const {
  std::optional<int64_t> walked = getAxis(coordinates[axis].offset);
  return walked ? domain.extents[*walked] : 1;
}

std::optional<Restatement::Run> Restatement::findRun(size_t axis) const {
  const auto &[start, offset] = coordinates[axis];
  std::optional<int64_t> walked = getAxis(offset);
  if (!start)
    return walked ? std::optional(Run{*walked, 0}) : std::nullopt;
  if (start->values.array)
    return std::nullopt;

  AffineExpr counter = start->values.subscripts.front();
  auto constant = dyn_cast<AffineConstantExpr>(counter);
  if (!constant)
    walked = getWindow(axis).is(1) ? getAxis(counter) : std::nullopt;
  if (!walked)
    return std::nullopt;
  Run run{*walked, constant ? constant.getValue() : 0};
  std::optional<int64_t> length = domain.extents[run.axis].getConstant();
  bool fits =
      run.first == 0
          ? domain.staysWithin(b.getAffineDimExpr(run.axis), table, axis)
          : run.first > 0 && length &&
                *length <= extents[axis].getConstant().value_or(0) - run.first;
  return fits ? std::optional(run) : std::nullopt;
}

void Restatement::findAddressedAxes() {
  // How many coordinates vary along each axis of the domain.
  SmallVector<int> numUses(domain.extents.size());
  for (auto [coordinate, run] : llvm::zip_equal(coordinates, runs)) {
    SmallVector<Spread> parts{Spread::count(coordinate.offset)};
    if (coordinate.start)
      parts.push_back(coordinate.start->values);
    for (int64_t axis : run ? Axes{run->axis} : getUsedAxes(parts))
      ++numUses[axis];
  }
  auto walks = [&](size_t axis, size_t position, bool isShared) {
    return runs[axis] && runs[axis]->axis == dataAxes[position] &&
           (numUses[dataAxes[position]] > 1) == isShared;
  };

  size_t most = std::min(runs.size(), dataAxes.size()), numInner = 0;
  while (batchDims < most && walks(batchDims, batchDims, /*isShared=*/true))
    ++batchDims;
  firstAxis = batchDims;
  while (firstAxis < most && walks(firstAxis, firstAxis, /*isShared=*/false))
    ++firstAxis;
  while (firstAxis + numInner < most &&
         walks(runs.size() - 1 - numInner, dataAxes.size() - 1 - numInner,
               /*isShared=*/false))
    ++numInner;
  endAxis = runs.size() - numInner;

  ArrayRef<int64_t> all = dataAxes;
  indexAxes = llvm::to_vector(llvm::concat<const int64_t>(
      all.take_front(batchDims),
      all.drop_front(firstAxis).drop_back(numInner)));
  for (auto [axis, run] : llvm::enumerate(runs)) {
    if (run && (axis < firstAxis || axis >= endAxis))
      box.addAxis(run->first, domain.extents[run->axis]);
    else
      box.addAxis(0, extents[axis]);
  }
}

Value Restatement::getAddressedPart(Value array) const {
  return isAllOf(box, table) ? array : getSlice(b, array, box);
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

void Restatement::chooseClauses() {
  size_t numStarts = 0, numClamped = 0;
  for (auto [axis, coordinate] : llvm::enumerate(coordinates)) {
    if (runs[axis] || !coordinate.start)
      continue;
    ++numStarts;
    numClamped += coordinate.start->isClamped;
    wraps |= coordinate.start->wraps && getWindow(axis).is(1);
  }
  if (numClamped != 0 && numClamped == numStarts)
    mode = OutOfBounds::Clamp;
}

/// Returns whether the clauses say all that is done to the start of `axis`.
bool Restatement::isTakenAsItIs(size_t axis) const {
  const std::optional<Start> &start = coordinates[axis].start;
  return start && !runs[axis] && getWindow(axis).is(1) &&
         start->wraps == wraps &&
         (!start->isClamped || mode == OutOfBounds::Clamp);
}

static Int toIndex(ImplicitLocOpBuilder &b, Value integer) {
  Value signless = toSignless(b, integer);
  if (!integer.getType().isUnsignedInteger())
    return {b, b.createOrFold<arith::IndexCastOp>(b.getIndexType(), signless)};
  Value index = arith::IndexCastUIOp::create(b, b.getIndexType(), signless);
  return umin(Int(b, index), INT64_MAX);
}

/// Returns an element of the start of `axis`, wrapped and clamped.
Int Restatement::resolve(size_t axis, Value start) const {
  Int first = start.getType().isIndex() ? Int(b, start) : toIndex(b, start);
  if (coordinates[axis].start->wraps)
    first = select(slt(first, 0), first + extents[axis], first);
  if (coordinates[axis].start->isClamped || mode == OutOfBounds::Clamp)
    first = smin(smax(first, 0), extents[axis] - getWindow(axis));
  return first;
}

static Bool isWithin(Int first, Int window, Int extent) {
  return !slt(first, 0) & !slt(extent - window, first);
}

Spread Restatement::getIndex(size_t axis) const {
  const Coordinate &coordinate = coordinates[axis];
  if (isTakenAsItIs(axis))
    return coordinate.start->values;
  AffineExpr zero = b.getAffineConstantExpr(0);
  Spread offset = Spread::count(coordinate.offset ? coordinate.offset : zero);
  if (!coordinate.start)
    return offset;
  Spread inputs[] = {coordinate.start->values, offset};
  return domain.compute(b.getIndexType(), inputs, [&](ValueRange elements) {
    Int first = resolve(axis, elements[0]);
    Int index = first + Int(b, elements[1]);
    // The extent is out of range whether or not the op wraps.
    if (mode == OutOfBounds::Error || mode == OutOfBounds::Drop)
      index = select(isWithin(first, getWindow(axis), extents[axis]), index,
                     extents[axis]);
    return index.asIndex(b);
  });
}

/// Returns the array that has `spreads` along its last axis, or null.
Value Restatement::findTuples(ArrayRef<Spread> spreads) const {
  if (spreads.empty()) {
    Domain tuples = domain;
    tuples.extents.push_back(0);
    Axes axes = indexAxes;
    axes.push_back(domain.extents.size());
    return tuples.createEmpty(axes, b.getIndexType());
  }
  Spread expected{spreads.front().array, {}};
  Box whole;
  for (int64_t axis : indexAxes) {
    expected.subscripts.push_back(b.getAffineDimExpr(axis));
    whole.addAxis(0, domain.extents[axis]);
  }
  expected.subscripts.emplace_back();
  whole.addAxis(0, spreads.size());
  for (auto [part, spread] : llvm::enumerate(spreads)) {
    expected.subscripts.back() = b.getAffineConstantExpr(part);
    if (!spread.array || !(spread == expected))
      return {};
  }
  return isAllOf(whole, expected.array) ? expected.array : Value();
}

void Restatement::createIndices() {
  auto spreads =
      llvm::map_to_vector(llvm::seq(firstAxis, endAxis),
                          [&](size_t axis) { return getIndex(axis); });
  if (Value tuples = findTuples(spreads)) {
    indices = {tuples};
    isPacked = true;
    return;
  }
  // The indices must broadcast to the data, also where none of them varies.
  Axes used = getUsedAxes(spreads), own = getUsedAxes(spreads.front());
  Axes wanted = llvm::filter_to_vector(indexAxes, [&](int64_t axis) {
    return llvm::is_contained(own, axis) ||
           (!llvm::is_contained(used, axis) && !domain.extents[axis].is(1));
  });
  if (wanted != own)
    spreads.front() = domain.broadcast(spreads.front(), wanted);
  for (const Spread &spread : spreads)
    indices.push_back(domain.align(spread, indexAxes));
}

Spread Restatement::findValidPoints() const {
  Axes axes;
  SmallVector<Spread> starts;
  for (auto [axis, coordinate] : llvm::enumerate(coordinates)) {
    if (runs[axis] || !coordinate.start)
      continue;
    axes.push_back(axis);
    starts.push_back(coordinate.start->values);
  }
  return domain.compute(b.getI1Type(), starts, [&](ValueRange elements) {
    Bool isValid = true;
    for (auto [axis, start] : llvm::zip_equal(axes, elements))
      isValid = isValid &
                isWithin(resolve(axis, start), getWindow(axis), extents[axis]);
    return isValid.materialize(b);
  });
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Returns those of `promises` that also hold of the indices.
Restatement::Promises Restatement::keepTrue(Promises promises) const {
  for (size_t axis : llvm::seq(firstAxis, endAxis))
    promises.isSorted &=
        isTakenAsItIs(axis) && !coordinates[axis].start->isClamped;
  return promises;
}

Value Restatement::createGather(Promises promises) const {
  return createGather(table, promises);
}

Value Restatement::createGather(Value source, Promises promises) const {
  auto [isSorted, isUnique] = keepTrue(promises);
  Value part = getAddressedPart(source);
  Value dest = domain.createEmpty(dataAxes, getElementTypeOrSelf(source));
  return GatherOp::create(b, part, indices, dest, firstAxis, batchDims,
                          isPacked, !wraps, mode, isSorted, isUnique)
      .getResult();
}

Value Restatement::createScatter(CombinerKind kind, Value updates, Value dest,
                                 Promises promises) const {
  auto [isSorted, isUnique] = keepTrue(promises);
  bool isWhole = isAllOf(box, table);
  bool onlyStores =
      kind == CombinerKind::Last && isUnique && mode != OutOfBounds::Clamp;
  bool isZeros = isWhole && !onlyStores && Trace(Spread::whole(dest)).isZero();
  Value part = isZeros
                   ? createArray(b, dest, getElementTypeOrSelf(dest), extents)
                   : getAddressedPart(dest);

  Operation *op = nullptr;
  if (onlyStores)
    op = ScatterOp::create(b, updates, indices, part, firstAxis, batchDims,
                           isPacked, !wraps, mode, isSorted, isUnique);
  else if (kind == CombinerKind::Sum)
    op = ScatterAddOp::create(b, updates, indices, /*order=*/Value(), part,
                              firstAxis, batchDims, isPacked, !wraps, mode,
                              isSorted, isUnique, isZeros);
  else
    op = ScatterReduceOp::create(b, kind, updates, indices, /*order=*/Value(),
                                 part, /*arg=*/Value(), firstAxis, batchDims,
                                 isPacked, !wraps, mode, isSorted, isUnique,
                                 isZeros);
  return isWhole ? op->getResult(0) : putSlice(b, op->getResult(0), dest, box);
}
