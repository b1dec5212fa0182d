//===- ScatterDescription.cpp - What a scatter computes -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Describe/ScatterDescription.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Adds the function that numbers the points of `axes` in row-major order. It
/// keeps them from being merged with other axes.
static const Access &addNumbering(Space &space, ArrayRef<size_t> axes) {
  Access &access = space.addFunction(Shape(space.getExtents().size() - 1));
  Int stride = 1;
  for (size_t axis : llvm::reverse(axes)) {
    access.strides[axis] = stride;
    stride = stride * space.getExtents()[axis];
  }
  return access;
}

/// Returns the extents of the axes that `numbering` counts, and 1 for others.
static Shape selectExtents(const Space &space, const Access &numbering) {
  Shape extents;
  for (auto [extent, stride] :
       llvm::zip_equal(space.getExtents(), numbering.strides))
    extents.push_back(stride.is(0) ? 1 : extent);
  return extents;
}

/// Returns `array[part]`.
static Array getPart(const Array &array, int64_t part) {
  return {array.buffer,
          array.origin + array.strides.front() * part,
          {array.shape.back()},
          {array.strides.back()}};
}

PreparedOrder::PreparedOrder(const Array &array)
    : rows(getPart(array, 0)), positions(getPart(array, 1)) {}

Ranked PreparedOrder::load(KernelBuilder &kernel, Int rank) const {
  Int before = umax(rank, 1) - 1;
  return {rank, kernel.loadInt(rows, rank), kernel.loadInt(positions, rank),
          kernel.loadInt(rows, before), kernel.loadInt(positions, before)};
}

ScatterDescription::ScatterDescription(ImplicitLocOpBuilder &b,
                                       const Addressing &addressing,
                                       const Array &destArray,
                                       ReaderFactory makeSource,
                                       const ScatterClauses &clauses,
                                       std::optional<Array> copyArray)
    : Description(addressing.shapes.getAddressed(), destArray.numParts),
      ScatterClauses(clauses), addressing(addressing), destArray(destArray),
      dest(Resolver::forElements(b, space, addressing, destArray)),
      indices(b, addressing), numPositions(indices.numPositions),
      numRows(indices.numRows), rowExtents(addressing.shapes.getRows()) {
  if (copyArray)
    copy = &space.add(*copyArray);
  size_t numOwnAccesses = space.getAccesses().size();
  source = makeSource(space);
  auto sourceAccesses = llvm::to_vector(llvm::make_pointer_range(
      llvm::drop_begin(space.getAccesses(), numOwnAccesses)));

  const IndexedShapes &shapes = addressing.shapes;
  size_t rank = space.getExtents().size();
  size_t firstInner = rank - 1 - shapes.getNumInnerAxes();
  const Access &outer = addNumbering(
      space, llvm::to_vector(llvm::seq(shapes.batchDims, shapes.axis)));
  position = &addNumbering(
      space, llvm::map_to_vector(llvm::seq(shapes.index.size()), [&](size_t a) {
        return shapes.getAddressedAxis(a);
      }));
  const Access &inner =
      addNumbering(space, llvm::to_vector(llvm::seq(firstInner, rank)));
  numOuter = product(
      space.getExtents().take_front(shapes.axis).drop_front(shapes.batchDims));
  numInner = product(space.getExtents().drop_front(firstInner));
  numColumns = numOuter * numInner;

  finish(destArray.buffer.getScalarBytes());
  outerExtents = selectExtents(space, outer);
  positionExtents = selectExtents(space, *position);
  innerExtents = selectExtents(space, inner);
  rowStrides = Shape(ArrayRef(destArray.strides).take_front(shapes.batchDims));
  llvm::append_range(rowStrides, dest.getTable().computedStrides);
  llvm::append_range(bounds, indices.bounds);
  if (order)
    bounds.push_back(order->rows.buffer.size);

  sourceRules = vectorRules;
  lanesArePositions = !position->getLaneStride().is(0);
  if (!outer.getLaneStride().is(0))
    sourceRules.forbidVectors();
  if (inner.getLaneStride().is(0))
    vectorRules.forbidVectors();

  // Clamping merges rows, and can change the order of tuples.
  IndexedOpInterface op = addressing.op;
  bool clamps = op.getOutOfBounds() == OutOfBounds::Clamp;
  hasUniqueRows = op.getUnique() && !clamps;
  hasSortedRows = op.getSorted() && (!clamps || shapes.numAxes <= 1);

  readsOneArray = sourceAccesses.size() == 1;
  describeGathers(sourceAccesses);
  for (const Access *weights : gathers.groupWeights)
    bounds.push_back(numPositions * product(getColumnExtents(*weights)));
  for (const Access *array : gathers.scalars) {
    // Each may become a field of a `Record`, narrowed to 4 bytes.
    unsigned fieldBytes = std::min(array->buffer.getScalarBytes(), 4U);
    bounds.push_back(numPositions * (kMaxPayloadBytes / fieldBytes));
    if (array->quietIndices)
      bounds.push_back(array->quietIndices->extent);
  }
}

