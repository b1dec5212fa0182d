//===- TilingInterfaceImpl.cpp - Tiling of the idx ops --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A tile is the same op on slices of the operands. Where several tiles sum into
// a destination that the op overwrites, the first of them initializes it. A
// loop runs once even along an empty axis, so that there is a first tile, and
// so that the op's checks are made.
//
//===----------------------------------------------------------------------===//

#include "idx/Dialect/Transforms/TilingInterfaceImpl.h"

#include "Codegen/Arrays.h"
#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "Dialect/Transforms/Tiling/Loops.h"
#include "Dialect/Transforms/Tiling/TileSegments.h"
#include "Dialect/Transforms/Tiling/TileSlices.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::idx;

using Numbers = ArrayRef<OpFoldResult>;

namespace {
/// Cuts one op into tiles.
class Tiler {
public:
  Tiler(OpBuilder &builder, Operation *op)
      : b(op->getLoc(), builder), op(cast<DestinationStyleOpInterface>(op)),
        loops(op), extents(getShape(b, loops.domain->get())) {}

  SmallVector<Range> getDomain();

  /// Chooses the tile that the functions below are about.
  void setTile(Numbers offsets, Numbers sizes);

  void getResultTile(unsigned result, SmallVector<OpFoldResult> &offsets,
                     SmallVector<OpFoldResult> &sizes) {
    Box box = getBox(*op.getDpsInitOperand(result));
    offsets = getOffsets(b, op.getDpsInits()[result], box);
    sizes = asFoldResults(b, box.sizes);
  }

  TilingResult emitTile();

  /// Finds the tile that computes just the given part of a result.
  LogicalResult findTile(unsigned result, Numbers offsets, Numbers sizes,
                         SmallVectorImpl<OpFoldResult> &tileOffsets,
                         SmallVectorImpl<OpFoldResult> &tileSizes);

private:
  bool mayBeEmpty(int64_t loop) const {
    return extents[loop].getConstant().value_or(0) == 0;
  }

  Box getBox(OpOperand &operand);
  Bool isFirstToWrite(OpOperand &dest);
  bool hasAllPositions() const;
  void checkExtents();
  Value slice(Value array, const Box &box);
  Value slice(OpOperand &operand);
  template <typename Op>
  void tileScatter(Op tiled);
  void tileGradient(DestinationStyleOpInterface tiled, unsigned position);

  ImplicitLocOpBuilder b;
  DestinationStyleOpInterface op;
  Loops loops;
  Shape extents;
  Box tile;
  TilingResult emitted;
};
} // namespace

//===----------------------------------------------------------------------===//
// Where tiles lie
//===----------------------------------------------------------------------===//

SmallVector<Range> Tiler::getDomain() {
  SmallVector<Range> domain;
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    Int count = mayBeEmpty(loop) ? umax(extent, 1) : extent;
    domain.push_back({b.getIndexAttr(0),
                      (loops.isTiled(loop) ? count : 1).asFoldResult(b),
                      b.getIndexAttr(1)});
  }
  return domain;
}

void Tiler::setTile(Numbers offsets, Numbers sizes) {
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    Int offset(b, offsets[loop]), size(b, sizes[loop]);
    tile.addAxis(offset, mayBeEmpty(loop) ? umin(size, extent) : size);
  }
}

Box Tiler::getBox(OpOperand &operand) {
  Box box;
  for (auto [axis, extent, loop] :
       llvm::enumerate(getShape(b, operand.get()), loops[operand].loops)) {
    if (loop == Loops::kWhole) {
      box.addAxis(0, extent);
      continue;
    }
    Bool isBroadcast = loops.mayBroadcast(operand, axis) ? extent == 1 : false;
    box.addAxis(select(isBroadcast, 0, tile.offsets[loop]),
                select(isBroadcast, 1, tile.sizes[loop]));
  }
  return box;
}

LogicalResult Tiler::findTile(unsigned result, Numbers offsets, Numbers sizes,
                              SmallVectorImpl<OpFoldResult> &tileOffsets,
                              SmallVectorImpl<OpFoldResult> &tileSizes) {
  for (Range range : getDomain()) {
    tileOffsets.push_back(range.offset);
    tileSizes.push_back(range.size);
  }
  OpOperand &dest = *op.getDpsInitOperand(result);
  for (auto [axis, extent, loop] :
       llvm::enumerate(getShape(b, dest.get()), loops[dest].loops)) {
    if (loop != Loops::kWhole && !loops.mayBroadcast(dest, axis)) {
      tileOffsets[loop] = offsets[axis];
      tileSizes[loop] = sizes[axis];
    } else if (!(Int(b, sizes[axis]) == extent).is(true)) {
      return failure();
    }
  }
  return success();
}

