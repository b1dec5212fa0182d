//===- Verifiers.cpp - Verifiers of the idx ops ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each diagnostic ends with the number of its constraint in the op's
// description.
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Addressing.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::idx;

namespace {
/// An operand, null if it is absent, and what diagnostics call it.
struct NamedOperand {
  StringRef name;
  TypedValue<ShapedType> value;

  ArrayRef<int64_t> getShape() const { return value.getType().getShape(); }
};
} // namespace

//===----------------------------------------------------------------------===//
// Constraints that ops share
//===----------------------------------------------------------------------===//

static int64_t getSizeInBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getSizeInBytes(complex.getElementType());
  return element.isIndex()
             ? 8
             : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

static LogicalResult verifyArray(Operation *op, OpOperand &operand,
                                 NamedOperand data) {
  auto type = cast<ShapedType>(operand.get().getType());
  auto emitError = [&] {
    return op->emitOpError("operand #") << operand.getOperandNumber();
  };
  auto memref = dyn_cast<MemRefType>(type);
  bool wantsMemRef = isa<MemRefType>(data.value.getType());
  if (wantsMemRef != static_cast<bool>(memref))
    return emitError() << " must be a " << (wantsMemRef ? "memref" : "tensor")
                       << " like '" << data.name << "', but is " << type
                       << " (C1)";
  if (memref && !memref.isStrided())
    return emitError() << " must have a strided layout, but is " << type
                       << " (C1)";
  if (type.getRank() > kMaxRank)
    return emitError() << " must have a rank of at most " << kMaxRank
                       << ", but has " << type.getRank() << " (C2)";
  if (!mayFitIn63Bits(type.getShape(), getSizeInBytes(type.getElementType())))
    return emitError() << " must have fewer than 2^63 bytes, but is " << type
                       << " (C2)";
  return success();
}

/// Checks (C1) to (C4). `positions` are destinations that hold no data.
static LogicalResult verifyOperands(Operation *op, NamedOperand data,
                                    ArrayRef<NamedOperand> destinations,
                                    ArrayRef<NamedOperand> positions = {}) {
  for (OpOperand &operand : op->getOpOperands())
    if (isa<ShapedType>(operand.get().getType()) &&
        failed(verifyArray(op, operand, data)))
      return failure();

  Type elementType = getElementTypeOrSelf(data.value);
  for (auto [name, value] : destinations)
    if (value && getElementTypeOrSelf(value) != elementType)
      return op->emitOpError("'")
             << name << "' must have the element type " << elementType
             << " of '" << data.name << "', but has "
             << getElementTypeOrSelf(value) << " (C3)";
  for (auto [name, value] :
       llvm::concat<const NamedOperand>(destinations, positions))
    if (value && isa<MemRefType>(value.getType()) &&
        llvm::count(op->getOperands(), value) > 1)
      return op->emitOpError("'")
             << name << "' is written, so it must not also be another operand "
             << "(C4)";
  return success();
}

static LogicalResult verifySummable(Operation *op, NamedOperand operand) {
  Type elementType = getElementTypeOrSelf(operand.value);
  if (isSummable(elementType))
    return success();
  return op->emitOpError("'")
         << operand.name << "' is a sum, but elements of type " << elementType
         << " cannot be summed (C5)";
}

static LogicalResult verifyShape(Operation *op, NamedOperand operand,
                                 ArrayRef<int64_t> expected, StringRef what,
                                 StringRef constraint) {
  if (llvm::equal(operand.getShape(), expected, mayBeEqual))
    return success();
  return op->emitOpError("'")
         << operand.name << "' must have " << what << ", "
         << formatShape(expected) << ", but has "
         << formatShape(operand.getShape()) << " (" << constraint << ")";
}

static LogicalResult emitBroadcastError(Operation *op, NamedOperand operand,
                                        ArrayRef<int64_t> full, StringRef what,
                                        StringRef constraint) {
  return op->emitOpError("'")
         << operand.name << "' must broadcast to " << what << ", "
         << formatShape(full) << ", but has the shape "
         << formatShape(operand.getShape()) << " (" << constraint << ")";
}

