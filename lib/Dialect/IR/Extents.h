//===- Extents.h - Proofs that extents are equal --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_EXTENTS_H
#define IDX_LIB_DIALECT_IR_EXTENTS_H

#include "mlir/IR/Value.h"

namespace mlir::idx {

/// Returns the destination that `value` is the new contents of, or null.
Value getInit(Value value);

/// Returns whether two axes of ranked arrays are known to have one extent.
bool haveSameExtent(Value lhs, int64_t lhsAxis, Value rhs, int64_t rhsAxis);

bool haveSameShape(Value lhs, Value rhs);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_EXTENTS_H