/// Returns whether no earlier tile has the same part of `dest`.
Bool Tiler::isFirstToWrite(OpOperand &dest) {
  Shape shape = getShape(b, dest.get());
  ArrayRef<int64_t> own = loops[dest].loops;
  Bool isFirst = true;
  for (auto [loop, offset] : llvm::enumerate(tile.offsets)) {
    if (!loops.isReduction(loop))
      continue;
    size_t axis = llvm::find(own, static_cast<int64_t>(loop)) - own.begin();
    if (axis == own.size())
      isFirst = isFirst & (offset == 0);
    else if (loops.mayBroadcast(dest, axis))
      isFirst = isFirst & ((offset == 0) | (shape[axis] != 1));
  }
  return isFirst;
}

/// Returns whether the tile is known to have all of the indices.
bool Tiler::hasAllPositions() const {
  // The indices follow the updates.
  unsigned numIndices = cast<IndexedOpInterface>(*op).getIndices().size();
  for (OpOperand &index : op->getOpOperands().slice(1, numIndices))
    for (int64_t loop : loops[index].loops)
      if (loop != Loops::kWhole &&
          (!extents[loop].getConstant() ||
           tile.sizes[loop].getConstant() != extents[loop].getConstant()))
        return false;
  return true;
}

//===----------------------------------------------------------------------===//
// Emitting a tile
//===----------------------------------------------------------------------===//

/// Slices agree with each other even where the operands do not.
void Tiler::checkExtents() {
  if (auto indexed = dyn_cast<IndexedOpInterface>(*op)) {
    IndexedShapes shapes =
        checkAddressing(b, indexed, [](Value) { return Int(1); });
    if (auto scatter = dyn_cast<ScatterOpInterface>(*op);
        scatter && scatter.getArg())
      checkShape(b, op, "'arg'", scatter.getArg(), shapes.table);
    if (!isa<IndexPutGradOp>(op))
      return checkShape(b, op, isa<GatherOp>(op) ? "'dest'" : "'updates'",
                        loops.domain->get(), shapes.getAddressed());
  }
  for (OpOperand &operand : op->getOpOperands()) {
    if (&operand == loops.domain || loops[operand].loops.empty())
      continue;
    for (auto [axis, extent, loop] :
         llvm::enumerate(getShape(b, operand.get()), loops[operand].loops)) {
      if (loop == Loops::kWhole)
        continue;
      Bool isBroadcast = loops[operand].broadcasts ? extent == 1 : false;
      emitShapeCheck(b, op, isBroadcast | (extent == extents[loop]),
                     "operand #" + Twine(operand.getOperandNumber()) +
                         " must have the extent %d on axis " + Twine(axis) +
                         ", but has %d",
                     {extents[loop], extent});
    }
  }
}

Value Tiler::slice(Value array, const Box &box) {
  Value part = getSlice(b, array, box);
  emitted.generatedSlices.push_back(part.getDefiningOp());
  return part;
}

/// The producer of a listed slice may be fused, and then runs for each tile. In
/// a destination that earlier tiles have written, it would undo their work.
Value Tiler::slice(OpOperand &operand) {
  if (op.isDpsInit(&operand) && !isFirstToWrite(operand).is(true))
    return getSlice(b, operand.get(), getBox(operand));
  return slice(operand.get(), getBox(operand));
}

template <typename Op>
void Tiler::tileScatter(Op tiled) {
  if (tiled.getOrder() && !hasAllPositions())
    tiled.getOrderMutable().clear();
  if (!tiled.getZeroInit())
    return;
  Bool isFirst = isFirstToWrite(*op.getDpsInitOperand(0));
  if (isFirst.is(true))
    return;
  Value dest = tiled.getDest();
  tiled.setZeroInit(false);
  tiled.getDestMutable().assign(
      emitGuarded(isFirst, [&] { return clear(b, dest); }, dest));
}

/// Adds `terms` to `sums`. A scatter with an empty index tuple does that for
/// every element type on every target, which `linalg.add` does not.
static Value accumulate(ImplicitLocOpBuilder &b, Value terms, Value sums) {
  Value tuple = createArray(b, sums, b.getI64Type(), Int(0));
  auto scatter = ScatterAddOp::create(
      b, terms, tuple, /*order=*/Value(), sums, /*axis=*/0, /*batch_dims=*/0,
      /*packed=*/true, /*no_wrap=*/false, OutOfBounds::Assume, /*sorted=*/false,
      /*unique=*/true);
  releaseArray(b, tuple);
  return getUpdated(scatter);
}

