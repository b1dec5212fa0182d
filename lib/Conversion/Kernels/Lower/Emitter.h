//===- Emitter.h - What a target makes of descriptions --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_LOWER_EMITTER_H
#define IDX_LIB_CONVERSION_KERNELS_LOWER_EMITTER_H

#include "Conversion/Kernels/Describe/ScatterDescription.h"

namespace mlir::idx::kernels {

/// Emits the kernels of one op for some target, and the host code around them.
/// A `subject` names the result in a printed plan, and a `name` the kernel.
class Emitter {
public:
  Emitter(Operation *op, ImplicitLocOpBuilder &b) : op(op), b(b) {}
  virtual ~Emitter() = default;

  virtual void emitMap(StringRef subject, const MapDescription &map) = 0;

  /// Writes `source` to `dest`, which has the shape of its space.
  void emitMap(StringRef subject, const Array &dest, ReaderFactory makeSource) {
    emitMap(subject, MapDescription({{dest, makeSource}}));
  }

  /// Writes `table[indices]` to `dest`.
  virtual void emitGather(const Addressing &addressing, const Array &table,
                          const Array &dest) = 0;

  /// Sums `source` from the shape `full` down to `dest`, which has the same
  /// rank. The same pass writes `maps`, which have the shape `full`.
  virtual void emitSum(StringRef subject, const Array &dest, ArrayRef<Int> full,
                       ReaderFactory makeSource, ArrayRef<MapResult> maps) = 0;

  /// Like `emitSum`, in any order that suits short rows.
  virtual void emitRowSums(const Array &dest, ArrayRef<Int> full,
                           ReaderFactory makeSource) = 0;

  virtual void emitScatter(StringRef subject,
                           const ScatterDescription &scatter) = 0;

  /// Writes the result of `idx.sort_indices` to `order`.
  virtual void emitSort(const RowsDescription &indices, const Array &order) = 0;

  /// Reports bad indices, and runs `body` for the row of each index at least
  /// once.
  virtual void
  forEachRow(StringRef name, const RowsDescription &indices,
             function_ref<void(KernelBuilder &, const Target &)> body) = 0;

  /// Runs `body` for each number below `count`, in any order.
  virtual void forEachNumber(StringRef name, Int count,
                             function_ref<void(KernelBuilder &, Int)> body) = 0;

  /// Returns how many neighbouring positions one thread should search for.
  virtual int64_t getSearchBatchSize() const { return 1; }

  virtual void runOnce(StringRef name,
                       function_ref<void(KernelBuilder &)> body) = 0;

  /// Reports bad indices, and does nothing else.
  void emitIndexCheck(const Addressing &addressing);

  /// Kernels check the indices that they use. With no elements, none would.
  void checkIndicesIfEmpty(const Addressing &addressing);

  Operation *op;
  ImplicitLocOpBuilder &b;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_LOWER_EMITTER_H
