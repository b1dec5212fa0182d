//===- CallPlanner.cpp - Checks a call, and fills in its plan -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/CallPlanner.h"

#include "Dialect/IR/ShapeRules.h"
#include "Frontend/ElementKinds.h"
#include "llvm/ADT/Sequence.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Error CallPlanner::checkExtents(const Twine &name, int32_t rank,
                                const int64_t *extents) const {
  if (rank < 0 || rank > IDX_MAX_RANK)
    return refuse(IdxStatusShapeError,
                  "{0} must have a rank from 0 to {1}, but has {2}", name,
                  IDX_MAX_RANK, rank);
  for (int32_t axis = 0; axis < rank && !options.assumeEqual; ++axis)
    if (extents[axis] < 0)
      return refuse(IdxStatusShapeError,
                    "{0} has the negative extent {1} on axis {2}", name,
                    extents[axis], axis);
  return Error::success();
}

Error CallPlanner::checkOperands() const {
  for (auto [position, buffer] : llvm::enumerate(buffers)) {
    if (names && !names[position])
      return refuse(IdxStatusInvalidArgument,
                    "the name of operand #{0} must not be null", position);
    if (!getNumPyName(buffer.elementType))
      return refuse(IdxStatusTypeError,
                    "operand #{0} must have an IdxElementType, but has {1}",
                    position, buffer.elementType);
    if (Error error = checkExtents("operand #" + Twine(position), buffer.rank,
                                   buffer.shape))
      return error;
  }
  return Error::success();
}

Error CallPlanner::expectOperands(size_t count) const {
  if (count <= getNumOperandsLeft())
    return Error::success();
  return refuse(IdxStatusInvalidArgument,
                "'{0}' needs more operands than the {1} that it got", plan.name,
                buffers.size());
}

Array &CallPlanner::takeOperand(const Twine &name) {
  size_t position = numTaken++;
  const IdxBuffer &buffer = buffers[position];
  return plan.arrays.emplace_back(
      Array{Array::Role::Operand, names ? names[position] : name.str(),
            static_cast<IdxElementType>(buffer.elementType),
            Shape(buffer.shape, buffer.shape + buffer.rank)});
}

Arrays CallPlanner::takeOperands(StringRef name, size_t count) {
  if (count == 1)
    return {&takeOperand(name)};
  Arrays arrays;
  for (size_t part = 0; part < count; ++part)
    arrays.push_back(&takeOperand(name + "[" + Twine(part) + "]"));
  return arrays;
}

Expected<Shape> CallPlanner::readShape(StringRef name,
                                       const IdxShape &shape) const {
  if (Error error = checkExtents(name, shape.rank, shape.extents))
    return error;
  return Shape(shape.extents, shape.extents + shape.rank);
}

//===----------------------------------------------------------------------===//
// The rest of the plan
//===----------------------------------------------------------------------===//

const Array &CallPlanner::addResult(StringRef name, IdxElementType element,
                                    ArrayRef<int64_t> shape) {
  return plan.arrays.emplace_back(
      Array{Array::Role::Result, name.str(), element, Shape(shape)});
}

const Array &CallPlanner::addTemporary(IdxElementType element,
                                       ArrayRef<int64_t> shape,
                                       StringRef name) {
  return plan.arrays.emplace_back(
      Array{Array::Role::Temporary, name.str(), element, Shape(shape)});
}

SmallVector<unsigned> CallPlanner::addNumbers(ArrayRef<int64_t> values) {
  unsigned first = plan.numbers.size();
  llvm::append_range(plan.numbers, values);
  return llvm::to_vector(llvm::seq<unsigned>(first, plan.numbers.size()));
}

void CallPlanner::addWidths(ArrayRef<int64_t> sizes) {
  llvm::append_range(plan.widths, sizes);
}

void CallPlanner::addRowWidth(ArrayRef<int64_t> shape) {
  if (shape.size() > 1)
    addWidths(shape.back());
}

