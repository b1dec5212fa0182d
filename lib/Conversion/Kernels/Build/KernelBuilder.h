//===- KernelBuilder.h - Data and memory in a kernel ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_BUILD_KERNELBUILDER_H
#define IDX_LIB_CONVERSION_KERNELS_BUILD_KERNELBUILDER_H

#include "Codegen/Combiner.h"
#include "Conversion/Kernels/Build/Space.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::idx::kernels {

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
class KernelBuilder {
public:
  ImplicitLocOpBuilder &getBuilder() const { return b; }
  unsigned getLanes() const { return lanes; }
  Type getIndexType() const { return indexType; }

  /// A CPU computes on whole vectors, and accesses them at any address.
  bool isForCpu() const { return processor == Processor::Cpu; }

  /// Emits `compute` into the host code ahead of the launch.
  template <typename Compute>
  auto onHost(Compute compute) {
    OpBuilder::InsertionGuard guard(b);
    b.restoreInsertionPoint(host);
    return compute();
  }

  /// Returns the quotient and remainder by a value of the host.
  std::pair<Int, Int> divide(Int dividend, Int divisor);

  /// Returns the dividend of these, which `divide` takes apart at no cost.
  Int compose(Int quotient, Int divisor, Int remainder);

  /// Returns the row-major coordinates of `flat`.
  Shape delinearize(Int flat, ArrayRef<Int> extents);

  //===--------------------------------------------------------------------===//
  // Data
  //===--------------------------------------------------------------------===//

  Type getDataType(Type scalarType) const;
  Value getZero(Type scalarType) { return getZero(scalarType, lanes); }

  /// Returns `count` zeros, whatever the kernel's vectors are.
  Value getZero(Type scalarType, unsigned count);

  Value splat(Value scalar);
  Value fromLanes(ArrayRef<Value> scalars);

  /// Returns one scalar of a vector. A scalar is its own only lane.
  Value getLane(Value data, unsigned lane);

  /// Returns a lane of integers as one of the index type.
  Int getIntLane(Value data, unsigned lane) {
    return Int(b, getLane(data, lane)).castTo(indexType);
  }

  /// Converts between a scalar and the integer that has its bits. `fromBits`
  /// drops any higher ones.
  Int toBits(Value scalar);
  Value fromBits(Int bits, Type scalarType);

  /// Returns `condition ? data : 0`.
  Value zeroUnless(Bool condition, Value data);

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  /// Loads `count` consecutive scalars. On a GPU they are aligned to their size
  /// or to 16 bytes.
  Value load(const Buffer &buffer, Int offset, unsigned count = 1);
  void store(const Buffer &buffer, Int offset, Value data);

  /// Has a CPU fetch the scalar at `offset` into its caches.
  void prefetch(const Buffer &buffer, Int offset);

  /// Accesses an integer as one of the index type.
  Int loadInt(const Buffer &buffer, Int offset) {
    return Int(b, load(buffer, offset)).castTo(indexType);
  }
  /// Loads an element of an array that has one axis.
  Int loadInt(const Array &array, Int index) {
    return loadInt(array.buffer, index * array.strides.front() + array.origin);
  }
  void storeInt(const Buffer &buffer, Int offset, Int value) {
    store(buffer, offset, value.materialize(b, buffer.getScalarType()));
  }

  /// Accesses all lanes, the first of which is at `offset`.
  Value load(const Access &access, Int offset);
  void store(const Access &access, Int offset, Value data);
  void combineAtomically(Combiner combiner, const Access &access, Int offset,
                         Value data);

  /// These update an unsigned integer atomically, and return what it held.
  Int fetchAndAdd(const Buffer &buffer, Int offset, Int value) {
    return fetchAndUpdate(arith::AtomicRMWKind::addi, buffer, offset, value);
  }
  Int fetchAndMax(const Buffer &buffer, Int offset, Int value) {
    return fetchAndUpdate(arith::AtomicRMWKind::maxu, buffer, offset, value);
  }

  enum class ErrorKind { Index, Shape };

  /// Reports an error through the status word, unless one is there already.
  void report(ErrorKind kind, StringRef message, ArrayRef<Int> values);

protected:
  enum class Processor { Cpu, Gpu };

  KernelBuilder(Processor processor, ImplicitLocOpBuilder &builder,
                OpBuilder::InsertPoint host, unsigned indexBits, unsigned lanes)
      : b(builder), indexType(builder.getIntegerType(indexBits)), lanes(lanes),
        processor(processor), host(host) {}

  ImplicitLocOpBuilder &b;
  Type indexType;
  unsigned lanes;

private:
  /// Division by an invariant as a multiplication.
  struct Reciprocal {
    Int multiplier;
    Int shift;
  };

  struct Division {
    Int quotient;
    Int divisor;
    Int remainder;
  };

  llvm::Align getAlignment(const Buffer &buffer, int64_t count) const;
  Reciprocal getReciprocal(Int divisor);
  Int fetchAndUpdate(arith::AtomicRMWKind kind, const Buffer &buffer,
                     Int offset, Int value);
  void forEachPiece(const Access &access, Int offset, Value data,
                    function_ref<void(Int, Value)> write);

  Processor processor;
  OpBuilder::InsertPoint host;
  DenseMap<Value, Reciprocal> reciprocals;
  DenseMap<Value, Division> composed;
};

/// Gives `kernel` its own copy of the host's constants that it uses, and a
/// parameter for each other value. Returns the arguments.
SmallVector<Value> captureHostValues(FunctionOpInterface kernel);

/// Returns the number of bits that hold every value below `bound`, which is at
/// least 1.
Int getBitsBelow(Int bound);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_BUILD_KERNELBUILDER_H
