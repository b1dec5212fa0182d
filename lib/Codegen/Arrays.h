//===- Arrays.h - Tensors and memrefs alike -------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A function that changes an array returns its new value, which for a memref is
// the memref itself. So one piece of code serves both kinds.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_ARRAYS_H
#define IDX_LIB_CODEGEN_ARRAYS_H

#include "Codegen/Shapes.h"

namespace mlir::idx {

/// Returns a new array that is a tensor if `like` is one, and else a memref.
Value createArray(ImplicitLocOpBuilder &b, Value like, Type elementType,
                  ArrayRef<Int> shape);
void releaseArray(ImplicitLocOpBuilder &b, Value array);

Value load(ImplicitLocOpBuilder &b, Value array, ArrayRef<Int> point);
Value store(ImplicitLocOpBuilder &b, Value element, Value array,
            ArrayRef<Int> point);

/// A part of an array, of the same rank.
struct Box {
  void addAxis(Int offset, Int size) {
    offsets.push_back(offset);
    sizes.push_back(size);
  }

  Shape offsets;
  Shape sizes;
};

/// Returns the offsets of `box`, as an op that slices `array` takes them.
SmallVector<OpFoldResult> getOffsets(ImplicitLocOpBuilder &b, Value array,
                                     const Box &box);

Value getSlice(ImplicitLocOpBuilder &b, Value array, const Box &box);

/// Puts back a slice that `getSlice` gave, and that has been changed since.
Value putSlice(ImplicitLocOpBuilder &b, Value slice, Value array,
               const Box &box);

/// Returns the new value of a destination of `op`.
Value getUpdated(DestinationStyleOpInterface op, unsigned position = 0);

/// Fills `array` with the element whose bits are all 0.
Value clear(ImplicitLocOpBuilder &b, Value array);

Value copyArray(ImplicitLocOpBuilder &b, Value source, Value dest);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_ARRAYS_H