Error CallPlanner::finish() const {
  if (getNumOperandsLeft() != 0)
    return refuse(IdxStatusInvalidArgument,
                  "'{0}' takes {1} of the {2} operands that it got", plan.name,
                  numTaken, buffers.size());
  // Kernels multiply any of the extents, by the size of any element.
  constexpr int64_t kLargestElement = 16;
  for (const Array &array : plan.arrays)
    if (array.role != Array::Role::Operand &&
        !mayFitIn63Bits(array.shape, kLargestElement))
      return refuse(IdxStatusShapeError,
                    "the shape {0} is too large for an array",
                    formatTuple(array.shape));
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

std::string frontend::quote(const Array &array) {
  return "'" + array.name + "'";
}

void CallPlanner::assumeEqual(StringRef name, int64_t extent,
                              int64_t wanted) const {
  if (extent != wanted && extent != IDX_DYNAMIC && wanted != IDX_DYNAMIC)
    options.assumeEqual(name, extent, wanted);
}

bool CallPlanner::requireEqual(StringRef name, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> wanted) const {
  if (!llvm::equal(shape, wanted, mayBeEqual))
    return false;
  for (auto [extent, target] : llvm::zip_equal(shape, wanted))
    assumeEqual(name, extent, target);
  return true;
}

bool CallPlanner::requireBroadcast(StringRef name, ArrayRef<int64_t> shape,
                                   ArrayRef<int64_t> full) const {
  if (!mayBroadcastTo(shape, full))
    return false;
  for (auto [extent, target] :
       llvm::zip_longest(llvm::reverse(shape), llvm::reverse(full)))
    if (extent.value_or(1) != 1)
      assumeEqual(name, *extent, target.value_or(1));
  return true;
}

Error CallPlanner::checkShape(const Array &array, ArrayRef<int64_t> wanted,
                              StringRef reason) const {
  if (requireEqual(quote(array), array.shape, wanted))
    return Error::success();
  return refuse(IdxStatusShapeError,
                "{0} must have the shape {1}, {2}, but has {3}", quote(array),
                formatTuple(wanted), reason, formatTuple(array.shape));
}

static Error refuseBroadcast(StringRef name, ArrayRef<int64_t> shape,
                             ArrayRef<int64_t> full, StringRef reason) {
  return refuse(IdxStatusShapeError,
                "{0} must broadcast to {1}, {2}, but its shape is {3}", name,
                formatTuple(full), reason, formatTuple(shape));
}

Error CallPlanner::checkSummedDown(StringRef name, ArrayRef<int64_t> shape,
                                   ArrayRef<int64_t> full, StringRef reason,
                                   const Array &outGrad) const {
  if (!requireBroadcast(name, shape, full))
    return refuseBroadcast(name, shape, full, reason);
  return isStretched(shape, full) ? checkSummable(outGrad) : Error::success();
}

Error CallPlanner::checkBroadcast(const Array &array, ArrayRef<int64_t> full,
                                  StringRef reason) const {
  if (array.shape.size() <= full.size() &&
      requireBroadcast(quote(array), array.shape, full))
    return Error::success();
  return refuseBroadcast(quote(array), array.shape, full, reason);
}

Error frontend::checkSameElement(const Array &array, const Array &model) {
  if (array.element == model.element)
    return Error::success();
  return refuse(IdxStatusTypeError,
                "{0} must have the element type {1}, as {2} has, but has {3}",
                quote(array), getNumPyName(model.element), quote(model),
                getNumPyName(array.element));
}

Error frontend::checkSummable(const Array &array, StringRef verb) {
  if (isInteger(array.element) || isRealFloat(array.element) ||
      isComplex(array.element))
    return Error::success();
  return refuse(IdxStatusTypeError,
                "{0} is {1}, so it must hold neither bools nor 8-bit "
                "floats, but has the element type {2}",
                quote(array), verb, getNumPyName(array.element));
}

Error frontend::checkIsVector(const Array &array) {
  if (array.shape.size() == 1)
    return Error::success();
  return refuse(IdxStatusShapeError,
                "{0} must have one dimension, but has the shape {1}",
                quote(array), formatTuple(array.shape));
}

Expected<int64_t> frontend::findAxes(const Array &array, int64_t axis,
                                     int64_t count) {
  auto rank = static_cast<int64_t>(array.shape.size());
  int64_t first = axis < 0 ? axis + rank : axis;
  if (first >= 0 && first <= rank - count)
    return first;
  return refuse(IdxStatusShapeError,
                "{0} must have {1} {2} from axis={3} on, but its shape is {4}",
                quote(array), count, count == 1 ? "axis" : "axes", axis,
                formatTuple(array.shape));
}
