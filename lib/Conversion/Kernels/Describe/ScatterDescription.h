//===- ScatterDescription.h - What a scatter computes ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Whatever its axes are, a scatter combines updates of the shape
// `[outer, positions, inner]` with a destination `[outer, rows, inner]`. The
// indices give each position its row, which all *columns* (outer, inner) share.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_DESCRIBE_SCATTERDESCRIPTION_H
#define IDX_LIB_CONVERSION_KERNELS_DESCRIBE_SCATTERDESCRIPTION_H

#include "Conversion/Kernels/Build/KernelBuilder.h"
#include "Conversion/Kernels/Describe/Description.h"

namespace mlir::idx::kernels {

/// The most that a sort can take along for each position.
inline constexpr unsigned kMaxPayloadBytes = 8;

/// A point of `[outer, slots, inner]`, where slots are rows, positions or
/// whatever else a kernel works through.
struct Place {
  Int outer;
  Int slot;
  Int inner;

  Place at(Int otherSlot) const { return {outer, otherSlot, inner}; }
};

/// What an order holds at one rank, and at the one before if there is any.
struct Ranked {
  Bool ascends() const {
    return (rank == 0) | ult(rowBefore, row) |
           ((rowBefore == row) & ult(positionBefore, position));
  }

  Int rank;
  Int row;
  Int position;
  Int rowBefore;
  Int positionBefore;
};

/// The result of `idx.sort_indices`: the row and the position of each rank.
struct PreparedOrder {
  /// `array` has the shape `[2, positions]`.
  explicit PreparedOrder(const Array &array);

  Ranked load(KernelBuilder &kernel, Int rank) const;

  Array rows;
  Array positions;
};

/// What the fused gathers of a scatter's updates read, by what a kernel that
/// walks the positions in sorted order can do about it. The lists are empty if
/// the positions are in that order already.
struct GatherOperands {
  /// The size of the tables whose rows it would still read at random.
  Int tableBytes = 0;
  /// The scatter's own index, as each gather at its rows reads it.
  SmallVector<Access *> ownIndices;
  /// Other indices and weights, which have one scalar for each position.
  SmallVector<Access *> scalars;
  /// Weights with several, each for a group of columns, such as a head.
  SmallVector<Access *> groupWeights;
  /// Whether anything but `ownIndices` and `scalars` varies with the position.
  bool needsPositions = false;
};

/// What a scatter does with its updates.
struct ScatterClauses {
  Combiner combiner;
  /// Whether the destination counts as zeros, and has yet to be written.
  bool startsAsZeros = false;
  bool isRelaxed = false;
  /// Whether a sum is rounded before it is added to the destination.
  bool roundsSum = false;
  std::optional<PreparedOrder> order = std::nullopt;
  /// Whether all updates of one element are equal.
  bool hasEqualUpdates = false;

  /// For a scatter that stores equal updates, which may therefore race.
  static ScatterClauses storingEqualUpdates() {
    ScatterClauses clauses{Combiner::last()};
    clauses.hasEqualUpdates = true;
    return clauses;
  }
};

/// An update, and the number of its element among those of the destination.
struct ElementUpdate {
  Int element;
  Value value;
  Bool counts;
};

struct ScatterDescription : Description, ScatterClauses {
  ScatterDescription(ImplicitLocOpBuilder &b, const Addressing &addressing,
                     const Array &destArray, ReaderFactory makeSource,
                     const ScatterClauses &clauses,
                     std::optional<Array> copyArray = std::nullopt);

  Type getScalarType() const { return destArray.buffer.getScalarType(); }
  Type getAccumulatorType() const {
    return combiner.getAccumulatorType(getScalarType());
  }

  /// Returns whether the positions must be sorted for a row's to be adjacent.
  bool needsSort() const { return !order && !hasSortedRows; }

  //===--------------------------------------------------------------------===//
  // In a kernel
  //===--------------------------------------------------------------------===//

  /// Returns the place that is number `flat` of `[outer, numSlots, inner]`.
  Place getPlace(KernelBuilder &kernel, Int flat, Int numSlots) const {
    return getPlace(kernel, flat, numOuter, numSlots);
  }

