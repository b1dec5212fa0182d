//===- Kernel.h - What emitters write kernels with ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H

#include "Codegen/Combiner.h"
#include "Conversion/IdxToGPU/Kernel/LaunchShape.h"
#include "Conversion/IdxToGPU/Kernel/Space.h"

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
class Kernel {
public:
  Kernel(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host,
         const LaunchShape &shape, Variant variant, Int numItems);

  ImplicitLocOpBuilder &getBuilder() const { return b; }
  unsigned getLanes() const { return lanes; }
  unsigned getNumThreads() const { return shape.threads; }
  int64_t getItemsPerTile() const { return shape.getItemsPerTile(); }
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

  using BatchCallback = function_ref<void(ArrayRef<Item>)>;

  /// Calls `body` with each batch of items that this thread handles. A body
  /// issues the loads of a whole batch before it uses any.
  void forEachBatch(BatchCallback body);

  /// Like `forEachBatch`, where the items are the points of `space`.
  void forEachBatch(const Space &space,
                    function_ref<void(ArrayRef<Point>)> body);

  /// Like `forEachBatch`, one active item at a time.
  void forEachItem(function_ref<void(Int first)> body);

  /// Returns the items of a tile that this thread handles.
  SmallVector<Item> getBatch(Int tile);

  /// Returns the first batch that `forEachBatch` gives.
  SmallVector<Item> getFirstBatch();

  SmallVector<Point> getPoints(const Space &space, ArrayRef<Item> batch);

  /// Calls `body` with each *tile*, a block's worth of work, that this block
  /// handles.
  void forEachTile(function_ref<void(Int tile)> body);

  /// Shares `numScalars` among the threads of the block, in batches of vectors,
  /// all of which are active.
  void forEachBatchInBlock(Int numScalars, BatchCallback body) {
    forEachBatchInBlock(numScalars, lanes, body);
  }

  /// Likewise, in batches of items that have `width` scalars.
  void forEachBatchInBlock(Int numScalars, unsigned width, BatchCallback body);

  /// Shares the numbers below `count` among the threads of the block.
  void forEachInBlock(Int count, function_ref<void(Int)> body);

  /// Like `forEachBatchInBlock` for single scalars, where the last batch is
  /// padded. That suits a body that uses every item's data, active or not.
  void forEachPaddedBatchInBlock(Int count, BatchCallback body);

  Int getThreadId();
  Int getBlockId();
  Int getNumBlocks();

  /// Waits for all threads of the block.
  void barrier();

  /// Emits an `idx_rt.fence`.
  void fence();

  /// Returns the quotient and remainder by a value of the host.
  std::pair<Int, Int> divide(Int dividend, Int divisor);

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

  /// Reserves memory that the threads of a block share; `size` is the host's.
  Buffer allocateShared(Type scalarType, Int size);
  Int getSharedBytes() const { return sharedBytes; }

  /// Loads `count` consecutive scalars, aligned to their size or to 16 bytes.
  Value load(const Buffer &buffer, Int offset, unsigned count = 1);
  void store(const Buffer &buffer, Int offset, Value data);

  /// Has the threads of the block set `count` scalars from `first` on to zeros.
  void clearInBlock(const Buffer &buffer, Int first, Int count);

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

private:
  /// Division by an invariant as a multiplication.
  struct Reciprocal {
    Int multiplier;
    Int shift;
  };

  SmallVector<Item> getBatch(Int first, Int count, bool isFull, unsigned width);
  Reciprocal getReciprocal(Int divisor);
  Int fetchAndUpdate(arith::AtomicRMWKind kind, const Buffer &buffer,
                     Int offset, Int value);
  void forEachPiece(const Access &access, Int offset, Value data,
                    function_ref<void(Int, Value)> write);

  ImplicitLocOpBuilder &b;
  OpBuilder::InsertPoint host;
  const LaunchShape &shape;
  Type indexType;
  unsigned lanes;
  Int numItems;
  Int sharedBytes = 0;
  DenseMap<Value, Reciprocal> reciprocals;
};

/// Returns the number of bits that hold every value below `bound`, which is at
/// least 1.
Int getBitsBelow(Int bound);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H
