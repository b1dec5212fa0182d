//===- Shapes.h - Shapes at run time, and their checks --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every lowering starts here. The `check` functions emit, for dynamic extents,
// the tests that the verifier made on static ones.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_SHAPES_H
#define IDX_LIB_CODEGEN_SHAPES_H

#include "Codegen/Arithmetic.h"
#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

using Shape = SmallVector<Int, 4>;

Shape getShape(ImplicitLocOpBuilder &b, Value array);

/// Returns `shape` with leading 1s added or removed, so that it has `rank`.
Shape alignToRank(ArrayRef<Int> shape, size_t rank);

/// Returns the row-major strides of `shape`.
Shape getDenseStrides(ArrayRef<Int> shape);

/// Returns the aligned pointer of `memref` as a number.
Int getBaseAddress(ImplicitLocOpBuilder &b, Value memref);

/// Where the elements of a memref lie, counted in elements.
struct Layout {
  /// From the aligned pointer to the element whose coordinates are all 0.
  Int offset;
  Shape strides;
  /// From the lowest element to that one, and to just past the highest.
  Int origin;
  Int span;
};

/// Returns the layout of `memref`, whose shape is `shape` but for leading 1s.
Layout getLayout(ImplicitLocOpBuilder &b, Value memref, ArrayRef<Int> shape);

/// Checks that the operand `name` has the shape `expected`.
void checkShape(ImplicitLocOpBuilder &b, Operation *op, StringRef name,
                Value memref, ArrayRef<Int> expected);

/// Checks that the operand `name` broadcasts to `full`, apart from surplus
/// leading 1s. Returns its shape, aligned to the rank of `full`.
Shape checkBroadcast(ImplicitLocOpBuilder &b, Operation *op, StringRef name,
                     Value memref, ArrayRef<Int> full);

/// The shape to which a gradient is summed down.
struct GradientShape {
  /// Aligned to the rank of the full shape.
  Shape extents;
  /// Whether it is the full shape, so that nothing is summed.
  Bool isFull;
};

/// Like `checkBroadcast`, and also refuses to sum what cannot be summed.
GradientShape checkGradient(ImplicitLocOpBuilder &b, Operation *op,
                            StringRef name, Value memref, ArrayRef<Int> full);

//===----------------------------------------------------------------------===//
// Indexed ops
//===----------------------------------------------------------------------===//

/// The shapes of an `IndexedOpInterface`, and how their axes correspond.
struct IndexedShapes {
  /// Returns `table[:axis] + index[batchDims:] + table[axis+numAxes:]`.
  Shape getAddressed() const;

  /// Returns the batch extents and the addressed ones. Their points, numbered
  /// in row-major order, are the *rows* of the table.
  Shape getRows() const;

  /// Returns the axis of the addressed shape that is `indexAxis` of `index`.
  size_t getAddressedAxis(size_t indexAxis) const {
    return indexAxis < batchDims ? indexAxis : indexAxis - batchDims + axis;
  }

  /// Returns the axes of `index` that are not batches.
  ArrayRef<Int> getPositionsInBatch() const {
    return ArrayRef(index).drop_front(batchDims);
  }

  /// Returns how many axes of the table follow the addressed ones.
  size_t getNumInnerAxes() const { return table.size() - axis - numAxes; }

  /// Returns how many elements those axes hold.
  Int getInnerSize() const {
    return product(ArrayRef(table).take_back(getNumInnerAxes()));
  }

  Shape table;
  Shape index;
  size_t axis;
  size_t numAxes;
  size_t batchDims;
};

/// Checks the addressing of `op`. `countTrue` gives the length with which a
/// mask broadcasts.
IndexedShapes checkAddressing(ImplicitLocOpBuilder &b, IndexedOpInterface op,
                              function_ref<Int(Value mask)> countTrue);

/// Checks the updates, and any order and `arg`.
void checkScatter(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                  const IndexedShapes &shapes);

/// Checks that `order` can hold a sort of the indices.
void checkOrder(ImplicitLocOpBuilder &b, Operation *op, Value order,
                const IndexedShapes &shapes);

/// Returns the message for indices that do not broadcast. It takes the extent
/// of the operand `position`, and that of the others.
std::string getBroadcastFormat(size_t position);

/// Returns the message for an index out of range on `axis`. It takes the index
/// and the two ends of the valid range.
std::string getIndexErrorMessage(IndexedOpInterface op, size_t axis,
                                 bool isUnsigned);

/// What a scatter may be told of its indices.
enum class Promise { Sorted, Unique, Order };

/// Returns the message for a false promise. Unless that is an order, it takes
/// the flat position of an index that breaks it.
std::string getPromiseMessage(Operation *op, Promise promise);

/// Emits host code that reports `index` as out of range for `extent`.
void emitIndexError(ImplicitLocOpBuilder &b, IndexedOpInterface op, size_t axis,
                    bool isUnsigned, Int index, Int extent);

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// The elements `start + i * step` of an axis, for `i` below `length`.
struct SliceRange {
  Int start;
  Int step;
  Int length;
  bool isSqueezed;
};

/// Returns the lengths of the ranges that are not squeezed.
Shape getSliceShape(ArrayRef<SliceRange> ranges);

/// Checks `op`, and returns a range for each axis of `destShape`.
SmallVector<SliceRange> checkSlices(ImplicitLocOpBuilder &b,
                                    StridedSliceGradOp op,
                                    ArrayRef<Int> destShape);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_SHAPES_H
