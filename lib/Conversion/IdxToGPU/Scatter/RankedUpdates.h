//===- RankedUpdates.h - A scatter's updates by their ranks ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H

#include "Conversion/IdxToGPU/Scatter/Order.h"
#include "Conversion/IdxToGPU/Scatter/Record.h"

namespace mlir::idx::kernels {

/// Sorts, and reads updates in sorted order. Fetching a lone scalar by its
/// position would cost a sector of memory, be it an update or the index or
/// weight of a fused gather. So the sort takes these along. If it cannot, a
/// gather's are put in order by kernels that have the cache to themselves.
/// While this exists, the scatter's reader is pointed at what is in order.
class RankedUpdates {
public:
  /// `numCounters` is for `Order::count`.
  RankedUpdates(const ScatterJob &job, Int numCounters);
  ~RankedUpdates();

  /// Like `Order::countScratchBytes`, with what is put in order.
  static Int countScratchBytes(const ScatterDescription &scatter,
                               const Plan &plan, Bool goesByRows,
                               Int numCounters, const DeviceInfo &device);

  const Order &getOrder() const { return order; }

  SmallVector<Value> read(Kernel &kernel, Place column,
                          ArrayRef<Int> ranks) const;

private:
  Buffer tabulate(StringRef name, Type type, Int count,
                  function_ref<Value(Kernel &, Int number)> compute,
                  function_ref<Int(Kernel &, Int number)> getOffset = nullptr);
  void rankArray(Access &array);
  Buffer rankRecords();

  const ScatterJob &job;
  const ScatterDescription &scatter;
  /// Those of the scatter's `gathers` that are read in order.
  GatherOperands ranked;
  /// Each of their accesses, and what it was before.
  SmallVector<std::pair<Access *, Access>, 0> originals;
  std::optional<Record> record;
  Order order;
  SmallVector<Buffer> copies;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RANKEDUPDATES_H
