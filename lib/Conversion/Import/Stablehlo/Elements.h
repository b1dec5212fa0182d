//===- Elements.h - StableHLO's ops on single elements --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_STABLEHLO_ELEMENTS_H
#define IDX_LIB_CONVERSION_IMPORT_STABLEHLO_ELEMENTS_H

#include "mlir/IR/Builders.h"

namespace mlir::idx::hlo {

/// Returns the constant that every element of `tensor` is, or null.
Attribute findElement(Value tensor);

Value createElement(ImplicitLocOpBuilder &b, Attribute element, Type type);

using ScalarEmitter =
    std::function<Value(ImplicitLocOpBuilder &, ValueRange operands)>;

/// Returns what computes one element of `op`, or null if there is none.
ScalarEmitter findScalarEmitter(Operation *op);

/// Likewise, for the binary op `name` on elements of `type`.
ScalarEmitter findBinaryEmitter(StringRef name, Type type);

/// Returns whether elements of this type can be computed with.
bool isComputable(Type type);

Value emitConversion(ImplicitLocOpBuilder &b, Value element, Type type);
Value emitNegation(ImplicitLocOpBuilder &b, Value element);

} // namespace mlir::idx::hlo

#endif // IDX_LIB_CONVERSION_IMPORT_STABLEHLO_ELEMENTS_H
