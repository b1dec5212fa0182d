//===- Trace.h - Where the elements of an array come from -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Front ends wrap, clamp, broadcast and stack indices before they use them, as
// StableHLO's ops on tensors or as scalar code in `linalg` ops. A trace reads
// both alike.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_COMMON_TRACE_H
#define IDX_LIB_CONVERSION_IMPORT_COMMON_TRACE_H

#include "Conversion/Import/Common/Domain.h"

namespace mlir::idx {

/// What a value is at each point of a domain, seen through the ops that only
/// move, repeat or widen elements.
class Trace {
public:
  /// Of signed integers, but for `And` and `Select`.
  enum class Kind {
    Other,
    Add,
    And,
    Clamp,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    Max,
    Min,
    Select,
  };

  /// Traces the elements of a tensor.
  explicit Trace(const Spread &spread)
      : Trace(spread.array, spread.subscripts, nullptr) {}

  /// Traces a scalar in `body`, that of a `linalg` op whose loops are `point`.
  Trace(Value value, Subscripts point, Block *body);

  /// Returns the earliest array or counter that holds it. Only a scalar that a
  /// body computes may have none.
  const std::optional<Spread> &getStored() const { return stored; }

  /// Returns the op that computes it, or null.
  Operation *getOp() const { return value.getDefiningOp(); }
  const Subscripts &getPoint() const { return point; }
  Kind getKind() const;

  /// Traces an operand of an op whose kind is not `Other`.
  Trace operator[](unsigned operand) const;

  /// Returns the element that it always is, or null.
  Attribute getElement() const;
  std::optional<int64_t> getInteger() const;

  /// Returns whether all of its bits are 0.
  bool isZero() const;

  /// Returns whether it is known to be the extent of an axis of `array`.
  bool isExtentOf(Value array, int64_t axis) const;

private:
  /// Each goes back by one op, or returns false.
  bool step();
  bool stepToArgument(BlockArgument argument);
  bool stepIntoBody(OpResult result);
  bool stepToExtracted(Value tensor, ValueRange indices);
  bool stepToReshaped(Value source);
  bool stepToBroadcast(Operation *op);
  bool stepToPiece(ValueRange pieces, int64_t axis);
  bool stepToInserted(Operation *op);
  bool moveTo(Value source, Subscripts subscripts);

  /// Returns the subscript that it equals, or null.
  AffineExpr getCounter() const;

  Value value;
  /// The subscripts of a tensor, or the loops around a scalar.
  Subscripts point;
  Block *body;
  std::optional<Spread> stored;
};

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_IMPORT_COMMON_TRACE_H
