//===- Scatter.h - The strategies of a scatter on a CPU -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOCPU_SCATTER_H
#define IDX_LIB_CONVERSION_IDXTOCPU_SCATTER_H

#include "Conversion/IdxToCPU/CpuEmitter.h"

namespace mlir::idx::cpu {

/// One outer index of one batch, whose updates meet no others.
struct Group {
  Int outer;
  Int batch;
};

/// What the strategies share. They work on the `inner` columns of one `Place`
/// at a time, whose totals lie in a buffer from `first` on.
class ScatterJob {
public:
  ScatterJob(CpuEmitter &emitter, const ScatterDescription &scatter);

  Group getGroup(Task &task, Int number) const;

  /// Returns the place of a row that counts from the start of its group.
  Place getRow(Task &task, Group group, Int row) const {
    return {group.outer, task.compose(group.batch, rowsInGroup, row), 0};
  }

  /// Calls `body` with the place and the row of each update with a good index.
  /// `positions` and the rows count from the start of the group.
  void forEachUpdate(Task &task, Group group, Span positions,
                     function_ref<void(Place, Int row)> body) const;

  /// Sets totals to the combiner's identity.
  void clear(Task &task, Span columns, const Buffer &totals, Int first) const;

  /// Combines the updates at `place` with totals, and prefetches those of the
  /// position `ahead`.
  void add(Task &task, Place place, Span columns, const Buffer &totals,
           Int first, std::optional<Int> ahead) const;

  /// Writes the result of `count` updates to the row at `place`. `getTotal`
  /// takes a column.
  void finish(Task &task, Place place, Span columns, Int count,
              function_ref<Value(Int)> getTotal) const;

  CpuEmitter &emitter;
  ImplicitLocOpBuilder &b;
  const ScatterDescription &scatter;
  Combiner combiner;
  Type accumulatorType;
  Row row;
  Int numGroups;
  Int positionsInGroup;
  Int rowsInGroup;
};

/// Rows up to this long cost one miss however they are reached, and a sort
/// would come on top.
inline constexpr int64_t kWidestNarrowRow = 4;

/// Returns whether `emitDirect` can run, and beats the others.
Bool directWritesPay(const ScatterJob &job);

/// Applies the updates of each group to the destination, one after another.
void emitDirect(const ScatterJob &job);

/// Returns whether `emitReplicated` can run, and beats a sort.
Bool replicationPays(const ScatterJob &job);

/// Adds the updates in their own order to copies of the destination.
void emitReplicated(const ScatterJob &job);

/// Has each task own a range of rows, whose updates `order` lists.
void emitSorted(const ScatterJob &job, const kernels::PreparedOrder &order);

} // namespace mlir::idx::cpu

#endif // IDX_LIB_CONVERSION_IDXTOCPU_SCATTER_H
