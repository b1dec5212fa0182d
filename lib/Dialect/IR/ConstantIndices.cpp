//===- ConstantIndices.cpp - What constant indices address ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/ConstantIndices.h"

using namespace mlir;
using namespace mlir::idx;

/// Canonicalization looks at the indices again on each visit.
static constexpr int64_t kMostPositions = 1 << 18;

ConstantIndices::ConstantIndices(IndexedOpInterface op)
    : table(op.getTableShape()), axis(op.getFirstAddressedAxis()),
      batchDims(op.getBatchDims()), mode(op.getOutOfBounds()),
      extents(table.slice(axis, op.getNumAddressedAxes())),
      indexShape(op.getIndexShape()) {}

/// Returns an index after wrapping, if that is known and fits.
static std::optional<int64_t> wrap(DenseElementsAttr indices, int64_t offset,
                                   int64_t extent, bool wraps) {
  APInt bits = indices.getValues<APInt>()[offset];
  if (indices.getElementType().isUnsignedInteger())
    return bits.zext(65).trySExtValue();
  int64_t index = bits.getSExtValue();
  if (index >= 0 || !wraps)
    return index;
  if (ShapedType::isDynamic(extent))
    return std::nullopt;
  return index + extent;
}

std::optional<ConstantIndices>
ConstantIndices::get(IndexedOpInterface op, ArrayRef<Attribute> indices) {
  ConstantIndices result(op);
  if (!llvm::all_of(indices, llvm::IsaAndPresentPred<DenseElementsAttr>) ||
      llvm::any_of(op.getIndices(), isMask) ||
      !hasAtMost(result.indexShape, kMostPositions))
    return std::nullopt;

  bool areKnown = true;
  forEachPoint(result.indexShape, [&](ArrayRef<int64_t> indexPoint) {
    for (auto [part, extent] : llvm::enumerate(result.extents)) {
      auto array = cast<DenseElementsAttr>(indices[op.getPacked() ? 0 : part]);
      SmallVector<int64_t> point(indexPoint);
      if (op.getPacked())
        point.push_back(part);
      std::optional<int64_t> index =
          wrap(array, getBroadcastOffset(array.getType().getShape(), point),
               extent, !op.getNoWrap());
      areKnown &= index.has_value();
      result.components.push_back(index.value_or(0));
    }
  });
  return areKnown ? std::optional(result) : std::nullopt;
}

bool ConstantIndices::areInRange() const {
  // A dynamic extent is negative, so nothing is in its range.
  for (auto [position, index] : llvm::enumerate(components))
    if (index < 0 || index >= extents[position % extents.size()])
      return false;
  return true;
}

bool ConstantIndices::areHarmless() const {
  return areInRange() || mode == OutOfBounds::Drop ||
         (mode == OutOfBounds::Clamp &&
          llvm::all_of(extents, [](int64_t extent) { return extent > 0; }));
}

bool ConstantIndices::holdsInEachBatch(
    function_ref<bool(MutableArrayRef<ArrayRef<int64_t>>)> holds) const {
  if (llvm::is_contained(indexShape, 0))
    return true;
  auto tuples =
      llvm::map_to_vector(llvm::seq(ShapedType::getNumElements(indexShape)),
                          [&](int64_t position) { return getTuple(position); });
  int64_t perBatch =
      ShapedType::getNumElements(ArrayRef(indexShape).drop_front(batchDims));
  for (size_t first = 0; first < tuples.size(); first += perBatch)
    if (!holds(MutableArrayRef(tuples).slice(first, perBatch)))
      return false;
  return true;
}

bool ConstantIndices::areSorted() const {
  return holdsInEachBatch([](auto tuples) { return llvm::is_sorted(tuples); });
}

bool ConstantIndices::areUnique() const {
  return holdsInEachBatch([](auto tuples) {
    llvm::sort(tuples);
    return llvm::adjacent_find(tuples) == tuples.end();
  });
}

std::optional<int64_t> ConstantIndices::locate(ArrayRef<int64_t> point) const {
  SmallVector<int64_t> indexPoint(point.take_front(batchDims));
  llvm::append_range(indexPoint,
                     point.slice(axis, indexShape.size() - batchDims));

  SmallVector<int64_t> tablePoint(point.take_front(axis));
  for (auto [index, extent] : llvm::zip_equal(
           getTuple(getBroadcastOffset(indexShape, indexPoint)), extents)) {
    if (mode != OutOfBounds::Clamp && (index < 0 || index >= extent))
      return std::nullopt;
    tablePoint.push_back(std::clamp<int64_t>(index, 0, extent - 1));
  }
  llvm::append_range(tablePoint,
                     point.take_back(table.size() - tablePoint.size()));
  return getBroadcastOffset(table, tablePoint);
}
