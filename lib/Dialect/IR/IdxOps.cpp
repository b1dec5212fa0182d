//===- IdxOps.cpp - Syntax, result types and effects of the ops -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Addressing.h"
#include "Dialect/IR/SliceSyntax.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// custom<OutOfBounds> and custom<CombinerKind>
//===----------------------------------------------------------------------===//

static ParseResult parseOutOfBounds(OpAsmParser &parser,
                                    OutOfBoundsAttr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  std::optional<OutOfBounds> mode = symbolizeOutOfBounds(keyword);
  if (!mode)
    return parser.emitError(loc)
           << "out_of_bounds must be error, clamp, drop or assume, but is '"
           << keyword << "'";
  attr = OutOfBoundsAttr::get(parser.getContext(), *mode);
  return success();
}

static void printOutOfBounds(OpAsmPrinter &printer, Operation *,
                             OutOfBoundsAttr attr) {
  printer << stringifyOutOfBounds(attr.getValue());
}

static ParseResult parseCombinerKind(OpAsmParser &parser,
                                     CombinerKindAttr &attr) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef keyword;
  (void)parser.parseOptionalKeyword(&keyword);
  std::optional<CombinerKind> kind = symbolizeCombinerKind(keyword);
  if (!kind)
    return parser.emitError(loc) << "the reduction must be sum, mean, prod, "
                                    "max, min or last, but is '"
                                 << keyword << "'";
  attr = CombinerKindAttr::get(parser.getContext(), *kind);
  return success();
}

static void printCombinerKind(OpAsmPrinter &printer, Operation *,
                              CombinerKindAttr attr) {
  printer << stringifyCombinerKind(attr.getValue());
}

//===----------------------------------------------------------------------===//
// Methods that all ops share
//===----------------------------------------------------------------------===//

static LogicalResult
reifyFromDestinations(OpBuilder &builder, DestinationStyleOpInterface op,
                      ReifiedRankedShapedTypeDims &shapes) {
  for (OpResult result : op->getResults())
    shapes.push_back(tensor::getMixedSizes(builder, op.getLoc(),
                                           op.getTiedOpOperand(result)->get()));
  return success();
}

static bool checksPromises(IndexedOpInterface op) {
  auto scatter = dyn_cast<ScatterOpInterface>(*op);
  return scatter && (op.getSorted() || op.getUnique() || scatter.getOrder());
}

static bool canReportIndexError(Operation *op) {
  auto indexed = dyn_cast<IndexedOpInterface>(op);
  return indexed ? indexed.canReportIndexError() : isa<SegmentIdsOp>(op);
}

/// An op may run where the program would not run it only if it cannot fail, and
/// relies on no promise about its indices.
static Speculation::Speculatability findSpeculatability(Operation *op) {
  auto indexed = dyn_cast<IndexedOpInterface>(op);
  bool needsValidIndices =
      canReportIndexError(op) ||
      (indexed && (indexed.getOutOfBounds() == OutOfBounds::Assume ||
                   checksPromises(indexed)));
  return op->getNumResults() != 0 && checksNoExtents(op) && !needsValidIndices
             ? Speculation::Speculatable
             : Speculation::NotSpeculatable;
}

bool idx::isRead(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (!cast<DestinationStyleOpInterface>(op).isDpsInit(&operand))
    return true;
  auto scatter = dyn_cast<ScatterOpInterface>(op);
  return scatter && !scatter.getZeroInit() &&
         &operand == &scatter.getDestMutable();
}

static void
addEffects(DestinationStyleOpInterface op,
           SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (isRead(operand))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (op.isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand, /*stage=*/1,
                           /*effectOnFullRegion=*/!isRead(operand));
  }
  if (canReportIndexError(op))
    effects.emplace_back(MemoryEffects::Write::get(), StatusResource::get());
}

#define GET_OP_CLASSES
#include "idx/Dialect/IR/IdxOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Destinations and result types
//===----------------------------------------------------------------------===//

/// Returns the last operands of `op`, one for each destination that is present.
static MutableOperandRange getTrailingDestinations(Operation *op, Value first,
                                                   Value second) {
  unsigned count = (first ? 1 : 0) + (second ? 1 : 0);
  return MutableOperandRange(op, op->getNumOperands() - count, count);
}

MutableOperandRange ScatterReduceOp::getDpsInitsMutable() {
  return getTrailingDestinations(*this, getDest(), getArg());
}

