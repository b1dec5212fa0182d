//===- GpuEmitter.h - The emitters of a GPU, as one -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_LOWER_GPUEMITTER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_LOWER_GPUEMITTER_H

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Scatter/EmitScatter.h"
#include "Conversion/IdxToGPU/Scatter/Order.h"
#include "Conversion/Kernels/Lower/Emitter.h"

namespace mlir::idx::kernels {

class GpuEmitter final : public Emitter {
public:
  explicit GpuEmitter(Lowering &lowering)
      : Emitter(lowering.op, lowering.b), lowering(lowering) {}

  void emitMap(StringRef subject, const MapDescription &map) override {
    kernels::emitMap(lowering, subject, map);
  }

  void emitGather(const Addressing &addressing, const Array &table,
                  const Array &dest) override {
    kernels::emitGather(lowering, addressing, table, dest);
  }

  void emitSum(StringRef subject, const Array &dest, ArrayRef<Int> full,
               ReaderFactory makeSource, ArrayRef<MapResult> maps) override {
    kernels::emitSum(lowering, subject, dest, full, makeSource, maps);
  }

  void emitRowSums(const Array &dest, ArrayRef<Int> full,
                   ReaderFactory makeSource) override {
    kernels::emitRowSums(lowering, dest, full, makeSource);
  }

  void emitScatter(StringRef subject,
                   const ScatterDescription &scatter) override {
    kernels::emitScatter(lowering, subject, scatter);
  }

  void emitSort(const RowsDescription &indices, const Array &order) override {
    kernels::emitSort(lowering, indices, order);
  }

  void forEachRow(
      StringRef name, const RowsDescription &indices,
      function_ref<void(KernelBuilder &, const Target &)> body) override {
    kernels::forEachRow(lowering, name, indices, body);
  }

  void forEachNumber(StringRef name, Int count,
                     function_ref<void(KernelBuilder &, Int)> body) override {
    emitIf(count != 0, [&] {
      lowering.launchScalar(
          name, /*indexBits=*/64, count, /*batchSize=*/1, [&](Kernel &kernel) {
            kernel.forEachItem([&](Int number) { body(kernel, number); });
          });
    });
  }

  void runOnce(StringRef name,
               function_ref<void(KernelBuilder &)> body) override {
    LaunchShape oneThread;
    oneThread.threads = 1;
    lowering.launch(name, oneThread, {/*indexBits=*/64, /*lanes=*/1}, 1, body);
  }

private:
  Lowering &lowering;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_LOWER_GPUEMITTER_H
