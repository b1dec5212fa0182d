//===- Buckets.h - Exact sums in shared memory ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The elements of the destination are dealt out to *buckets*, each of which
// fits in shared memory. One kernel groups each tile of the updates by bucket,
// in no order, and writes it back where it was. In the next, a block adds up
// its bucket's *piece* of every tile, as integers.
//
// A bucket with far more than its share of the updates would hold up the rest.
// It is left as *crowded*, for the caller to sum.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETS_H

#include "Conversion/IdxToGPU/Scatter/BucketLayout.h"
#include "Conversion/IdxToGPU/Scatter/ExactSums.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

/// Returns the plan of the kernel that groups the tiles.
Plan planBuckets(StringRef strategy, const ScatterDescription &scatter,
                 const PlannerOptions &options);

/// Sums the buckets that are not crowded. All threads of a block call `prepare`
/// with the number of each one that is.
void sumBuckets(const ScatterJob &job, const BucketLayout &layout,
                const CrowdedBuckets &crowded,
                function_ref<void(Kernel &, Int number)> prepare);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETS_H
