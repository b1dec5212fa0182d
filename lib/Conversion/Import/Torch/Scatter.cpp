//===- Scatter.cpp - Converts the scatters of torch-mlir and IREE ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Coordinates.h"
#include "Conversion/Import/Torch/Conversions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

/// The body takes an update and then the old value.
static std::optional<CombinerKind> matchBody(Operation *op, Type type) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(), ArrayRef{type, type}) ||
      body.empty() || body.back().getNumOperands() != 1)
    return std::nullopt;
  Value result = body.back().getOperand(0);
  if (result == body.getArgument(0) && llvm::hasSingleElement(body))
    return CombinerKind::Last;
  Operation *combining = result.getDefiningOp();
  if (combining != &body.front() || combining->getNextNode() != &body.back() ||
      !llvm::is_contained(combining->getOperands(), body.getArgument(0)) ||
      !llvm::is_contained(combining->getOperands(), body.getArgument(1)))
    return std::nullopt;

  using Kinds = TypeSwitch<Operation *, std::optional<CombinerKind>>;
  auto give = [](CombinerKind kind) { return [kind](auto) { return kind; }; };
  if (type.isInteger(1))
    return Kinds(combining)
        .Case<arith::MaxUIOp, arith::OrIOp>(give(CombinerKind::Max))
        .Case<arith::AndIOp, arith::MinUIOp, arith::MulIOp>(
            give(CombinerKind::Min))
        .Default(std::nullopt);
  return Kinds(combining)
      .Case<arith::AddFOp, arith::AddIOp, complex::AddOp>(
          give(CombinerKind::Sum))
      .Case<arith::MulFOp, arith::MulIOp, complex::MulOp>(
          give(CombinerKind::Prod))
      .Case<arith::MaximumFOp, arith::MaxSIOp>(give(CombinerKind::Max))
      .Case<arith::MinimumFOp, arith::MinSIOp>(give(CombinerKind::Min))
      .Default(std::nullopt);
}

namespace {
/// The updates have the axes of the indices' positions, and then those of a
/// window along the last axes of the table.
struct Scatter {
  explicit Scatter(Operation *op);

  bool hasFittingShapes() const;
  Spread getStart(size_t part) const;

  /// Gives the updates the shape that their positions were flattened from, if
  /// all starts have one. Then returns those starts.
  SmallVector<Spread> unflatten(ImplicitLocOpBuilder &b);

  bool isTorch;
  Value updates;
  Value indices;
  Value table;
  /// The axis of the table for each part of a start.
  Axes startAxes;
  int64_t numPositionAxes = 1;
};
} // namespace

static int64_t getRank(Value tensor) { return getTensorType(tensor).getRank(); }

Scatter::Scatter(Operation *op)
    : isTorch(op->getName().getDialectNamespace() == "tm_tensor"),
      updates(op->getOperand(0)), indices(op->getOperand(1)),
      table(op->getOperand(2)),
      startAxes(getIntegers(op->getAttr("dimension_map")).value_or(Axes())) {
  // IREE's windows have just the axes that no index addresses.
  if (!isTorch)
    numPositionAxes = getRank(updates) - getRank(table) + llvm::size(startAxes);
}

bool Scatter::hasFittingShapes() const {
  int64_t numWindowAxes = getRank(updates) - numPositionAxes;
  ArrayRef<int64_t> shape = getTensorType(indices).getShape();
  if (numPositionAxes < 0 || numPositionAxes > getRank(indices) ||
      numWindowAxes < 0 || numWindowAxes > getRank(table) ||
      !areDistinctAxes(startAxes, getRank(table)))
    return false;
  ArrayRef<int64_t> parts = shape.drop_front(numPositionAxes);
  ArrayRef<int64_t> data = getTensorType(updates).getShape();
  for (auto [window, extent] : llvm::zip_equal(
           data.take_back(numWindowAxes),
           getTensorType(table).getShape().take_back(numWindowAxes)))
    if (ShapedType::isStatic(extent) && window > extent)
      return false;
  return parts.size() <= 1 &&
         llvm::size(startAxes) == (parts.empty() ? 1 : parts.front()) &&
         succeeded(verifyCompatibleShape(shape.take_front(numPositionAxes),
                                         data.take_front(numPositionAxes)));
}

Spread Scatter::getStart(size_t part) const {
  Spread start = Spread::whole(indices);
  if (getRank(indices) > numPositionAxes)
    start.subscripts.back() = getAffineConstantExpr(part, indices.getContext());
  return start;
}

