//===- Shapes.cpp - Shapes at run time, and their checks ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Shapes.h"

#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

static SmallVector<OpFoldResult> getSizes(ImplicitLocOpBuilder &b,
                                          Value array) {
  if (auto transient = array.getDefiningOp<rt::TransientOp>())
    return getMixedValues(transient.getType().getShape(), transient.getSizes(),
                          b);
  return isa<TensorType>(array.getType())
             ? tensor::getMixedSizes(b, b.getLoc(), array)
             : memref::getMixedSizes(b, b.getLoc(), array);
}

Shape idx::getShape(ImplicitLocOpBuilder &b, Value array) {
  return llvm::map_to_vector<4>(
      getSizes(b, array), [&](OpFoldResult extent) { return Int(b, extent); });
}

Shape idx::alignToRank(ArrayRef<Int> shape, size_t rank) {
  Shape aligned(shape.take_back(rank));
  aligned.insert(aligned.begin(), rank - aligned.size(), Int(1));
  return aligned;
}

Shape idx::getDenseStrides(ArrayRef<Int> shape) {
  Shape strides(shape.size(), Int(1));
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Int idx::getBaseAddress(ImplicitLocOpBuilder &b, Value memref) {
  return {
      b, memref::ExtractAlignedPointerAsIndexOp::create(b, memref).getResult()};
}

Layout idx::getLayout(ImplicitLocOpBuilder &b, Value memref,
                      ArrayRef<Int> shape) {
  Int size = product(shape);
  if (cast<MemRefType>(memref.getType()).getLayout().isIdentity())
    return {0, getDenseStrides(shape), 0, size};

  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  Shape strides;
  for (OpFoldResult stride : metadata.getConstifiedMixedStrides())
    strides.emplace_back(b, stride);
  strides = alignToRank(strides, shape.size());
  Int origin = 0, highest = 0;
  for (auto [extent, stride] : llvm::zip_equal(shape, strides)) {
    Int reach = (extent - 1) * stride;
    Bool isReversed = slt(stride, 0);
    origin = origin - select(isReversed, reach, 0);
    highest = highest + select(isReversed, 0, reach);
  }
  Int span = origin + highest + 1;
  return {Int(b, metadata.getConstifiedMixedOffset()), strides, origin,
          select(size == 0, 0, span)};
}

void idx::checkShape(ImplicitLocOpBuilder &b, Operation *op, StringRef name,
                     Value memref, ArrayRef<Int> expected) {
  for (auto [axis, extent] : llvm::enumerate(getShape(b, memref)))
    emitShapeCheck(b, op, extent == expected[axis],
                   name + " must have the extent %d on axis " + Twine(axis) +
                       ", but has %d",
                   {expected[axis], extent});
}

Shape idx::checkBroadcast(ImplicitLocOpBuilder &b, Operation *op,
                          StringRef name, Value memref, ArrayRef<Int> full) {
  Shape shape = getShape(b, memref);
  for (auto [axis, extent, target] :
       llvm::enumerate(shape, alignToRank(full, shape.size())))
    emitShapeCheck(b, op, (extent == target) | (extent == 1),
                   name + " must broadcast to the extent %d on its axis " +
                       Twine(axis) + ", but has %d",
                   {target, extent});
  return alignToRank(shape, full.size());
}

GradientShape idx::checkGradient(ImplicitLocOpBuilder &b, Operation *op,
                                 StringRef name, Value memref,
                                 ArrayRef<Int> full) {
  GradientShape gradient{checkBroadcast(b, op, name, memref, full), true};
  for (auto [extent, target] : llvm::zip_equal(gradient.extents, full)) {
    // Having passed the check above, a static extent other than 1 is full.
    if (extent.getConstant().value_or(1) != 1)
      continue;
    if (isSummable(getElementTypeOrSelf(memref)))
      gradient.isFull = gradient.isFull & (extent == target);
    else
      emitShapeCheck(b, op, extent == target,
                     name + " would sum an extent of %d down to %d, but its "
                            "elements cannot be summed",
                     {target, extent});
  }
  return gradient;
}

//===----------------------------------------------------------------------===//
// Indexed ops
//===----------------------------------------------------------------------===//

Shape IndexedShapes::getAddressed() const {
  Shape addressed(ArrayRef<Int>(table).take_front(axis));
  llvm::append_range(addressed, ArrayRef(index).drop_front(batchDims));
  llvm::append_range(addressed, ArrayRef(table).take_back(getNumInnerAxes()));
  return addressed;
}

Shape IndexedShapes::getRows() const {
  Shape rows(ArrayRef<Int>(table).take_front(batchDims));
  llvm::append_range(rows, ArrayRef(table).slice(axis, numAxes));
  return rows;
}

std::string idx::getBroadcastFormat(size_t position) {
  return "index #" + std::to_string(position) +
         " has the extent %d, which does not broadcast with the extent %d of "
         "the other indices";
}

std::string idx::getIndexErrorMessage(IndexedOpInterface op, size_t axis,
                                      bool isUnsigned) {
  return getRuntimeMessage(op, Twine("index ") + (isUnsigned ? "%u" : "%d") +
                                   " is out of range for axis " + Twine(axis) +
                                   ": the valid range is [%d, %d)");
}

std::string idx::getPromiseMessage(Operation *op, Promise promise) {
  switch (promise) {
  case Promise::Sorted:
    return getRuntimeMessage(op, "promises 'sorted', but the index at position "
                                 "%d is less than the one before it");
  case Promise::Unique:
    return getRuntimeMessage(op, "promises 'unique', but the index at position "
                                 "%d equals another");
  case Promise::Order:
    return getRuntimeMessage(op, "'order' must be the sort of these indices, "
                                 "with these extents and clauses, but is not");
  }
  llvm_unreachable("unknown promise");
}

void idx::emitIndexError(ImplicitLocOpBuilder &b, IndexedOpInterface op,
                         size_t axis, bool isUnsigned, Int index, Int extent) {
  Int lowest = isUnsigned || op.getNoWrap() ? 0 : 0 - extent;
  rt::IndexErrorOp::create(b, getIndexErrorMessage(op, axis, isUnsigned),
                           asIndices(b, {index, lowest, extent}));
}

/// Broadcasts `result` with the `shape` of the index operand `position`.
static void checkBroadcastWith(ImplicitLocOpBuilder &b, Operation *op,
                               size_t position, ArrayRef<Int> shape,
                               Shape &result) {
  for (auto [known, extent] :
       llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
    if (known.is(1)) {
      known = extent;
      continue;
    }
    emitShapeCheck(b, op, (extent == known) | (extent == 1) | (known == 1),
                   getBroadcastFormat(position), {extent, known});
    if (!extent.is(1))
      known = extent.getConstant() ? extent : select(known == 1, extent, known);
  }
}

/// Checks extents that no array in memory vouches for.
static void checkProduct(ImplicitLocOpBuilder &b, Operation *op, StringRef what,
                         ArrayRef<Int> shape) {
  Int room = INT64_MAX;
  for (Int extent : shape)
    room = udiv(room, umax(extent, 1));
  emitShapeCheck(b, op, room != 0,
                 "the product of " + what + " must fit in 63 bits", {});
}

static Shape checkTableShape(ImplicitLocOpBuilder &b, IndexedOpInterface op) {
  auto sort = dyn_cast<SortIndicesOp>(op.getOperation());
  if (!sort)
    return getShape(b, op.getTable());
  Shape shape;
  for (OpFoldResult extent :
       getMixedValues(sort.getExtents(), sort.getDynamicExtents(), b)) {
    shape.emplace_back(b, extent);
    emitShapeCheck(b, op, !slt(shape.back(), 0),
                   "an extent must not be negative, but is %d", shape.back());
  }
  checkProduct(b, op, "the extents", shape);
  return shape;
}

void idx::checkScatter(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                       const IndexedShapes &shapes) {
  checkShape(b, op, "'updates'", op.getUpdates(), shapes.getAddressed());
  if (op.getOrder())
    checkOrder(b, op, op.getOrder(), shapes);
  if (op.getArg())
    checkShape(b, op, "'arg'", op.getArg(), shapes.table);
}

void idx::checkOrder(ImplicitLocOpBuilder &b, Operation *op, Value order,
                     const IndexedShapes &shapes) {
  Int numPositions = product(shapes.index);
  checkShape(b, op, isa<SortIndicesOp>(op) ? "'dest'" : "'order'", order,
             {2, numPositions});
  Int most = umax(numPositions, product(shapes.getRows()));
  unsigned bits = getElementTypeOrSelf(order).getIntOrFloatBitWidth();
  emitShapeCheck(
      b, op, ult(most, llvm::maxIntN(bits)),
      "the order must hold numbers up to %u, but its elements are i" +
          Twine(bits),
      most);
}

IndexedShapes idx::checkAddressing(ImplicitLocOpBuilder &b,
                                   IndexedOpInterface op,
                                   function_ref<Int(Value mask)> countTrue) {
  IndexedShapes shapes{checkTableShape(b, op),
                       Shape(op.getIndexShape().size(), Int(1)),
                       static_cast<size_t>(op.getFirstAddressedAxis()),
                       static_cast<size_t>(op.getNumAddressedAxes()),
                       static_cast<size_t>(op.getBatchDims())};

  ArrayRef<Int> rest = ArrayRef(shapes.table).drop_front(shapes.axis);
  for (auto [position, index] : llvm::enumerate(op.getIndices())) {
    Shape shape;
    if (isMask(index)) {
      checkShape(b, op, "mask #" + std::to_string(position), index, rest);
      shape = {countTrue(index)};
    } else {
      shape = getShape(b, index);
      shape.pop_back_n(op.getPacked() ? 1 : 0);
    }
    checkBroadcastWith(b, op, position, shape, shapes.index);
    rest = rest.drop_front(op.getNumAxesAddressedBy(index));
  }

  for (size_t batch : llvm::seq(shapes.batchDims)) {
    emitShapeCheck(b, op, shapes.table[batch] == shapes.index[batch],
                   "batch axis " + Twine(batch) +
                       " has extent %d in the table, but %d in the indices",
                   {shapes.table[batch], shapes.index[batch]});
    shapes.index[batch] = shapes.table[batch];
  }
  // The other ops have an operand of this shape.
  if (isa<IndexPutGradOp, SortIndicesOp>(op))
    checkProduct(b, op, "the addressed shape", shapes.getAddressed());
  return shapes;
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// Applies NumPy's rules to a slice whose step is not 0.
static SliceRange normalize(ImplicitLocOpBuilder &b, const AxisSlice &slice,
                            Int step, Int extent) {
  Bool isReversed = slt(step, 0);
  Int lowest = select(isReversed, -1, 0);
  Int highest = lowest + extent;
  auto getBound = [&](OpFoldResult written, Int fallback) -> Int {
    if (!written)
      return fallback;
    Int bound(b, written);
    if (bound.is(0) && isReversed.is(false))
      return 0;
    return select(slt(bound, 0), smax(bound + extent, lowest),
                  smin(bound, highest));
  };
  Int start = getBound(slice.start, select(isReversed, highest, lowest));
  Int end = getBound(slice.end, select(isReversed, lowest, highest));
  // Keep the length of `:` recognizable as the extent.
  if (start.is(0) && step.is(1))
    return {start, step, end, slice.isSqueezed};

  Int distance = select(isReversed, start - end, end - start);
  Int magnitude = select(isReversed, 0 - step, step);
  Int length = select(slt(0, distance), udiv(distance - 1, magnitude) + 1, 0);
  return {start, step, length, slice.isSqueezed};
}

Shape idx::getSliceShape(ArrayRef<SliceRange> ranges) {
  Shape shape;
  for (const SliceRange &range : ranges)
    if (!range.isSqueezed)
      shape.push_back(range.length);
  return shape;
}

SmallVector<SliceRange> idx::checkSlices(ImplicitLocOpBuilder &b,
                                         StridedSliceGradOp op,
                                         ArrayRef<Int> destShape) {
  SmallVector<SliceRange> ranges;
  for (auto [axis, slice] : llvm::enumerate(op.getAxisSlices())) {
    Int step = slice.step ? Int(b, slice.step) : Int(1);
    emitShapeCheck(b, op, step != 0,
                   "the step on axis " + Twine(axis) + " must not be 0", {});
    ranges.push_back(normalize(b, slice, step, destShape[axis]));
    Int length = ranges.back().length;
    if (slice.isSqueezed)
      emitShapeCheck(b, op, length == 1,
                     "squeezed axis " + Twine(axis) +
                         " must select one element, but selects %d",
                     length);
  }
  checkShape(b, op, "'out_grad'", op.getOutGrad(), getSliceShape(ranges));
  return ranges;
}