/// Checks a gradient that is summed down from the shape `full`, if present.
static LogicalResult verifySummedGradient(Operation *op, NamedOperand gradient,
                                          ArrayRef<int64_t> full,
                                          StringRef what,
                                          StringRef constraint) {
  if (!gradient.value)
    return success();
  if (!mayBroadcastTo(gradient.getShape(), full))
    return emitBroadcastError(op, gradient, full, what, constraint);
  if (isStretched(gradient.getShape(), full))
    return verifySummable(op, gradient);
  return success();
}

//===----------------------------------------------------------------------===//
// Indexed ops
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kAddressedShape = "the addressed shape";
static constexpr StringLiteral kOutGradShape = "the shape of 'out_grad'";

LogicalResult GatherOp::verify() {
  IndexedOpInterface indexed = *this;
  NamedOperand dest{"dest", getDest()};
  if (failed(verifyOperands(*this, {"table", getTable()}, dest)) ||
      failed(verifyAddressing(indexed)))
    return failure();
  return verifyShape(*this, dest, indexed.getAddressedShape(), kAddressedShape,
                     "G1");
}

static LogicalResult verifyOrder(IndexedOpInterface op, NamedOperand order,
                                 StringRef constraint) {
  return verifyShape(op, order, {2, countElements(op.getIndexShape())},
                     "a row and a position for each index tuple", constraint);
}

LogicalResult SortIndicesOp::verify() {
  IndexedOpInterface indexed = *this;
  NamedOperand dest{"dest", getDest()};
  ArrayRef<int64_t> extents = getExtents();
  if (llvm::count(extents, ShapedType::kDynamic) !=
          llvm::size(getDynamicExtents()) ||
      !llvm::all_of(extents, [](int64_t extent) {
        return extent >= 0 || ShapedType::isDynamic(extent);
      }))
    return emitOpError("the extents must not be negative, and need one operand "
                       "for each that is dynamic, but are ")
           << formatShape(extents) << " with " << getDynamicExtents().size()
           << " operands (O1)";
  if (failed(verifyOperands(*this, dest, dest)) ||
      failed(verifyAddressing(indexed)))
    return failure();
  size_t numExtents = getBatchDims() + indexed.getNumAddressedAxes();
  if (extents.size() != numExtents)
    return emitOpError("needs ")
           << numExtents << " extents, one for each batch and addressed axis, "
           << "but has " << extents.size() << " (O1)";
  if (failed(verifyOrder(indexed, dest, "O2")))
    return failure();

  if (!mayFitIn63Bits(extents))
    return emitOpError("the product of the extents must fit in 63 bits, but "
                       "they are ")
           << formatShape(extents) << " (O3)";
  int64_t most =
      std::max(countElements(extents), countElements(indexed.getIndexShape()));
  if (most >= llvm::maxIntN(getDest().getType().getElementTypeBitWidth()))
    return emitOpError("the elements of 'dest' must hold numbers up to ")
           << most << ", but are " << getElementTypeOrSelf(getDest())
           << " (O3)";
  return success();
}

/// Checks the addressing, (S1) and (S2).
static LogicalResult verifyUpdates(ScatterOpInterface op) {
  auto order = cast_if_present<TypedValue<ShapedType>>(op.getOrder());
  if (failed(verifyAddressing(op)) ||
      (order && failed(verifyOrder(op, {"order", order}, "S2"))))
    return failure();
  return verifyShape(op, {"updates", op.getUpdates()},
                     IndexedOpInterface(op).getAddressedShape(),
                     kAddressedShape, "S1");
}

LogicalResult ScatterAddOp::verify() {
  NamedOperand dest{"dest", getDest()};
  if (failed(verifyOperands(*this, {"updates", getUpdates()}, dest)) ||
      failed(verifySummable(*this, dest)))
    return failure();
  return verifyUpdates(*this);
}

LogicalResult ScatterReduceOp::verify() {
  NamedOperand dest{"dest", getDest()}, arg{"arg", getArg()};
  if (failed(verifyOperands(*this, {"updates", getUpdates()}, dest, arg)))
    return failure();
  StringRef kind = stringifyCombinerKind(getCombinerKind());
  Type elementType = getElementTypeOrSelf(getDest());
  if (!isCombinable(getCombinerKind(), elementType))
    return emitOpError("'dest' has elements of type ")
           << elementType << ", which have no " << kind << " (R1)";
  if (arg.value && !hasWinner(getCombinerKind()))
    return emitOpError("'arg' needs the reduction max, min or last, but it is ")
           << kind << " (R2)";
  if (arg.value && failed(verifyShape(*this, arg, dest.getShape(),
                                      "the shape of 'dest'", "R3")))
    return failure();
  return verifyUpdates(*this);
}

