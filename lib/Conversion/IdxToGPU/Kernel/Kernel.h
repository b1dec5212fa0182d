//===- Kernel.h - What emitters write kernels with ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H

#include "Conversion/IdxToGPU/Kernel/LaunchShape.h"
#include "Conversion/Kernels/Build/KernelBuilder.h"

namespace mlir::idx::kernels {

/// The body of a GPU's kernel, whose threads share its items.
class Kernel : public KernelBuilder {
public:
  Kernel(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host,
         const LaunchShape &shape, Variant variant, Int numItems);

  unsigned getNumThreads() const { return shape.threads; }
  int64_t getItemsPerTile() const { return shape.getItemsPerTile(); }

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

  //===--------------------------------------------------------------------===//
  // Memory
  //===--------------------------------------------------------------------===//

  /// Reserves memory that the threads of a block share; `size` is the host's.
  Buffer allocateShared(Type scalarType, Int size);
  Int getSharedBytes() const { return sharedBytes; }

  /// Has the threads of the block set `count` scalars from `first` on to zeros.
  void clearInBlock(const Buffer &buffer, Int first, Int count);

private:
  SmallVector<Item> getBatch(Int first, Int count, bool isFull, unsigned width);
  const LaunchShape &shape;
  Int numItems;
  Int sharedBytes = 0;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_KERNEL_H
