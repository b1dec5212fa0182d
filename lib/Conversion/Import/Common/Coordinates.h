//===- Coordinates.h - Any addressing, in the terms of idx ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Other dialects address any axes, by windows, and order the axes of their data
// as they like. idx addresses consecutive ones. So the axes at either end that
// table and data walk together stay as they are, and each axis between them
// gets an index, if need be one that counts. No data are transposed.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_COMMON_COORDINATES_H
#define IDX_LIB_CONVERSION_IMPORT_COMMON_COORDINATES_H

#include "Conversion/Import/Common/Trace.h"

namespace mlir::idx {

/// Where the windows of an op start along one axis of its table.
struct Start {
  /// Finds the front end's wrap and clamp of `index`, which must be stored.
  /// `window` is their extent, and may be dynamic.
  static Start absorb(Trace index, Value table, int64_t axis, int64_t window);

  Spread values;
  /// Whether a negative value counts from the end.
  bool wraps = false;
  /// Whether the window is then moved into range.
  bool isClamped = false;
};

/// What a point of a domain addresses along one axis: `start + offset`.
struct Coordinate {
  std::optional<Start> start;
  /// The axis of the domain that walks the window, or null.
  AffineExpr offset;
};

/// The operands and clauses of an idx op whose data have some axes of a domain.
class Restatement {
public:
  /// `mode` says what a window does that is not all within the table.
  Restatement(const Domain &domain, ArrayRef<int64_t> dataAxes, Value table,
              ArrayRef<Coordinate> coordinates, OutOfBounds mode);

  /// What an op may promise of its starts.
  struct Promises {
    bool isSorted = false;
    bool isUnique = false;
  };

  Value createGather(Promises promises) const;

  /// Returns the new table. `dest` has the shape of the one that is addressed.
  Value createScatter(CombinerKind kind, Value updates, Value dest,
                      Promises promises) const;

  /// Gathers from another table of the same shape.
  Value createGather(Value source, Promises promises) const;

  /// Returns whether the window of each point is within the table.
  Spread findValidPoints() const;

private:
  /// The elements `first + i` of the table, for each `i` of an axis.
  struct Run {
    int64_t axis;
    int64_t first;
  };

  Int getWindow(size_t axis) const;
  std::optional<Run> findRun(size_t axis) const;
  void findAddressedAxes();
  void chooseClauses();
  bool isTakenAsItIs(size_t axis) const;
  Int resolve(size_t axis, Value start) const;
  Spread getIndex(size_t axis) const;
  Value findTuples(ArrayRef<Spread> spreads) const;
  void createIndices();
  Value getAddressedPart(Value array) const;
  Promises keepTrue(Promises promises) const;

  const Domain &domain;
  ImplicitLocOpBuilder &b;
  Axes dataAxes;
  Value table;
  Shape extents;
  SmallVector<Coordinate> coordinates;
  /// For each axis of the table that needs no index.
  SmallVector<std::optional<Run>> runs;

  /// The addressed axes of the table, and the part of it that the others walk.
  size_t firstAxis = 0;
  size_t endAxis = 0;
  Box box;
  size_t batchDims = 0;
  /// Those of the domain that the indices have.
  Axes indexAxes;
  SmallVector<Value> indices;
  bool isPacked = false;
  bool wraps = false;
  OutOfBounds mode;
};

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_IMPORT_COMMON_COORDINATES_H
