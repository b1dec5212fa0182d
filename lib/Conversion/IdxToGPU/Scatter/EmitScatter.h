//===- EmitScatter.h - From a scatter's description to kernels ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H

#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Scatter/Strategies.h"

namespace mlir::idx::kernels {

/// Chooses a strategy, at run time if need be, and emits it. With an empty
/// destination it does not look at the indices.
void emitScatter(Lowering &lowering, StringRef subject,
                 const ScatterDescription &scatter);

/// Writes the rows and positions of `indices`, sorted, to `order`.
void emitSort(Lowering &lowering, const RowsDescription &indices,
              const Array &order);

/// One strategy in one width of arithmetic, for a scatter that is not empty.
struct ScatterJob {
  /// Launches the strategy's widest variant.
  void launch(StringRef name, Int amount,
              function_ref<void(Kernel &)> body) const {
    lowering.launchWidest(name, plan, indexBits, amount, body);
  }

  /// Launches a helper kernel without vectors.
  void launchScalar(StringRef name, Int amount,
                    function_ref<void(Kernel &)> body) const {
    lowering.launchScalar(name, indexBits, amount, /*batchSize=*/1, body);
  }

  Lowering &lowering;
  const ScatterDescription &scatter;
  const Plan &plan;
  unsigned indexBits;
  /// As in `Candidate`.
  Bool goesByRows;
};

void emitCached(const ScatterJob &job);
void emitScan(const ScatterJob &job);
void emitBinned(const ScatterJob &job);
void emitStaged(const ScatterJob &job);
void emitSorted(const ScatterJob &job);

/// What a thread adds to one scalar of a buffer.
struct Addend {
  Int offset;
  Value value;
  Bool isValid;
};

/// Adds what `getAddends` gives for each of the kernel's batches to `dest`,
/// atomically. Hot scalars are first summed in shared memory.
void addThroughCache(
    Kernel &kernel, const Buffer &dest,
    function_ref<SmallVector<Addend>(ArrayRef<Item>)> getAddends);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EMITSCATTER_H
