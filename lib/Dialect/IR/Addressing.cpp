//===- Addressing.cpp - How indices address a table -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Addressing.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::idx;

#include "idx/Dialect/IR/IdxInterfaces.cpp.inc"

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

bool idx::isMask(Value index) {
  return getElementTypeOrSelf(index).isInteger(1);
}

std::string idx::formatShape(ArrayRef<int64_t> shape) {
  auto format = [](int64_t extent) -> std::string {
    return ShapedType::isDynamic(extent) ? "?" : std::to_string(extent);
  };
  return "[" + llvm::join(llvm::map_to_vector(shape, format), ", ") + "]";
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// Returns the shape with which `index` takes part in broadcasting.
static SmallVector<int64_t> getBroadcastShape(IndexedOpInterface op,
                                              Value index) {
  if (isMask(index))
    return {ShapedType::kDynamic};
  return llvm::to_vector(getShape(index).drop_back(op.getPacked() ? 1 : 0));
}

int64_t IndexedOpInterface::getFirstAddressedAxis() {
  int64_t axis = getAxis();
  return axis < 0 ? axis + static_cast<int64_t>(getTableShape().size()) : axis;
}

int64_t IndexedOpInterface::getNumAxesAddressedBy(Value index) {
  if (getPacked())
    return getShape(index).back();
  return isMask(index) ? cast<ShapedType>(index.getType()).getRank() : 1;
}

int64_t IndexedOpInterface::getNumAddressedAxes() {
  int64_t count = 0;
  for (Value index : getIndices())
    count += getNumAxesAddressedBy(index);
  return count;
}

SmallVector<int64_t> IndexedOpInterface::getIndexShape() {
  SmallVector<int64_t> shape;
  for (Value index : getIndices())
    (void)broadcastWith(shape, getBroadcastShape(*this, index));
  return shape;
}

SmallVector<int64_t> IndexedOpInterface::getAddressedShape() {
  return inferAddressedShape(getTableShape(), getIndexShape(),
                             getFirstAddressedAxis(), getNumAddressedAxes(),
                             getBatchDims());
}

bool IndexedOpInterface::canReportIndexError() {
  if (llvm::all_of(getIndices(), isMask))
    return false;
  if (getOutOfBounds() != OutOfBounds::Clamp)
    return getOutOfBounds() == OutOfBounds::Error;
  return llvm::any_of(
      getTableShape().slice(getFirstAddressedAxis(), getNumAddressedAxes()),
      [](int64_t extent) { return mayBeEqual(extent, 0); });
}

bool idx::checksNoExtents(Operation *op) {
  auto indexed = dyn_cast<IndexedOpInterface>(op);
  // How many elements a mask selects is dynamic.
  if (indexed && llvm::any_of(indexed.getIndices(), isMask))
    return false;
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    auto array = dyn_cast<ShapedType>(type);
    return array && array.hasStaticShape();
  });
}

std::optional<StaticSlice> idx::getStaticSlice(const AxisSlice &slice,
                                               int64_t extent) {
  auto isOperand = [](OpFoldResult bound) {
    return isa_and_present<Value>(bound);
  };
  if (ShapedType::isDynamic(extent) || isOperand(slice.start) ||
      isOperand(slice.end) || isOperand(slice.step))
    return std::nullopt;

  auto getBound = [](OpFoldResult bound) {
    return bound ? getConstantIntValue(bound) : std::nullopt;
  };
  return StaticSlice::get(getBound(slice.start), getBound(slice.end),
                          getBound(slice.step).value_or(1), extent);
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static LogicalResult verifyPacked(IndexedOpInterface op) {
  if (op.getIndices().size() != 1)
    return op.emitOpError("'packed' needs one index operand, but there are ")
           << op.getIndices().size() << " (A2)";
  Value index = op.getIndices().front();
  ArrayRef<int64_t> shape = getShape(index);
  if (isMask(index) || shape.empty() || ShapedType::isDynamic(shape.back()))
    return op.emitOpError("packed indices must be integers with a static last "
                          "dimension, but are ")
           << index.getType() << " (A2)";
  return success();
}

static LogicalResult verifyBatches(IndexedOpInterface op) {
  SmallVector<int64_t> indexShape = op.getIndexShape();
  int64_t numPairable = static_cast<int64_t>(indexShape.size()) -
                        (llvm::any_of(op.getIndices(), isMask) ? 1 : 0);
  int64_t limit = std::min(op.getFirstAddressedAxis(), numPairable);
  int64_t batchDims = op.getBatchDims();
  if (batchDims < 0 || batchDims > limit)
    return op.emitOpError("batch_dims must be between 0 and ")
           << limit << ", the lesser of axis and the rank of the indices, but "
           << "is " << batchDims << " (A5)";

  ArrayRef<int64_t> table = op.getTableShape();
  for (int64_t batch : llvm::seq(batchDims))
    if (!mayBeEqual(table[batch], indexShape[batch]))
      return op.emitOpError("batch axis ")
             << batch << " has extent " << table[batch] << " in the table, but "
             << indexShape[batch] << " in the indices (A6)";
  return success();
}

static LogicalResult verifyMasks(IndexedOpInterface op) {
  ArrayRef<int64_t> rest =
      op.getTableShape().drop_front(op.getFirstAddressedAxis());
  for (auto [position, index] : llvm::enumerate(op.getIndices())) {
    ArrayRef<int64_t> addressed =
        rest.take_front(op.getNumAxesAddressedBy(index));
    rest = rest.drop_front(addressed.size());
    if (isMask(index) && !llvm::equal(getShape(index), addressed, mayBeEqual))
      return op.emitOpError("mask #")
             << position << " must have the shape " << formatShape(addressed)
             << " of the axes that it addresses, but has "
             << formatShape(getShape(index)) << " (A7)";
  }
  return success();
}

LogicalResult idx::verifyAddressing(IndexedOpInterface op) {
  if (op.getIndices().empty())
    return op.emitOpError("needs at least one index operand (A1)");
  if (op.getPacked() && failed(verifyPacked(op)))
    return failure();

  auto rank = static_cast<int64_t>(op.getTableShape().size());
  int64_t axis = op.getFirstAddressedAxis();
  if (axis < 0 || op.getNumAddressedAxes() > rank - axis)
    return op.emitOpError("the indices address ")
           << op.getNumAddressedAxes() << " axes from axis " << op.getAxis()
           << " on, but the table has rank " << rank << " (A3)";

  SmallVector<int64_t> indexShape;
  for (auto [position, index] : llvm::enumerate(op.getIndices())) {
    SmallVector<int64_t> before = indexShape;
    if (failed(broadcastWith(indexShape, getBroadcastShape(op, index))))
      return op.emitOpError("index #")
             << position << " of shape " << formatShape(getShape(index))
             << " does not broadcast with the shape " << formatShape(before)
             << " of those before it (A4)";
  }
  if (failed(verifyBatches(op)) || failed(verifyMasks(op)))
    return failure();
  if (!mayFitIn63Bits(op.getAddressedShape()))
    return op.emitOpError("the addressed shape must have fewer than 2^63 "
                          "elements, but is ")
           << formatShape(op.getAddressedShape()) << " (A8)";
  return success();
}