LogicalResult ScatterOp::verify() {
  IndexedOpInterface indexed = *this;
  NamedOperand updates{"updates", getUpdates()};
  if (failed(verifyOperands(*this, updates, NamedOperand{"dest", getDest()})) ||
      failed(verifyAddressing(indexed)))
    return failure();
  if (!getUnique() || getOutOfBounds() == OutOfBounds::Clamp)
    return emitOpError("must have distinct indices, but ")
           << (getUnique() ? "clamps them" : "does not promise 'unique'")
           << " (T2)";
  return verifyShape(*this, updates, indexed.getAddressedShape(),
                     kAddressedShape, "T1");
}

LogicalResult IndexPutGradOp::verify() {
  IndexedOpInterface indexed = *this;
  NamedOperand outGrad{"out_grad", getOutGrad()};
  NamedOperand xGrad{"x_grad", getXGrad()};
  NamedOperand valueGrad{"value_grad", getValueGrad()};
  if (!xGrad.value && !valueGrad.value)
    return emitOpError("needs 'x_grad', 'value_grad' or both (P1)");
  if (failed(verifyOperands(*this, outGrad, {xGrad, valueGrad})) ||
      failed(verifyAddressing(indexed)))
    return failure();
  if (xGrad.value && failed(verifyShape(*this, xGrad, outGrad.getShape(),
                                        kOutGradShape, "P2")))
    return failure();
  return verifySummedGradient(*this, valueGrad, indexed.getAddressedShape(),
                              kAddressedShape, "P3");
}

//===----------------------------------------------------------------------===//
// Segments and sums
//===----------------------------------------------------------------------===//

static LogicalResult verifyRank(Operation *op, NamedOperand operand,
                                size_t rank, StringRef constraint) {
  if (operand.getShape().size() == rank)
    return success();
  return op->emitOpError("'")
         << operand.name << "' must have the rank " << rank
         << ", but has the shape " << formatShape(operand.getShape()) << " ("
         << constraint << ")";
}

LogicalResult SegmentIdsOp::verify() {
  NamedOperand offsets{"offsets", getOffsets()}, dest{"dest", getDest()};
  if (failed(verifyOperands(*this, offsets, {}, dest)) ||
      failed(verifyRank(*this, offsets, 1, "E1")) ||
      failed(verifyRank(*this, dest, 1, "E1")))
    return failure();
  if (offsets.getShape().front() == 0)
    return emitOpError(
        "'offsets' must hold at least one offset, but is empty (E2)");
  return success();
}

LogicalResult SegmentOffsetsOp::verify() {
  NamedOperand ids{"ids", getIds()}, offsets{"offsets", getOffsets()},
      count{"count", getCount()};
  return failure(failed(verifyOperands(*this, ids, {}, {offsets, count})) ||
                 failed(verifyRank(*this, ids, 1, "F1")) ||
                 failed(verifyRank(*this, offsets, 1, "F1")) ||
                 failed(verifyRank(*this, count, 0, "F1")));
}

LogicalResult SumToOp::verify() {
  NamedOperand source{"source", getSource()}, dest{"dest", getDest()};
  if (failed(verifyOperands(*this, source, dest)) ||
      failed(verifySummable(*this, dest)))
    return failure();
  return verifySummedGradient(*this, dest, source.getShape(),
                              "the shape of 'source'", "U1");
}

//===----------------------------------------------------------------------===//
// StridedSliceGradOp
//===----------------------------------------------------------------------===//

