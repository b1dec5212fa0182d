//===- ShapeRules.h - The rules of the ops, on plain shapes ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The verifiers apply these to types, and the front end to the arrays of a
// call. A negative extent is unknown: it is `ShapedType::kDynamic` or a
// tracer's symbol, which the rules pass on. Upstream's `getBroadcastedShape`
// would not.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_SHAPERULES_H
#define IDX_LIB_DIALECT_IR_SHAPERULES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace mlir::idx {

inline bool isUnknown(int64_t extent) { return extent < 0; }

/// Returns whether two extents can be equal at run time.
inline bool mayBeEqual(int64_t lhs, int64_t rhs) {
  return lhs == rhs || isUnknown(lhs) || isUnknown(rhs);
}

/// Returns whether `unit` times the known extents other than 0 is below 2^63.
bool mayFitIn63Bits(ArrayRef<int64_t> shape, int64_t unit = 1);

/// Returns the product of `shape`, saturated, or else kDynamic.
int64_t countElements(ArrayRef<int64_t> shape);

/// Broadcasts `result` with `shape`, or fails if their extents conflict.
LogicalResult broadcastWith(SmallVectorImpl<int64_t> &result,
                            ArrayRef<int64_t> shape);

/// Returns whether `shape` may broadcast to `full`, given leading 1s for
/// whichever has the lower rank.
bool mayBroadcastTo(ArrayRef<int64_t> shape, ArrayRef<int64_t> full);

/// Returns whether that broadcast is known to repeat or drop elements.
bool isStretched(ArrayRef<int64_t> shape, ArrayRef<int64_t> full);

/// Returns the shape of the elements that indices of `indexShape` address, on
/// `numAxes` axes of `table` from `axis` on.
SmallVector<int64_t> inferAddressedShape(ArrayRef<int64_t> table,
                                         ArrayRef<int64_t> indexShape,
                                         int64_t axis, int64_t numAxes,
                                         int64_t batchDims);

/// The elements `start + i * step` of an axis, for `i` below `length`.
struct StaticSlice {
  /// Applies NumPy's rules. `step` is neither 0 nor the least number.
  static StaticSlice get(std::optional<int64_t> start,
                         std::optional<int64_t> end, int64_t step,
                         int64_t extent);

  int64_t start;
  int64_t step;
  int64_t length;
};

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_SHAPERULES_H