MutableOperandRange SegmentOffsetsOp::getDpsInitsMutable() {
  return getTrailingDestinations(*this, getOffsets(), getCount());
}

MutableOperandRange IndexPutGradOp::getDpsInitsMutable() {
  return getTrailingDestinations(*this, getXGrad(), getValueGrad());
}

MutableOperandRange SelectGradOp::getDpsInitsMutable() {
  return getTrailingDestinations(*this, getXGrad(), getYGrad());
}

/// Each destination that is present and a tensor gives a result of its type.
static LogicalResult inferFromDestinations(ArrayRef<Value> destinations,
                                           SmallVectorImpl<Type> &types) {
  for (Value destination : destinations)
    if (destination && isa<RankedTensorType>(destination.getType()))
      types.push_back(destination.getType());
  return success();
}

LogicalResult GatherOp::inferReturnTypes(MLIRContext *, std::optional<Location>,
                                         Adaptor adaptor,
                                         SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult ScatterAddOp::inferReturnTypes(MLIRContext *,
                                             std::optional<Location>,
                                             Adaptor adaptor,
                                             SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult ScatterOp::inferReturnTypes(MLIRContext *,
                                          std::optional<Location>,
                                          Adaptor adaptor,
                                          SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult ScatterReduceOp::inferReturnTypes(MLIRContext *,
                                                std::optional<Location>,
                                                Adaptor adaptor,
                                                SmallVectorImpl<Type> &types) {
  return inferFromDestinations({adaptor.getDest(), adaptor.getArg()}, types);
}

LogicalResult SegmentIdsOp::inferReturnTypes(MLIRContext *,
                                             std::optional<Location>,
                                             Adaptor adaptor,
                                             SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult SegmentOffsetsOp::inferReturnTypes(MLIRContext *,
                                                 std::optional<Location>,
                                                 Adaptor adaptor,
                                                 SmallVectorImpl<Type> &types) {
  return inferFromDestinations({adaptor.getOffsets(), adaptor.getCount()},
                               types);
}

LogicalResult SumToOp::inferReturnTypes(MLIRContext *, std::optional<Location>,
                                        Adaptor adaptor,
                                        SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult SortIndicesOp::inferReturnTypes(MLIRContext *,
                                              std::optional<Location>,
                                              Adaptor adaptor,
                                              SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult IndexPutGradOp::inferReturnTypes(MLIRContext *,
                                               std::optional<Location>,
                                               Adaptor adaptor,
                                               SmallVectorImpl<Type> &types) {
  return inferFromDestinations({adaptor.getXGrad(), adaptor.getValueGrad()},
                               types);
}

LogicalResult
StridedSliceGradOp::inferReturnTypes(MLIRContext *, std::optional<Location>,
                                     Adaptor adaptor,
                                     SmallVectorImpl<Type> &types) {
  return inferFromDestinations(adaptor.getDest(), types);
}

LogicalResult SelectGradOp::inferReturnTypes(MLIRContext *,
                                             std::optional<Location>,
                                             Adaptor adaptor,
                                             SmallVectorImpl<Type> &types) {
  return inferFromDestinations({adaptor.getXGrad(), adaptor.getYGrad()}, types);
}

//===----------------------------------------------------------------------===//
// StridedSliceGradOp
//===----------------------------------------------------------------------===//

SmallVector<AxisSlice> StridedSliceGradOp::getAxisSlices() {
  int64_t rank = getDest().getType().getRank();
  SmallVector<AxisSlice> result(rank);
  auto at = [&](int64_t axis) -> AxisSlice & {
    return result[axis < 0 ? axis + rank : axis];
  };

  auto operand = getDynamicBounds().begin();
  auto resolve = [&](std::optional<int64_t> bound) -> OpFoldResult {
    if (!bound)
      return {};
    if (ShapedType::isDynamic(*bound))
      return *operand++;
    return Builder(getContext()).getIndexAttr(*bound);
  };
  std::optional<ArrayRef<int64_t>> axes = getAxes();
  for (auto [position, slice] :
       llvm::enumerate(getSlices().getAsRange<SliceAttr>())) {
    at(axes ? (*axes)[position] : static_cast<int64_t>(position)) = {
        resolve(slice.getStart()), resolve(slice.getEnd()),
        resolve(slice.getStep())};
  }
  for (int64_t axis : getSqueeze().value_or(ArrayRef<int64_t>()))
    at(axis).isSqueezed = true;
  return result;
}
