//===- HotCache.h - Atomics behind a cache of hot elements ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Atomics on one address take turns, so one popular row can hold up the whole
// device. Each block therefore samples its first batch, combines the elements
// that it saw there twice in shared memory, and updates each of them once.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_HOTCACHE_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_HOTCACHE_H

#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

/// What a thread combines with one scalar of a buffer.
struct ScalarUpdate {
  Int offset;
  Value value;
  Bool isValid;
};

/// Returns a plan for a kernel that calls `updateThroughCache` on a buffer of
/// `scalarType`.
Plan planCachedKernel(StringRef strategy, const ScatterDescription &scatter,
                      Type scalarType, const PlannerOptions &options);

/// Combines what `getUpdates` gives for each of the kernel's batches with
/// `dest`, atomically. Hot scalars are first combined in shared memory.
void updateThroughCache(
    Kernel &kernel, Combiner combiner, const Buffer &dest,
    function_ref<SmallVector<ScalarUpdate>(ArrayRef<Item>)> getUpdates);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_HOTCACHE_H
