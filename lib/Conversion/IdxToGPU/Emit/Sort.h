//===- Sort.h - Sorts numbers by computed keys ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SORT_H
#define IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SORT_H

#include "Conversion/IdxToGPU/Emit/Launch.h"
#include "Conversion/Kernels/Build/Scratch.h"

namespace mlir::idx::kernels {

/// Gives a word for each of some numbers.
using WordReader = function_ref<SmallVector<Int>(Kernel &, ArrayRef<Int>)>;

/// The buffers of an `idx_rt.sort_rows`.
struct Sort {
  /// Requests all but `zeros`. Without a `payloadType`, the sorted values are
  /// the numbers of the keys.
  void request(Scratch &scratch, Type keyType, Int count,
               Type payloadType = {});

  /// Requests `zeros` for a sort that notes no runs.
  void requestState(Scratch &scratch, Type keyType);

  /// Lists the pairs and clears `zeros`, then sorts. Keys are below `keyLimit`.
  void emit(Lowering &lowering, unsigned indexBits, Int keyLimit, Int numRuns,
            WordReader getKeys, WordReader getPayloads = nullptr) const;

  Buffer keys;
  Buffer sortedKeys;
  Buffer sortedValues;
  Buffer zeros;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SORT_H
