//===- Structured.h - Emits linalg ops on tensors or memrefs --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function returns the new value of its destination, as in `Arrays.h`.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOLINALG_STRUCTURED_H
#define IDX_LIB_CONVERSION_IDXTOLINALG_STRUCTURED_H

#include "Conversion/Reference/ElementSources.h"
#include "Conversion/Reference/Indexer.h"

namespace mlir::idx::structured {

/// `dest[point] = source(point)`
Value generate(ImplicitLocOpBuilder &b, Value dest,
               const loops::Source &source);

/// `dest = source`, converted to the element type of `dest`.
Value convertArray(ImplicitLocOpBuilder &b, Value source, Value dest);

/// An array that is read while the table is updated.
struct Updates {
  /// Null for none.
  Value array;
  /// Whether it has the table's shape, and not the addressed one.
  bool isLikeTable = false;
};

/// For each valid index tuple in turn, and all its elements at once:
/// `table[tuple] = combine(table[tuple], update)`.
Value updateAddressed(ImplicitLocOpBuilder &b, loops::Indexer &indexer,
                      Value table, Updates updates,
                      function_ref<Value(Value old, Value update)> combine);

/// Sums the terms of the shape `full` down to `shape`, which is that of `dest`.
Value sumDown(ImplicitLocOpBuilder &b, Value dest, const GradientShape &shape,
              ArrayRef<Int> full, Type sumType, const loops::Source &getTerm);

/// Sorts the columns of `order` stably by their first row, whose numbers are at
/// most `highest`.
Value sortColumns(ImplicitLocOpBuilder &b, Value order, Int highest);

} // namespace mlir::idx::structured

#endif // IDX_LIB_CONVERSION_IDXTOLINALG_STRUCTURED_H
