//===- Loops.cpp - The loops by which an op is tiled ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Tiling/Loops.h"

#include "Dialect/IR/Extents.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

using Axes = SmallVector<int64_t>;

static int64_t getRank(Value array) {
  return cast<ShapedType>(array.getType()).getRank();
}

/// Returns the loops of an array of `rank` that broadcasts to one with `loops`.
static Axes alignRight(ArrayRef<int64_t> loops, size_t rank) {
  Axes aligned(loops.take_back(rank));
  aligned.insert(aligned.begin(), rank - aligned.size(), Loops::kWhole);
  return aligned;
}

/// Returns `loops`, with `inserted` whole axes in place of `removed` of them.
static Axes replaceWithWhole(ArrayRef<int64_t> loops, size_t first,
                             size_t removed, size_t inserted) {
  Axes result(loops.take_front(first));
  result.append(inserted, Loops::kWhole);
  llvm::append_range(result, loops.drop_front(first + removed));
  return result;
}

static void setLoops(Loops &loops, OpOperand &operand, ArrayRef<int64_t> axes,
                     bool broadcasts = false) {
  loops.operands[operand.getOperandNumber()] = {
      alignRight(axes, getRank(operand.get())), broadcasts};
}

/// Gives each axis of `operand` a parallel loop, and returns them.
static Axes setDomain(Loops &loops, OpOperand &operand) {
  Axes all = llvm::to_vector(llvm::seq(getRank(operand.get())));
  loops.domain = &operand;
  loops.iterators.assign(all.size(), utils::IteratorType::parallel);
  setLoops(loops, operand, all);
  return all;
}

static void setIndices(Loops &loops, IndexedOpInterface op,
                       ArrayRef<int64_t> indexLoops) {
  Axes axes(indexLoops);
  if (op.getPacked())
    axes.push_back(Loops::kWhole);
  OperandRange indices = op.getIndices();
  for (OpOperand &index : op->getOpOperands().slice(
           indices.getBeginOperandIndex(), indices.size()))
    if (!isMask(index.get()))
      setLoops(loops, index, axes, /*broadcasts=*/indices.size() > 1);
}

/// A loop is a reduction unless the gradient is known to have its extent.
static void setGradient(Loops &loops, MutableOperandRange gradient,
                        ArrayRef<int64_t> full) {
  if (gradient.empty())
    return;
  bool maySum = isSummable(getElementTypeOrSelf(gradient[0].get()));
  setLoops(loops, gradient[0], full, maySum);
  ArrayRef<int64_t> own = loops[gradient[0]].loops;
  for (int64_t loop : full) {
    const int64_t *axis = llvm::find(own, loop);
    if (maySum && loop != Loops::kWhole &&
        (axis == own.end() ||
         loops.mayBroadcast(gradient[0], axis - own.begin())))
      loops.iterators[loop] = utils::IteratorType::reduction;
  }
}

/// The loops run over the addressed shape. Returns those of the index axes that
/// are not batches.
static Axes describeAddressed(Loops &loops, IndexedOpInterface op,
                              OpOperand &addressed, OpOperand &table,
                              bool tilesPositions = true) {
  Axes all = setDomain(loops, addressed);
  int64_t axis = op.getFirstAddressedAxis();
  size_t numOwn = op.getIndexShape().size() - op.getBatchDims();
  if (!tilesPositions) {
    all = replaceWithWhole(all, axis, numOwn, numOwn);
    setLoops(loops, addressed, all);
  }
  setLoops(loops, table,
           replaceWithWhole(all, axis, numOwn, op.getNumAddressedAxes()));

  Axes own(ArrayRef<int64_t>(all).slice(axis, numOwn));
  Axes indexLoops(ArrayRef<int64_t>(all).take_front(op.getBatchDims()));
  llvm::append_range(indexLoops, own);
  setIndices(loops, op, indexLoops);
  return own;
}

static void describe(Loops &loops, GatherOp op) {
  describeAddressed(loops, op, op.getDestMutable(), op.getTableMutable());
}

