//===- Indices.h - Index operands as rows that are in range ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What XDNN does with a negative or out-of-range index is unknown, so indices
// are wrapped, clamped and checked beforehand, by arithmetic on the device.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_INDICES_H
#define IDX_LIB_CONVERSION_IDXTOXPU_INDICES_H

#include "Conversion/IdxToXPU/Rows.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::idx::xpu {

/// The rows that an op's valid indices address.
struct Selection {
  Rows rows;
  /// If some indices are not valid, where the values of `rows` lie in an array
  /// of the addressed shape.
  std::optional<Rows> places;
};

class Indices {
public:
  /// Emits the shape checks of the addressing, for which it counts the true
  /// elements of masks.
  Indices(Library &library, IndexedOpInterface op);

  const IndexedShapes &getShapes() const { return shapes; }

  /// Reports the indices that are errors. Then runs `use`, or `useNone` if no
  /// element is addressed. Each may be emitted more than once.
  void resolve(function_ref<void(const Selection &)> use,
               function_ref<void()> useNone);

private:
  /// The indices of one axis, or the positions in one mask.
  struct Component {
    /// As they were given, but for their width.
    Array written;
    /// Never negative, but `extent` or more where they are not valid.
    Array values;
    /// Aligned to the index shape.
    Shape shape;
    Int extent;
    size_t axis;
    bool isUnsigned;
    bool isMask;
  };

  SmallVector<Component, 1> readComponents();
  void appendIntegers(Value index, size_t axis,
                      SmallVectorImpl<Component> &components);
  Array bound(const Component &component);
  Tally countValid(ArrayRef<Component> components, ArrayRef<Array> columns);
  void reportBadIndices(ArrayRef<Component> components);
  Rows getRows(ArrayRef<Component> components, ArrayRef<Array> columns);
  Selection keepValid(const Rows &rows, const Tally &valid);

  /// These see the table as [batch, outer, addressed axes..., inner].
  Int getBatch() const;
  Int getOuter() const;
  Int getCountPerBatch() const;

  Library &library;
  IndexedOpInterface op;
  llvm::MapVector<Value, Tally> masks;
  IndexedShapes shapes;
};

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_INDICES_H
