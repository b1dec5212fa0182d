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

/// What the strategies share. They work on the `inner` columns of one `Place`
/// at a time, whose totals lie in a buffer from `first` on.
class ScatterJob {
public:
  ScatterJob(CpuEmitter &emitter, const ScatterDescription &scatter);

  /// Sets totals to the combiner's identity.
  void clear(Task &task, Span columns, const Buffer &totals, Int first) const;

  /// Combines the updates at `place` with totals, and prefetches those of the
  /// position `ahead`.
  void add(Task &task, kernels::Place place, Span columns, const Buffer &totals,
           Int first, std::optional<Int> ahead) const;

  /// Writes the result of `count` updates to the row at `place`. `getTotal`
  /// takes a column.
  void finish(Task &task, kernels::Place place, Span columns, Int count,
              function_ref<Value(Int)> getTotal) const;

  CpuEmitter &emitter;
  ImplicitLocOpBuilder &b;
  const ScatterDescription &scatter;
  Combiner combiner;
  Type accumulatorType;
  Row row;
};

/// Returns whether `emitReplicated` can run, and beats a sort.
Bool replicationPays(const ScatterJob &job);

/// Adds the updates in their own order to copies of the destination.
void emitReplicated(const ScatterJob &job);

/// Has each task own a range of rows, whose updates `order` lists.
void emitSorted(const ScatterJob &job, const kernels::PreparedOrder &order);

} // namespace mlir::idx::cpu

#endif // IDX_LIB_CONVERSION_IDXTOCPU_SCATTER_H
