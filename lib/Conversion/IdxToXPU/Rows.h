//===- Rows.h - Reading, storing and adding rows of a table ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_ROWS_H
#define IDX_LIB_CONVERSION_IDXTOXPU_ROWS_H

#include "Conversion/IdxToXPU/Library.h"

namespace mlir::idx::xpu {

/// Rows of a table that is seen as [outer, extents..., inner]. Their values
/// have the shape [outer, count, inner]. Nothing here is empty.
struct Rows {
  /// The rows at `index` of a table of [extent, inner].
  static Rows at(const Array &index, Int extent, Int inner) {
    return {index, index.size, 1, {extent}, inner};
  }

  /// Stacks one i64 array of [batch, count] for each of `extents` into rows of
  /// a table of [batch, outer, extents..., inner]. The first two axes become
  /// part of the first extent.
  static Rows stack(Library &library, ArrayRef<Array> components,
                    ArrayRef<Int> extents, Int batch, Int outer, Int count,
                    Int inner);

  /// Returns the same rows with an `outer` of 1.
  Rows flatten(Library &library) const;

  Int getDepth() const { return static_cast<int64_t>(extents.size()); }
  Int getNumValues() const { return outer * count * inner; }

  /// [count, depth] indices, all in range.
  Array tuples;
  Int count;
  /// Other than 1 only if there is one extent.
  Int outer;
  Shape extents;
  Int inner;
};

/// Returns the most extents that rows of `element` may have.
size_t getMaxDepth(const Library &library, Element element);

void readRows(Library &library, const Array &table, const Rows &rows,
              const Array &values);
Array readRows(Library &library, const Array &table, const Rows &rows);

/// Rows that are named twice must be given the same values.
void storeRows(Library &library, const Array &table, const Rows &rows,
               const Array &values);

/// Writes to `result` the sum of `values` and `initial`, or zeros if there is
/// none. `initial` may be `result` itself.
void addRows(Library &library, std::optional<Array> initial, const Rows &rows,
             const Array &values, const Array &result, bool isRelaxed);

/// Gives `result` the value that `addRows` starts from.
void initialize(Library &library, std::optional<Array> initial,
                const Array &result);

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_ROWS_H