  /// Like `getPlace`, in a tile of only `numOuters` outer indices.
  Place getPlace(KernelBuilder &kernel, Int flat, Int numOuters,
                 Int numSlots) const;

  /// Returns the first place of the column that is number `column`.
  Place getColumn(KernelBuilder &kernel, Int column) const {
    return getPlace(kernel, column, /*numSlots=*/1).at(0);
  }

  Int getNumber(Place place, Int numSlots) const {
    return (place.outer * numSlots + place.slot) * numInner + place.inner;
  }

  /// Returns the point of `space` for a place whose slot is a position.
  Point getPoint(KernelBuilder &kernel, Place place) const;

  /// Returns the extents of the columns along which `access` varies, and 1 for
  /// the other axes of `space`.
  Shape getColumnExtents(const Access &access) const;

  /// Reads the updates at places whose slots are positions.
  SmallVector<Value> readUpdates(KernelBuilder &kernel,
                                 ArrayRef<Place> places) const;

  /// Reads a batch of the scalars of the updates.
  SmallVector<ElementUpdate> readElements(KernelBuilder &kernel,
                                          ArrayRef<Item> batch) const;

  /// Returns the destination's offset for a place whose slot is a row.
  Int getDestOffset(KernelBuilder &kernel, Place place) const;

  /// Applies what `getTotal` gives for `count` updates, which may be wider than
  /// the elements, at `offset`, where no other thread writes. The old contents
  /// are loaded first, so that both are in flight together. `count` is 0 only
  /// for a destination of zeros, and need be exact only for a mean.
  void apply(KernelBuilder &kernel, Int offset, Int count,
             function_ref<Value()> getTotal) const {
    apply(kernel, offset, count, /*isFirst=*/true, getTotal);
  }

  /// Like `apply`, where the scatter has applied data before unless `isFirst`.
  void apply(KernelBuilder &kernel, Int offset, Int count, Bool isFirst,
             function_ref<Value()> getTotal) const;

  /// Like `apply` for one scalar, whatever the kernel's vectors are.
  void applyScalar(KernelBuilder &kernel, Int offset, Int count,
                   Value total) const;

  void reportIf(KernelBuilder &kernel, Bool isFalse, Promise promise,
                ArrayRef<Int> values = {}) const;

  /// Reports a false `order`, by a lookup. Pairs that are true and strictly
  /// ascend list each position once.
  void reportIfMisplaced(KernelBuilder &kernel, const Ranked &entry) const;

  /// Reports a false `sorted` at `position`.
  void reportIfDescending(KernelBuilder &kernel, Int position) const;

  /// The same, given the tuple at `position` and the one
  /// before.
  void reportIfDescending(KernelBuilder &kernel, Int position,
                          const Target &before, const Target &own) const;

  /// Returns what an element becomes, given its `old` value and the `total` of
  /// `count` updates. They are combined in `accumulatorType`.
  Value combineAndRound(ImplicitLocOpBuilder &b, Value old, Value total,
                        Int count, Type accumulatorType) const;

  Addressing addressing;
  Array destArray;
  /// Resolves the points of `space`, which has the shape of the updates.
  Resolver dest;
  ReaderPtr source;
  /// Where one that overwrites also writes the updates as they are, if
  /// anywhere.
  const Access *copy = nullptr;
  GatherOperands gathers;
  bool readsOneArray;
  /// Gives the number of a point's position.
  const Access *position = nullptr;
  RowsDescription indices;

  Int numOuter;
  Int numPositions;
  Int numRows;
  Int numInner;
  Int numColumns;

  /// What the op's promises say of the rows, after clamping. Sorted rows are
  /// equal only if adjacent, and need not ascend.
  bool hasUniqueRows;
  bool hasSortedRows;

  /// `vectorRules` keep lanes within one row. These are for only reading the
  /// updates, and let lanes run along the positions too.
  VectorRules sourceRules;
  bool lanesArePositions;

private:
  void describeGathers(ArrayRef<Access *> sourceAccesses);

  /// The extents of `space`, by the part of a place that they belong to; 1 for
  /// the others.
  Shape outerExtents;
  Shape positionExtents;
  Shape innerExtents;

  Shape rowExtents;
  Shape rowStrides;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_DESCRIBE_SCATTERDESCRIPTION_H
