//===- CpuEmitter.h - Turns descriptions into tasks -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOCPU_CPUEMITTER_H
#define IDX_LIB_CONVERSION_IDXTOCPU_CPUEMITTER_H

#include "Conversion/IdxToCPU/Task.h"
#include "Conversion/Kernels/Lower/Emitter.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::idx::cpu {

using kernels::Access;
using kernels::Addressing;
using kernels::Array;
using kernels::Buffer;
using kernels::KernelBuilder;
using kernels::Place;
using kernels::ReaderFactory;
using kernels::RowsDescription;
using kernels::ScatterDescription;

/// Takes the functions of a module's tasks.
struct TaskFunctions {
  SymbolTable symbols;
  unsigned count = 0;
};

/// How work is cut into tasks follows from the shapes alone, so no result
/// depends on the number of threads.
class CpuEmitter final : public kernels::Emitter {
public:
  CpuEmitter(Operation *op, ImplicitLocOpBuilder &b, TaskFunctions &functions)
      : Emitter(op, b), functions(functions) {}

  using Emitter::emitMap;
  void emitMap(StringRef subject, const kernels::MapDescription &map) override;
  void emitGather(const Addressing &addressing, const Array &table,
                  const Array &dest) override;
  void emitSum(StringRef subject, const Array &dest, ArrayRef<Int> full,
               ReaderFactory makeSource,
               ArrayRef<kernels::MapResult> maps) override;
  void emitRowSums(const Array &dest, ArrayRef<Int> full,
                   ReaderFactory makeSource) override {
    emitSum("dest", dest, full, makeSource, /*maps=*/{});
  }
  void emitScatter(StringRef subject,
                   const ScatterDescription &scatter) override;
  void emitSort(const RowsDescription &indices, const Array &order) override;
  void forEachRow(StringRef name, const RowsDescription &indices,
                  function_ref<void(KernelBuilder &, const kernels::Target &)>
                      body) override;
  void forEachNumber(StringRef name, Int count,
                     function_ref<void(KernelBuilder &, Int)> body) override;
  int64_t getSearchBatchSize() const override { return 32; }
  void runOnce(StringRef name,
               function_ref<void(KernelBuilder &)> body) override;

  /// Runs `body` with each number below `count`, on any thread.
  void runTasks(StringRef name, Int count,
                function_ref<void(Task &, Int)> body);

  /// Cuts `[numRows, length]` into tasks of at most `sliceLength` columns. Each
  /// of its scalars takes the work of `cost`.
  void forEachTile(StringRef name, Int numRows, Int length, Int sliceLength,
                   Int cost,
                   function_ref<void(Task &, Span rows, Span columns)> body);

  /// Calls `body` with each batch of the vectors of a space, and
  /// prefetches what `readers` will gather. A batch may hold a point twice, so
  /// `body` must read all before it writes any.
  void forEachBatch(StringRef name, const kernels::Description &description,
                    ArrayRef<const kernels::Reader *> readers,
                    function_ref<void(Task &, ArrayRef<kernels::Point>)> body);

  /// Calls `use` with the result of `idx.sort_indices`, in words of `type`.
  /// There must be indices.
  void withOrder(const RowsDescription &indices, Type type,
                 function_ref<void(const Array &)> use);

private:
  TaskFunctions &functions;
};

/// `extents` as rows of their last axis. With no axes, that is one scalar.
struct Matrix {
  explicit Matrix(ArrayRef<Int> extents)
      : extents(extents), numRows(product(getRowExtents())),
        length(extents.empty() ? 1 : extents.back()) {}

  /// Returns the point at the start of `row`.
  kernels::Point getStart(Task &task, Int row) const;

  /// Returns `point`, moved along its row.
  static kernels::Point move(kernels::Point point, Int columns);

  ArrayRef<Int> getRowExtents() const {
    return extents.drop_back(extents.empty() ? 0 : 1);
  }

  ArrayRef<Int> extents;
  Int numRows;
  Int length;
};

} // namespace mlir::idx::cpu

#endif // IDX_LIB_CONVERSION_IDXTOCPU_CPUEMITTER_H
