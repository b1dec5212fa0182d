//===- Kernel.h - What emitters write kernels with ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_H

#include "Plan.h"
#include "Space.h"

namespace mlir::idx::kernels {

/// The first lane of a vector's worth of a space.
struct Point {
  Shape coordinates;
  /// If false, this only pads a batch. It may be read, but not written.
  Bool isActive = true;
};

/// One vector's worth of a kernel's work.
struct Item {
  /// The flat number of its first lane.
  Int first;
  Bool isActive;
};

/// The body of a kernel while it is emitted. It may use any value of the host
/// code; those become the kernel's parameters.
///
/// Data are vectors of `getLanes()` scalars, or plain scalars if that is 1.
class Kernel {
public:
  Kernel(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host,
         const Plan &plan, Variant variant, Int numItems);

  ImplicitLocOpBuilder &getBuilder() const { return b; }
  unsigned getLanes() const { return lanes; }
  Type getIndexType() const { return indexType; }

  /// Emits `compute` into the host code ahead of the launch.
  template <typename Compute>
  auto onHost(Compute compute) {
    OpBuilder::InsertionGuard guard(b);
    b.restoreInsertionPoint(host);
    return compute();
  }

  //===--------------------------------------------------------------------===//
  // Work
  //===--------------------------------------------------------------------===//

  /// Calls `body` with each batch of items that this thread handles. A body
  /// issues the loads of a whole batch before it uses any.
  void forEachBatch(function_ref<void(ArrayRef<Item>)> body);

  /// Like `forEachBatch`, where the items are the points of `space`.
  void forEachBatch(const Space &space,
                    function_ref<void(ArrayRef<Point>)> body);

  /// Returns the quotient and remainder by a value of the host.
  std::pair<Int, Int> divide(Int dividend, Int divisor);

  /// Returns the row-major coordinates of `flat`.
  Shape delinearize(Int flat, ArrayRef<Int> extents);

  //===--------------------------------------------------------------------===//
  // Data
  //===--------------------------------------------------------------------===//

  Type getDataType(Type scalarType) const;
  Value getZero(Type scalarType);
  Value splat(Value scalar);
  Value fromLanes(ArrayRef<Value> scalars);

  /// Returns one scalar of a vector. A scalar is its own only lane.
  Value getLane(Value data, unsigned lane);

  /// Returns `condition ? data : 0`.
  Value zeroUnless(Bool condition, Value data);

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  /// Loads `count` consecutive scalars, aligned to their size or to 16 bytes.
  Value load(const Buffer &buffer, Int offset, unsigned count = 1);
  void store(const Buffer &buffer, Int offset, Value data);
  Int loadInt(const Buffer &buffer, Int offset) {
    return {b, load(buffer, offset)};
  }

  /// Accesses all lanes, the first of which is at `offset`.
  Value load(const Access &access, Int offset);
  void store(const Access &access, Int offset, Value data);
  void atomicAdd(const Access &access, Int offset, Value data);

  enum class ErrorKind { Index, Shape };

  /// Reports an error through the status word, unless one is there already.
  void report(ErrorKind kind, StringRef message, ArrayRef<Int> values);

private:
  /// Division by an invariant as a multiplication.
  struct Reciprocal {
    Int multiplier;
    Int shift;
  };

  Reciprocal getReciprocal(Int divisor);
  void forEachPiece(const Access &access, Int offset, Value data,
                    function_ref<void(Int, Value)> write);

  ImplicitLocOpBuilder &b;
  OpBuilder::InsertPoint host;
  const Plan &plan;
  Type indexType;
  unsigned lanes;
  Int numItems;
  DenseMap<Value, Reciprocal> reciprocals;
};

/// Returns the type in which scalars of `scalarType` are summed.
Type getAccumulatorType(Type scalarType);

/// Converts data between a scalar type and its accumulator type.
Value convertScalars(ImplicitLocOpBuilder &b, Value data, Type scalarType);

Value add(ImplicitLocOpBuilder &b, Value lhs, Value rhs);

/// Returns the number of bits that hold every value below `bound`, which is at
/// least 1.
Int getBitsBelow(ImplicitLocOpBuilder &b, Int bound);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_H
