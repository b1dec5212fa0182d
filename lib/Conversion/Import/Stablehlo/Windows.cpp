//===- Windows.cpp - The dimension numbers of StableHLO -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Stablehlo/Windows.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

FailureOr<Windows> Windows::get(Operation *op, Value table, Value indices,
                                RankedTensorType data,
                                PatternRewriter &rewriter) {
  bool isGather = getStablehloName(op) == "gather";
  DictionaryAttr fields = getFields(op->getAttr(
      isGather ? "dimension_numbers" : "scatter_dimension_numbers"));
  if (!fields)
    return rewriter.notifyMatchFailure(op, "it has no dimension numbers");

  Windows windows;
  windows.op = op;
  windows.table = table;
  windows.indices = indices;
  windows.data = data;
  struct Field {
    Axes &axes;
    StringRef ofGather;
    StringRef ofScatter;
  };
  for (auto [axes, ofGather, ofScatter] : {
           Field{windows.windowAxes, "offset_dims", "update_window_dims"},
           {windows.droppedAxes, "collapsed_slice_dims",
            "inserted_window_dims"},
           {windows.tableBatches, "operand_batching_dims",
            "input_batching_dims"},
           {windows.indexBatches, "start_indices_batching_dims",
            "scatter_indices_batching_dims"},
           {windows.startAxes, "start_index_map",
            "scatter_dims_to_operand_dims"},
       }) {
    StringRef name = isGather ? ofGather : ofScatter;
    std::optional<Axes> integers = getIntegers(fields.get(name));
    if (!integers)
      return rewriter.notifyMatchFailure(op, name + " must list integers");
    axes = *integers;
  }
  auto vectorAxis = fields.getAs<IntegerAttr>("index_vector_dim");
  windows.vectorAxis =
      vectorAxis ? vectorAxis.getValue().getLimitedValue(INT64_MAX) : 0;

  if (StringRef fault = windows.findFault(); !fault.empty())
    return rewriter.notifyMatchFailure(op, [&](Diagnostic &reason) {
      reason << fault << ", but it has " << fields << " for the table "
             << table.getType() << ", the indices " << indices.getType()
             << " and the data " << data;
    });
  return windows;
}

static bool mayBeEqual(int64_t lhs, int64_t rhs) {
  return succeeded(verifyCompatibleDims({lhs, rhs}));
}

StringRef Windows::findFault() const {
  RankedTensorType tableType = getTensorType(table);
  RankedTensorType indexType = getTensorType(indices);
  int64_t rank = tableType.getRank(), indexRank = indexType.getRank();
  auto join = [](const Axes &lhs, const Axes &rhs) {
    return llvm::to_vector(llvm::concat<const int64_t>(lhs, rhs));
  };

  if (!indexType.getElementType().isIntOrIndex() || isMask(indices))
    return "the indices must be integers";
  if (vectorAxis > indexRank ||
      llvm::size(startAxes) !=
          (vectorAxis == indexRank ? 1 : indexType.getDimSize(vectorAxis)))
    return "each start must have one part for each axis that it addresses";
  if (!areDistinctAxes(join(startAxes, tableBatches), rank) ||
      !areDistinctAxes(join(droppedAxes, tableBatches), rank) ||
      !areDistinctAxes(windowAxes, data.getRank()) ||
      !llvm::is_sorted(windowAxes) ||
      !areDistinctAxes(indexBatches, indexRank) ||
      llvm::is_contained(indexBatches, vectorAxis))
    return "its axes must be in range, and differ";
  if (rank != llvm::size(join(join(windowAxes, droppedAxes), tableBatches)) ||
      data.getRank() - llvm::size(windowAxes) !=
          indexRank - (vectorAxis < indexRank ? 1 : 0) ||
      tableBatches.size() != indexBatches.size())
    return "its axes must add up to the ranks";

  for (auto [tableAxis, indexAxis] :
       llvm::zip_equal(tableBatches, indexBatches))
    if (!mayBeEqual(tableType.getDimSize(tableAxis),
                    indexType.getDimSize(indexAxis)))
      return "the batches of the table and of the indices must be equal";
  for (auto [extent, subscript] :
       llvm::zip_equal(indexType.getShape(), getStart(0).subscripts))
    if (std::optional<int64_t> axis = getAxis(subscript);
        axis && !mayBeEqual(extent, data.getDimSize(*axis)))
      return "the data must have one window for each start";
  for (auto [axis, extent] : llvm::enumerate(tableType.getShape()))
    if (ShapedType::isStatic(extent) && getWindow(axis) > extent &&
        !llvm::is_contained(data.getShape(), 0) &&
        (getWindowAxis(axis) || !llvm::is_contained(startAxes, axis)))
      return "a window must fit in the table";
  return {};
}

std::optional<int64_t> Windows::getWindowAxis(int64_t tableAxis) const {
  auto hasWindow = [&](int64_t axis) {
    return !llvm::is_contained(droppedAxes, axis) &&
           !llvm::is_contained(tableBatches, axis);
  };
  if (!hasWindow(tableAxis))
    return std::nullopt;
  return windowAxes[llvm::count_if(llvm::seq(tableAxis), hasWindow)];
}

int64_t Windows::getWindow(int64_t tableAxis) const {
  std::optional<int64_t> axis = getWindowAxis(tableAxis);
  return axis ? data.getDimSize(*axis) : 1;
}

Spread Windows::getStart(size_t part) const {
  MLIRContext *context = op->getContext();
  Spread start{indices, {}};
  for (int64_t axis : llvm::seq(data.getRank()))
    if (!llvm::is_contained(windowAxes, axis))
      start.subscripts.push_back(getAffineDimExpr(axis, context));
  if (vectorAxis < getTensorType(indices).getRank())
    start.subscripts.insert(start.subscripts.begin() + vectorAxis,
                            getAffineConstantExpr(part, context));
  return start;
}

SmallVector<Coordinate> Windows::getCoordinates() const {
  SmallVector<Coordinate> coordinates(getTensorType(table).getRank());
  for (auto [axis, coordinate] : llvm::enumerate(coordinates))
    if (std::optional<int64_t> walked = getWindowAxis(axis))
      coordinate.offset = getAffineDimExpr(*walked, op->getContext());
  for (auto [tableAxis, indexAxis] :
       llvm::zip_equal(tableBatches, indexBatches))
    coordinates[tableAxis].offset = getStart(0).subscripts[indexAxis];
  for (auto [part, axis] : llvm::enumerate(startAxes))
    coordinates[axis].start =
        Start::absorb(Trace(getStart(part)), table, axis, getWindow(axis));
  return coordinates;
}

Restatement::Promises Windows::getPromises() const {
  // idx compares tuples in the order of the table's axes.
  return {isSet(op, "indices_are_sorted") && llvm::is_sorted(startAxes),
          isSet(op, "unique_indices")};
}
