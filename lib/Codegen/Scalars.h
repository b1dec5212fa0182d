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

/// Returns an integer type without its signedness, and any other as it is.
Type getSignless(Type type);

/// Returns an integer as the signless one with the same bits.
Value toSignless(ImplicitLocOpBuilder &b, Value element);

/// Undoes `toSignless` for an element of `type`.
Value fromSignless(ImplicitLocOpBuilder &b, Value value, Type type);

/// Rounds or widens a float, a complex number or a vector of floats to elements
/// of `type`. A 16-bit float goes by way of f32, in which its sums are defined.
Value convertElement(ImplicitLocOpBuilder &b, Value value, Type type);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_SCALARS_H
