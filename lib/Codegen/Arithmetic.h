//===- Arithmetic.h - Integer IR as C++ expressions -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `Int` and `Bool` are each a constant or an SSA value. Operations on them fold
// what they can and emit the rest where their builder points, so one formula
// serves static and dynamic shapes.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_ARITHMETIC_H
#define IDX_LIB_CODEGEN_ARITHMETIC_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::idx {

class Bool {
public:
  Bool(bool constant) : constant(constant) {}
  Bool(ImplicitLocOpBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  /// Returns whether this is known to be `expected`.
  bool is(bool expected) const { return !value && constant == expected; }

  /// Returns the SSA value and its builder; both are null for a constant.
  Value getValue() const { return value; }
  ImplicitLocOpBuilder *getBuilder() const { return builder; }

  Value materialize(ImplicitLocOpBuilder &b) const;

private:
  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
  bool constant = false;
};

Bool operator!(Bool operand);
Bool operator&(Bool lhs, Bool rhs);
Bool operator|(Bool lhs, Bool rhs);

/// An integer that wraps. A constant or an `index` value takes on the type of
/// the other operand, so the host's sizes can be used in 32-bit kernel code.
class Int {
public:
  Int(int64_t constant = 0) : constant(constant) {}
  Int(ImplicitLocOpBuilder &builder, OpFoldResult valueOrConstant);

  /// Returns whether this is known to be `expected`.
  bool is(int64_t expected) const { return !value && constant == expected; }

  std::optional<int64_t> getConstant() const {
    return value ? std::nullopt : std::optional(constant);
  }

  /// Returns the SSA value and its builder; both are null for a constant.
  Value getValue() const { return value; }
  ImplicitLocOpBuilder *getBuilder() const { return builder; }

  /// Returns a value of `type`, truncated or extended with zeros.
  Value materialize(ImplicitLocOpBuilder &b, Type type) const;
  Value asIndex(ImplicitLocOpBuilder &b) const {
    return materialize(b, b.getIndexType());
  }

  /// Returns an `index`, as an attribute if it is constant.
  OpFoldResult asFoldResult(ImplicitLocOpBuilder &b) const {
    return value ? OpFoldResult(asIndex(b)) : b.getIndexAttr(constant);
  }

  /// Like `materialize`, but leaves a constant as it is.
  Int castTo(Type type) const;

private:
  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
  int64_t constant = 0;
};

Int operator+(Int lhs, Int rhs);
Int operator-(Int lhs, Int rhs);
Int operator*(Int lhs, Int rhs);
Int operator&(Int lhs, Int rhs);
Int operator|(Int lhs, Int rhs);
Int operator^(Int lhs, Int rhs);
Int operator<<(Int lhs, Int rhs);
Int lshr(Int lhs, Int rhs);
Int ashr(Int lhs, Int rhs);
Int udiv(Int lhs, Int rhs);
Int urem(Int lhs, Int rhs);
Int umin(Int lhs, Int rhs);
Int umax(Int lhs, Int rhs);
Int smin(Int lhs, Int rhs);
Int smax(Int lhs, Int rhs);
Int select(Bool condition, Int ifTrue, Int ifFalse);

/// Returns the unsigned quotient, rounded up.
Int ceilDiv(Int lhs, Int rhs);
inline Int alignTo(Int value, Int factor) {
  return ceilDiv(value, factor) * factor;
}
Int product(ArrayRef<Int> factors);
SmallVector<Value> asIndices(ImplicitLocOpBuilder &b, ArrayRef<Int> ints);
SmallVector<OpFoldResult> asFoldResults(ImplicitLocOpBuilder &b,
                                        ArrayRef<Int> ints);

Bool operator==(Int lhs, Int rhs);
Bool operator!=(Int lhs, Int rhs);
Bool ult(Int lhs, Int rhs);
inline Bool ule(Int lhs, Int rhs) { return !ult(rhs, lhs); }
Bool slt(Int lhs, Int rhs);
Bool isMultipleOf(Int value, int64_t factor);

/// Chooses between two values of any one type.
Value selectValue(Bool condition, Value ifTrue, Value ifFalse);

// These look through products, and emit nothing.

/// Returns a constant that divides `value`.
int64_t getKnownFactor(Int value);

/// Returns whether `value` is known to equal `lhs * rhs`.
bool isKnownProduct(Int value, Int lhs, Int rhs);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_ARITHMETIC_H
