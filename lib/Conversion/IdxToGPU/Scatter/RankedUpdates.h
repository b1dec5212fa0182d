//===- RankedUpdates.h - A scatter's updates by their ranks ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H

#include "Order.h"

namespace mlir::idx::kernels {

/// Reads updates in sorted order. A fused gather would then fetch a sector of
/// memory for each index and weight, so these are first put in that order, by
/// kernels that have the cache to themselves. While this exists, the scatter's
/// reader is pointed at the copies.
class RankedUpdates {
public:
  RankedUpdates(const ScatterJob &job, const Order &order);
  ~RankedUpdates();

  SmallVector<Value> read(Kernel &kernel, Place column,
                          ArrayRef<Int> ranks) const;

private:
  Buffer copyInOrder(const Access &array) const;

  const ScatterJob &job;
  const Order &order;
  /// The scatter's `positionArrays` as they were; empty if they are in use.
  SmallVector<Access, 0> originals;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H
