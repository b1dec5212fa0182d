//===- Addressing.h - Verification of IndexedOpInterface ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_ADDRESSING_H
#define IDX_LIB_DIALECT_IR_ADDRESSING_H

#include "Dialect/IR/ShapeRules.h"
#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

/// Checks the constraints (A1) to (A8). The shape accessors of the interface
/// rely on them.
LogicalResult verifyAddressing(IndexedOpInterface op);

/// Returns whether the verifier has checked all extents of `op`, so that none
/// can fail at run time.
bool checksNoExtents(Operation *op);

/// Returns what `slice` takes of an axis, if that is static. An operand counts
/// as dynamic even if it is a constant, so that folding it cannot invalidate
/// the op.
std::optional<StaticSlice> getStaticSlice(const AxisSlice &slice,
                                          int64_t extent);

/// Returns a shape as diagnostics show it, such as "[2, ?]".
std::string formatShape(ArrayRef<int64_t> shape);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_ADDRESSING_H