SmallVector<Spread> Scatter::unflatten(ImplicitLocOpBuilder &b) {
  auto starts = llvm::map_to_vector(
      llvm::seq(startAxes.size()), [&](size_t part) { return getStart(part); });
  SmallVector<Spread> sources;
  ArrayRef<int64_t> shape;
  for (const Spread &start : starts) {
    Trace trace(start);
    auto flat = dyn_cast_if_present<tensor::CollapseShapeOp>(trace.getOp());
    if (!flat || trace.getPoint() != getWholePoint(b.getContext(), 1) ||
        flat.getResultType().getShape() !=
            getTensorType(updates).getShape().take_front() ||
        (!sources.empty() && flat.getSrcType().getShape() != shape))
      return starts;
    shape = flat.getSrcType().getShape();
    sources.push_back(Spread::whole(flat.getSrc()));
  }
  RankedTensorType type = getTensorType(updates);
  Axes expanded(shape);
  llvm::append_range(expanded, type.getShape().drop_front());
  if (sources.empty() || numPositionAxes != 1 ||
      ShapedType::isDynamicShape(expanded) || expanded.size() > kMaxRank)
    return starts;

  numPositionAxes = shape.size();
  SmallVector<ReassociationIndices> groups(1);
  for (int64_t axis : llvm::seq<int64_t>(expanded.size()))
    (axis < numPositionAxes ? groups.back() : groups.emplace_back())
        .push_back(axis);
  updates = b.createOrFold<tensor::ExpandShapeOp>(type.clone(expanded), updates,
                                                  groups);
  return sources;
}

LogicalResult torch::convertScatter(Operation *op, PatternRewriter &rewriter,
                                    OutOfBounds mode) {
  if (failed(checkIsData(op, rewriter)))
    return failure();
  if (op->getNumOperands() != 3 || op->getNumResults() != 1 ||
      !getElementTypeOrSelf(op->getOperand(1)).isIntOrIndex() ||
      isMask(op->getOperand(1)) || !Scatter(op).hasFittingShapes())
    return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
      reason << "it must take updates, integer indices and a table that fit "
             << "its dimension_map, but takes " << op->getOperandTypes();
    });
  Scatter scatter(op);
  Type type = getElementTypeOrSelf(scatter.table);
  std::optional<CombinerKind> kind = matchBody(op, type);
  if (!kind || !isCombinable(*kind, type))
    return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
      reason << "its body must add, multiply, take an extreme or overwrite, as "
             << "idx does with " << type;
    });

  ImplicitLocOpBuilder b(op->getLoc(), rewriter);
  SmallVector<Spread> starts = scatter.unflatten(b);
  // A window of 1 would keep the axes behind it from being taken as rows.
  ArrayRef<int64_t> data = getTensorType(scatter.updates).getShape();
  SmallVector<Coordinate> coordinates(getRank(scatter.table));
  int64_t shift = llvm::size(coordinates) - llvm::size(data);
  SmallVector<int64_t> windows(coordinates.size(), 1);
  Axes unitAxes;
  for (int64_t axis : llvm::seq(scatter.numPositionAxes, llvm::size(data))) {
    windows[axis + shift] = data[axis];
    if (data[axis] == 1 && llvm::is_contained(scatter.startAxes, axis + shift))
      unitAxes.push_back(axis);
    else
      coordinates[axis + shift].offset =
          b.getAffineDimExpr(axis - unitAxes.size());
  }
  for (auto [axis, values] : llvm::zip_equal(scatter.startAxes, starts)) {
    Start start =
        Start::absorb(Trace(values), scatter.table, axis, windows[axis]);
    // torch-mlir passes on PyTorch's negative indices as they are.
    start.wraps |= scatter.isTorch;
    coordinates[axis].start = start;
  }

  Value updates = dropUnitAxes(b, scatter.updates, unitAxes);
  Domain domain{b, getShape(b, updates)};
  Restatement restated(domain, domain.getAxes(), scatter.table, coordinates,
                       mode);
  // torch-mlir calls the indices of every `index_put` unique.
  bool isUnique = !scatter.isTorch && isSet(op, "unique_indices");
  replaceAndPrune(rewriter, op,
                  restated.createScatter(*kind, updates, scatter.table,
                                         {/*isSorted=*/false, isUnique}));
  return success();
}
