//===- Task.h - The body of a kernel on a CPU -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOCPU_TASK_H
#define IDX_LIB_CONVERSION_IDXTOCPU_TASK_H

#include "Conversion/Kernels/Build/KernelBuilder.h"

namespace mlir::idx::cpu {

/// The scalars that are worth waking a thread for.
inline constexpr int64_t kScalarsInTask = 1 << 16;

/// The columns whose totals stay in the first cache.
inline constexpr int64_t kColumnsInSlice = 1024;

/// Each vector's lanes divide this.
inline constexpr int64_t kMostLanes = 32;

struct Span {
  Int size() const { return end - begin; }

  Int begin;
  Int end;
};

/// Returns part `number` of the numbers below `count`.
inline Span getPart(Int number, Int partSize, Int count) {
  Int begin = umin(number * partSize, count);
  return {begin, umin(begin + partSize, count)};
}

/// The scalars that a kernel walks innermost, and the vectors that they allow.
struct Row {
  /// The row is the last axis that `rules` are for, or several that end in it.
  Row(Int length, const kernels::VectorRules &rules, unsigned scalarBytes);

  /// Returns how many rows ahead to prefetch.
  Int getLookahead() const;

  Int length;
  unsigned scalarBytes;
  unsigned lanes;
  Bool allowsVectors = true;
};

/// One thread runs all of a task. Its lanes are 1, except in `forEachVector`.
class Task : public kernels::KernelBuilder {
public:
  Task(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host)
      : KernelBuilder(Processor::Cpu, builder, host, /*indexBits=*/64,
                      /*lanes=*/1),
        entry(builder.getBlock()) {}

  void forEach(Span range, function_ref<void(Int)> body);

  /// Calls `body` with the first column of each vector, the widest first. Each
  /// bound of `columns` is a multiple of `kMostLanes`, give or take whole rows.
  void forEachVector(const Row &row, Span columns,
                     function_ref<void(Int)> body);

  /// Like `forEachVector`. The few vectors of a short row come all at once, so
  /// that they share its indices and its totals can be registers.
  void forEachBatch(const Row &row, Span columns, int64_t mostInBatch,
                    function_ref<void(ArrayRef<Int>)> body);

  kernels::Buffer allocateOnStack(Type scalarType, int64_t size);

  /// Loads `getLanes()` consecutive scalars.
  Value loadLanes(const kernels::Buffer &buffer, Int offset) {
    return load(buffer, offset, lanes);
  }

  /// Sets `columns` of `totals`, which start at `first`, to `value`.
  void fill(const Row &row, Span columns, const kernels::Buffer &totals,
            Int first, Value value);

  /// Combines `term` with the lanes of `totals` at `offset`.
  void combine(Combiner combiner, const kernels::Buffer &totals, Int offset,
               Value term) {
    store(totals, offset, combiner.combine(b, loadLanes(totals, offset), term));
  }

private:
  Block *entry;
};

} // namespace mlir::idx::cpu

#endif // IDX_LIB_CONVERSION_IDXTOCPU_TASK_H
