//===- Indexer.h - Addressing in the reference loops ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_REFERENCE_INDEXER_H
#define IDX_LIB_CONVERSION_REFERENCE_INDEXER_H

#include "Codegen/Shapes.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::idx::loops {

/// Walks the addressed elements of an indexed op.
class Indexer {
public:
  /// Emits the shape checks of the addressing, and lists the masks' positions.
  Indexer(ImplicitLocOpBuilder &b, IndexedOpInterface op);

  /// Frees the lists.
  ~Indexer();

  const IndexedShapes &getShapes() const { return shapes; }

  /// Reports the indices that are errors. It does not depend on there being
  /// any elements to address.
  void reportBadIndices();

  /// Returns the coordinates that a point of the index shape addresses, and
  /// whether they may be accessed.
  std::pair<Shape, Bool> getTuple(ArrayRef<Int> indexPoint);

  /// Returns the tuple at a point of the index shape after wrapping, but before
  /// clamping, as signed numbers that keep the order of unsigned ones.
  Shape getSortKeys(ArrayRef<Int> indexPoint);

  /// Returns the point of the table that a point of the addressed shape stands
  /// for, and whether it may be accessed.
  std::pair<Shape, Bool> locate(ArrayRef<Int> point);

  /// Calls `body` with each point of the addressed shape, and its location.
  void forEach(function_ref<void(ArrayRef<Int> point, ArrayRef<Int> tablePoint,
                                 Bool isValid)>
                   body);

  /// Returns the flat number of a point of the index shape, and its row, which
  /// for an invalid index is the number of rows.
  std::pair<Int, Int> getPositionAndRow(ArrayRef<Int> indexPoint);

private:
  /// The row-major coordinates of the true elements of a mask.
  struct MaskList {
    Value coordinates;
    Int count;
  };

  /// One component of an index tuple.
  struct Component {
    Int written;
    Int wrapped;
    Int coordinate;
    Bool isValid;
    bool isUnsigned;
  };

  Int listMask(Value mask);
  SmallVector<Component> readTuple(ArrayRef<Int> indexPoint);
  Component resolve(Value element, Int extent);

  ImplicitLocOpBuilder &b;
  IndexedOpInterface op;
  llvm::MapVector<Value, MaskList> masks;
  IndexedShapes shapes;
};

} // namespace mlir::idx::loops

#endif // IDX_LIB_CONVERSION_REFERENCE_INDEXER_H
