//===- Addressing.h - Verification of IndexedOpInterface ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_ADDRESSING_H
#define IDX_LIB_DIALECT_IR_ADDRESSING_H

#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

/// Checks the constraints (A1) to (A8). The shape accessors of the interface
/// rely on them.
LogicalResult verifyAddressing(IndexedOpInterface op);

/// Returns whether two extents can be equal at run time.
inline bool mayBeEqual(int64_t lhs, int64_t rhs) {
  return lhs == rhs || ShapedType::isDynamic(lhs) || ShapedType::isDynamic(rhs);
}

/// Returns whether `unit` times the static extents other than 0 is below 2^63.
bool mayFitIn63Bits(ArrayRef<int64_t> shape, int64_t unit = 1);

/// Returns whether the verifier has checked all extents of `op`, so that none
/// can fail at run time.
bool checksNoExtents(Operation *op);

/// The elements `start + i * step` of an axis, for `i` below `length`.
struct StaticSlice {
  /// Applies NumPy's rules. An operand counts as dynamic even if it is a
  /// constant, so that folding it cannot invalidate the op.
  static std::optional<StaticSlice> get(const AxisSlice &slice, int64_t extent);

  int64_t start;
  int64_t step;
  int64_t length;
};

/// Returns a shape as diagnostics show it, such as "[2, ?]".
std::string formatShape(ArrayRef<int64_t> shape);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_ADDRESSING_H