Shape ScatterDescription::getColumnExtents(const Access &access) const {
  Shape extents;
  for (auto [extent, stride, step] :
       llvm::zip_equal(space.getExtents(), access.strides, position->strides))
    extents.push_back(step.is(0) && !stride.is(0) ? extent : 1);
  return extents;
}

void ScatterDescription::describeGathers(ArrayRef<Access *> sourceAccesses) {
  Int tableBytes = 0;
  bool gathersRows = false;
  for (Access *access : sourceAccesses) {
    bool variesWithPosition = false, variesWithColumn = false;
    for (auto [stride, step] :
         llvm::zip_equal(access->strides, position->strides))
      (step.is(0) ? variesWithColumn : variesWithPosition) |= !stride.is(0);
    if (access->isTable() && variesWithColumn) {
      gathersRows = true;
      if (!access->isAtOwnRows)
        tableBytes = tableBytes + access->buffer.getBytes();
    }
    if (!variesWithPosition)
      continue;
    bool isArray = access->buffer.memref && !access->isTable();
    if (isArray && !variesWithColumn) {
      (access->isAtOwnRows ? gathers.ownIndices : gathers.scalars)
          .push_back(access);
      continue;
    }
    gathers.needsPositions = true;
    if (isArray && access->getLaneStride().is(0) &&
        position->getLaneStride().is(0))
      gathers.groupWeights.push_back(access);
  }
  if (!gathersRows || (hasSortedRows && !order) || numColumns.is(1))
    gathers = {};
  gathers.tableBytes = tableBytes;
}

Place ScatterDescription::getPlace(KernelBuilder &kernel, Int flat,
                                   Int numOuters, Int numSlots) const {
  Shape parts = kernel.delinearize(flat, {numOuters, numSlots, numInner});
  return {parts[0], parts[1], parts[2]};
}

Point ScatterDescription::getPoint(KernelBuilder &kernel, Place place) const {
  Point point{kernel.delinearize(place.slot, positionExtents)};
  point.advance(kernel.delinearize(place.outer, outerExtents));
  point.advance(kernel.delinearize(place.inner, innerExtents));
  return point;
}

SmallVector<Value>
ScatterDescription::readUpdates(KernelBuilder &kernel,
                                ArrayRef<Place> places) const {
  return source->read(kernel, llvm::map_to_vector(places, [&](Place place) {
                        return getPoint(kernel, place);
                      }));
}

SmallVector<ElementUpdate>
ScatterDescription::readElements(KernelBuilder &kernel,
                                 ArrayRef<Item> batch) const {
  auto places = llvm::map_to_vector(batch, [&](const Item &item) {
    return getPlace(kernel, item.first, numPositions);
  });
  SmallVector<Value> values = readUpdates(kernel, places);
  SmallVector<Target> rows = indices.getRows(
      kernel, llvm::map_to_vector(places, std::mem_fn(&Place::slot)));
  SmallVector<ElementUpdate> updates;
  for (auto [item, place, value, row] :
       llvm::zip_equal(batch, places, values, rows))
    updates.push_back({getNumber(place.at(row.offset), numRows), value,
                       item.isActive & row.isValid});
  return updates;
}

