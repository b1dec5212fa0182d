//===- ConstantIndices.h - What constant indices address ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_CONSTANTINDICES_H
#define IDX_LIB_DIALECT_IR_CONSTANTINDICES_H

#include "Dialect/IR/Constants.h"
#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

/// The wrapped index tuples of an op.
class ConstantIndices {
public:
  /// `indices` has the value of each index operand. Fails if one is not
  /// constant or is a mask, if they are too many, or if wrapping them takes a
  /// dynamic extent.
  static std::optional<ConstantIndices> get(IndexedOpInterface op,
                                            ArrayRef<Attribute> indices);

  bool areInRange() const;
  bool areSorted() const;
  bool areUnique() const;

  /// Returns whether the op's mode says what each index does, and none fails.
  bool areHarmless() const;

  /// Returns the flat number of the table's element for a point of the
  /// addressed shape, or nothing if it is dropped. The table must be static.
  std::optional<int64_t> locate(ArrayRef<int64_t> point) const;

private:
  explicit ConstantIndices(IndexedOpInterface op);

  ArrayRef<int64_t> getTuple(int64_t position) const {
    return ArrayRef(components)
        .slice(position * extents.size(), extents.size());
  }

  /// Returns whether `holds` for the tuples of each batch.
  bool holdsInEachBatch(
      function_ref<bool(MutableArrayRef<ArrayRef<int64_t>>)> holds) const;

  ArrayRef<int64_t> table;
  size_t axis;
  size_t batchDims;
  OutOfBounds mode;
  /// Those of the addressed axes.
  ArrayRef<int64_t> extents;
  SmallVector<int64_t> indexShape;
  SmallVector<int64_t> components;
};

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_CONSTANTINDICES_H
