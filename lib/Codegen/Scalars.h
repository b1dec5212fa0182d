//===- Scalars.h - Arithmetic on any element type -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_SCALARS_H
#define IDX_LIB_CODEGEN_SCALARS_H

#include "mlir/IR/Builders.h"

namespace mlir::idx {

/// Returns the element whose bits are all 0.
Value getZero(ImplicitLocOpBuilder &b, Type type);

/// Returns an integer as the signless one with the same bits.
Value toSignless(ImplicitLocOpBuilder &b, Value element);

/// Returns `type` with `f64` in place of any other float.
Type getWidestType(Type type);

/// Converts between a float or complex type and its widest type. A 16-bit float
/// goes by way of f32, the precision that its sums are defined in.
Value convertElement(ImplicitLocOpBuilder &b, Value value, Type type);

Value addElements(ImplicitLocOpBuilder &b, Value lhs, Value rhs);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_SCALARS_H