Int ScatterDescription::getDestOffset(KernelBuilder &kernel,
                                      Place place) const {
  Int offset = dest.getTable().getOffset(getPoint(kernel, place.at(0)));
  for (auto [coordinate, stride] :
       llvm::zip_equal(kernel.delinearize(place.slot, rowExtents), rowStrides))
    offset = offset + coordinate * stride;
  return offset;
}

Value ScatterDescription::combineAndRound(ImplicitLocOpBuilder &b, Value old,
                                          Value total, Int count,
                                          Type accumulatorType) const {
  if (roundsSum)
    total = convertElement(b, total, getScalarType());
  total = combiner.convert(b, total, accumulatorType);
  if (combiner.readsDest())
    total =
        combiner.combine(b, combiner.convert(b, old, accumulatorType), total);
  Value result =
      combiner.convert(b, combiner.finish(b, total, count), getScalarType());
  return combiner.readsDest() || !startsAsZeros
             ? result
             : selectValue(count == 0, old, result);
}

void ScatterDescription::apply(KernelBuilder &kernel, Int offset, Int count,
                               Bool isFirst,
                               function_ref<Value()> getTotal) const {
  const Access &table = dest.getTable();
  Value old = emitGuarded(
      !(isFirst & startsAsZeros) & combiner.readsDest(),
      [&] { return kernel.load(table, offset); },
      kernel.getZero(getScalarType()));
  kernel.store(table, offset,
               combineAndRound(kernel.getBuilder(), old, getTotal(), count,
                               getAccumulatorType()));
}

void ScatterDescription::applyScalar(KernelBuilder &kernel, Int offset,
                                     Int count, Value total) const {
  Value old = startsAsZeros || !combiner.readsDest()
                  ? kernel.getZero(getScalarType(), /*count=*/1)
                  : kernel.load(destArray.buffer, offset);
  kernel.store(destArray.buffer, offset,
               combineAndRound(kernel.getBuilder(), old, total, count,
                               getAccumulatorType()));
}

void ScatterDescription::reportIf(KernelBuilder &kernel, Bool isFalse,
                                  Promise promise, ArrayRef<Int> values) const {
  emitIf(isFalse, [&] {
    kernel.report(KernelBuilder::ErrorKind::Index,
                  getPromiseMessage(addressing.op, promise), values);
  });
}

void ScatterDescription::reportIfMisplaced(KernelBuilder &kernel,
                                           const Ranked &entry) const {
  Int existing = umin(entry.position, numPositions - 1);
  Int row = indices.toRow(indices.getRows(kernel, existing).front());
  Bool isTrue = (existing == entry.position) & (row == entry.row);
  reportIf(kernel, !(isTrue & entry.ascends()), Promise::Order);
}

void ScatterDescription::reportIfDescending(KernelBuilder &kernel,
                                            Int position) const {
  SmallVector<Target> pair =
      indices.getRows(kernel, {umax(position, 1) - 1, position});
  reportIfDescending(kernel, position, pair.front(), pair.back());
}

void ScatterDescription::reportIfDescending(KernelBuilder &kernel, Int position,
                                            const Target &before,
                                            const Target &own) const {
  IndexedOpInterface op = addressing.op;
  const IndexedShapes &shapes = addressing.shapes;
  Bool descends = indices.rows.isLess(own, before);
  // An index that is an error is the better one to report.
  if (op.canReportIndexError())
    descends = descends & own.isValid & before.isValid;
  if (shapes.batchDims != 0) {
    Int perBatch = kernel.onHost([&] {
      return product(ArrayRef(shapes.index).drop_front(shapes.batchDims));
    });
    descends = descends & (kernel.divide(position, perBatch).second != 0);
  }
  reportIf(kernel, descends, Promise::Sorted, position);
}