/// Has a tile that may not be the first sum into a temporary.
void Tiler::tileGradient(DestinationStyleOpInterface tiled, unsigned position) {
  ImplicitLocOpBuilder::InsertPoint after = b.saveInsertionPoint();
  b.setInsertionPoint(tiled);
  Bool isFirst = isFirstToWrite(*op.getDpsInitOperand(position));
  Value dest = tiled.getDpsInits()[position];
  if (!isFirst.is(true))
    tiled.setDpsInitOperand(
        position,
        createArray(b, dest, getElementTypeOrSelf(dest), getShape(b, dest)));
  b.restoreInsertionPoint(after);

  Value value = getUpdated(tiled, position);
  if (!isFirst.is(true)) {
    Value partial = value;
    value =
        emitIfElse(
            isFirst,
            [&] { return SmallVector<Value>{copyArray(b, partial, dest)}; },
            [&] { return SmallVector<Value>{accumulate(b, partial, dest)}; })
            .front();
    releaseArray(b, partial);
  }
  if (op->getNumResults() != 0)
    emitted.tiledValues.push_back(value);
}

TilingResult Tiler::emitTile() {
  if (auto ids = dyn_cast<SegmentIdsOp>(*op))
    return tileSegments(b, ids, tile);
  if (auto offsets = dyn_cast<SegmentOffsetsOp>(*op))
    return tileSegments(b, offsets, tile);
  emitWithAssertions(b, [&] { checkExtents(); });
  auto tiled = cast<DestinationStyleOpInterface>(op->clone());
  for (OpOperand &operand : op->getOpOperands())
    if (llvm::any_of(loops[operand].loops,
                     [](int64_t loop) { return loop != Loops::kWhole; }))
      tiled->setOperand(operand.getOperandNumber(), slice(operand));
  if (auto slices = dyn_cast<StridedSliceGradOp>(*tiled)) {
    Box outGrad = tileSlices(b, cast<StridedSliceGradOp>(*op), tile, slices);
    slices.getOutGradMutable().assign(slice(slices.getOutGrad(), outGrad));
  }
  if (auto scatter = dyn_cast<ScatterAddOp>(*tiled))
    tileScatter(scatter);
  if (auto scatter = dyn_cast<ScatterReduceOp>(*tiled))
    tileScatter(scatter);
  for (OpResult result : tiled->getResults())
    result.setType(tiled.getTiedOpOperand(result)->get().getType());
  emitted.tiledOps.push_back(b.insert(tiled));

  if (isa<IndexPutGradOp, SelectGradOp, SumToOp>(op))
    for (unsigned position : llvm::seq<unsigned>(op.getNumDpsInits()))
      tileGradient(tiled, position);
  else
    emitted.tiledValues = tiled->getResults();
  return emitted;
}

//===----------------------------------------------------------------------===//
// The interface
//===----------------------------------------------------------------------===//

namespace {
template <typename Op>
struct TilingModel : TilingInterface::ExternalModel<TilingModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    return Loops(op).iterators;
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    return Tiler(b, op).getDomain();
  }

  FailureOr<TilingResult> getTiledImplementation(Operation *op, OpBuilder &b,
                                                 Numbers offsets,
                                                 Numbers sizes) const {
    Tiler tiler(b, op);
    tiler.setTile(offsets, sizes);
    return tiler.emitTile();
  }

  LogicalResult
  getResultTilePosition(Operation *op, OpBuilder &b, unsigned result,
                        Numbers offsets, Numbers sizes,
                        SmallVector<OpFoldResult> &resultOffsets,
                        SmallVector<OpFoldResult> &resultSizes) const {
    Tiler tiler(b, op);
    tiler.setTile(offsets, sizes);
    tiler.getResultTile(result, resultOffsets, resultSizes);
    return success();
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &b, unsigned result, Numbers offsets,
      Numbers sizes, SmallVectorImpl<OpFoldResult> &tileOffsets,
      SmallVectorImpl<OpFoldResult> &tileSizes) const {
    return Tiler(b, op).findTile(result, offsets, sizes, tileOffsets,
                                 tileSizes);
  }

  FailureOr<TilingResult> generateResultTileValue(Operation *op, OpBuilder &b,
                                                  unsigned result,
                                                  Numbers offsets,
                                                  Numbers sizes) const {
    Tiler tiler(b, op);
    SmallVector<OpFoldResult> tileOffsets, tileSizes;
    if (failed(tiler.findTile(result, offsets, sizes, tileOffsets, tileSizes)))
      return failure();
    tiler.setTile(tileOffsets, tileSizes);
    TilingResult tile = tiler.emitTile();
    tile.tiledValues = {tile.tiledValues[result]};
    return tile;
  }
};
} // namespace

template <typename... Ops>
static void attachTilingModels(MLIRContext *context) {
  (Ops::template attachInterface<TilingModel<Ops>>(*context), ...);
}

void idx::registerTilingInterfaceExternalModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, IdxDialect *) {
    context
        ->loadDialect<complex::ComplexDialect, linalg::LinalgDialect,
                      memref::MemRefDialect, rt::RTDialect, scf::SCFDialect>();
    attachTilingModels<GatherOp, ScatterAddOp, ScatterOp, ScatterReduceOp,
                       SegmentIdsOp, SegmentOffsetsOp, SumToOp, IndexPutGradOp,
                       StridedSliceGradOp, SelectGradOp>(context);
  });
}