/// Returns whether tiles of the positions, one after another, add up to `op`.
static bool canTilePositions(ScatterOpInterface op) {
  CombinerKind kind = op.getCombinerKind();
  return op.includesSelf() && !op.getArg() && kind != CombinerKind::Mean &&
         (kind != CombinerKind::Last || isa<ScatterOp>(op));
}

static void describe(Loops &loops, ScatterOpInterface op) {
  Axes own = describeAddressed(loops, op, op.getUpdatesMutable(),
                               op.getDestMutable(), canTilePositions(op));
  if (op.getArg())
    setLoops(loops, op->getOpOperands().back(),
             loops[op.getDestMutable()].loops);
  loops.overwrites = op.getZeroInit();
  // Each tile yields the addressed axes of a tensor in full, so there even
  // unique indices collide.
  bool isDisjoint = op->getNumResults() == 0 && op.getUnique() &&
                    !loops.overwrites &&
                    op.getOutOfBounds() != OutOfBounds::Clamp;
  if (!isDisjoint && canTilePositions(op))
    for (int64_t loop : own)
      loops.iterators[loop] = utils::IteratorType::reduction;
}

static void describe(Loops &loops, IndexPutGradOp op) {
  IndexedOpInterface indexed = op;
  Axes all = setDomain(loops, op.getOutGradMutable());
  int64_t axis = indexed.getFirstAddressedAxis();
  int64_t numAxes = indexed.getNumAddressedAxes();
  size_t numOwn = indexed.getIndexShape().size() - op.getBatchDims();

  Axes table = replaceWithWhole(all, axis, numAxes, numAxes);
  setLoops(loops, op.getOutGradMutable(), table);
  for (OpOperand &xGrad : op.getXGradMutable())
    setLoops(loops, xGrad, table);
  setIndices(loops, op,
             replaceWithWhole(all, op.getBatchDims(),
                              all.size() - op.getBatchDims(), numOwn));
  setGradient(loops, op.getValueGradMutable(),
              replaceWithWhole(all, axis, numAxes, numOwn));
}

/// The tile of `out_grad` is not that of any loops.
static void describe(Loops &loops, StridedSliceGradOp op) {
  Axes axes = setDomain(loops, op.getDestMutable());
  for (auto [loop, slice] : llvm::zip_equal(axes, op.getAxisSlices()))
    if (slice.isSqueezed)
      loop = Loops::kWhole;
  setLoops(loops, op.getDestMutable(), axes);
}

static void describe(Loops &loops, SelectGradOp op) {
  Axes all = setDomain(loops, op.getOutGradMutable());
  setLoops(loops, op.getCondMutable(), all, /*broadcasts=*/true);
  setGradient(loops, op.getXGradMutable(), all);
  setGradient(loops, op.getYGradMutable(), all);
}

static void describe(Loops &loops, SumToOp op) {
  Axes all = setDomain(loops, op.getSourceMutable());
  setGradient(loops, op.getDestMutable(), all);
}

static void describe(Loops &loops, SegmentIdsOp op) {
  setDomain(loops, op.getDestMutable());
}

static void describe(Loops &loops, SegmentOffsetsOp op) {
  setDomain(loops, op.getIdsMutable());
  loops.iterators.front() = utils::IteratorType::reduction;
  setLoops(loops, op.getOffsetsMutable(), Loops::kWhole);
}

Loops::Loops(Operation *op) : operands(op->getNumOperands()) {
  TypeSwitch<Operation *>(op)
      .Case<GatherOp, ScatterOpInterface, IndexPutGradOp, StridedSliceGradOp,
            SelectGradOp, SumToOp, SegmentIdsOp, SegmentOffsetsOp>(
          [&](auto typed) { describe(*this, typed); });
}

bool Loops::mayBroadcast(OpOperand &operand, int64_t axis) const {
  int64_t extent = cast<ShapedType>(operand.get().getType()).getDimSize(axis);
  int64_t loop = (*this)[operand].loops[axis];
  return (*this)[operand].broadcasts && loop != kWhole &&
         (extent == 1 || ShapedType::isDynamic(extent)) &&
         !haveSameExtent(operand.get(), axis, domain->get(), loop);
}