/// Returns `axes` as a set, or diagnoses one that is out of range or repeated.
static FailureOr<llvm::SmallBitVector> collectAxes(StridedSliceGradOp op,
                                                   ArrayRef<int64_t> axes,
                                                   StringRef what,
                                                   StringRef constraint) {
  int64_t rank = op.getDest().getType().getRank();
  llvm::SmallBitVector seen(rank);
  for (int64_t axis : axes) {
    if (axis < -rank || axis >= rank)
      return op.emitOpError(what)
             << " axis " << axis << " is out of range for 'dest' of rank "
             << rank << " (" << constraint << ")";
    int64_t position = axis < 0 ? axis + rank : axis;
    if (seen.test(position))
      return op.emitOpError(what)
             << " axis " << axis << " is named twice (" << constraint << ")";
    seen.set(position);
  }
  return seen;
}

static LogicalResult verifySliceAxes(StridedSliceGradOp op) {
  auto numSlices = static_cast<int64_t>(op.getSlices().size());
  auto leading = llvm::to_vector(llvm::seq(numSlices));
  ArrayRef<int64_t> axes = op.getAxes().value_or(leading);
  if (axes.size() != leading.size())
    return op.emitOpError("has ")
           << numSlices << " slices, but " << axes.size() << " axes (L1)";
  FailureOr<llvm::SmallBitVector> sliced =
      collectAxes(op, axes, "sliced", "L1");
  if (failed(sliced))
    return failure();

  FailureOr<llvm::SmallBitVector> squeezed = collectAxes(
      op, op.getSqueeze().value_or(ArrayRef<int64_t>()), "squeezed", "L4");
  if (failed(squeezed))
    return failure();
  if (squeezed->reset(*sliced).any())
    return op.emitOpError("squeezed axis ")
           << squeezed->find_first() << " is not sliced (L4)";
  return success();
}

static LogicalResult verifySliceBounds(StridedSliceGradOp op) {
  size_t numDynamic = 0;
  for (auto [position, slice] :
       llvm::enumerate(op.getSlices().getAsRange<SliceAttr>())) {
    numDynamic += llvm::count(slice.getBounds(), ShapedType::kDynamic);
    if (slice.getStep() == 0)
      return op.emitOpError("the step of slice #")
             << position << " must not be 0 (L3)";
  }
  if (numDynamic != op.getDynamicBounds().size())
    return op.emitOpError("has ")
           << numDynamic << " dynamic bounds, but "
           << op.getDynamicBounds().size() << " operands for them (L2)";
  return success();
}

LogicalResult StridedSliceGradOp::verify() {
  NamedOperand outGrad{"out_grad", getOutGrad()};
  NamedOperand dest{"dest", getDest()};
  if (failed(verifyOperands(*this, outGrad, dest)) ||
      failed(verifySliceAxes(*this)) || failed(verifySliceBounds(*this)))
    return failure();

  SmallVector<int64_t> sliceShape;
  for (auto [axis, slice] : llvm::enumerate(getAxisSlices())) {
    auto known = getStaticSlice(slice, dest.getShape()[axis]);
    int64_t length = known ? known->length : ShapedType::kDynamic;
    if (!slice.isSqueezed)
      sliceShape.push_back(length);
    else if (!mayBeEqual(length, 1))
      return emitOpError("squeezed axis ")
             << axis << " must select one element, but selects " << length
             << " (L4)";
  }
  return verifyShape(*this, outGrad, sliceShape, "the shape of the slice",
                     "L5");
}

//===----------------------------------------------------------------------===//
// SelectGradOp
//===----------------------------------------------------------------------===//

LogicalResult SelectGradOp::verify() {
  NamedOperand cond{"cond", getCond()};
  NamedOperand outGrad{"out_grad", getOutGrad()};
  NamedOperand gradients[] = {{"x_grad", getXGrad()}, {"y_grad", getYGrad()}};
  if (!getXGrad() && !getYGrad())
    return emitOpError("needs 'x_grad', 'y_grad' or both (W1)");
  if (failed(verifyOperands(*this, outGrad, gradients)))
    return failure();

  ArrayRef<int64_t> full = outGrad.getShape();
  if (cond.getShape().size() > full.size() ||
      !mayBroadcastTo(cond.getShape(), full))
    return emitBroadcastError(*this, cond, full, kOutGradShape, "W2");
  for (NamedOperand gradient : gradients)
    if (failed(
            verifySummedGradient(*this, gradient, full, kOutGradShape, "W3")))
      return failure();
  return success();
}
