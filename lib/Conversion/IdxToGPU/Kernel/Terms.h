//===- Terms.h - How one thread combines many terms -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_TERMS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_TERMS_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

namespace mlir::idx::kernels {

/// Gives the data of the terms that have these numbers.
using TermReader = function_ref<SmallVector<Value>(ArrayRef<Int>)>;

/// Combines `total` with the terms `first`, `first + step`, and so on below
/// `end`. They are loaded `batchSize` at a time. Each `groupSize` of them,
/// which divides that, are combined with one another before they join the
/// total.
Value combineTerms(Kernel &kernel, Combiner combiner, Value total, Int first,
                   Int step, Int end, TermReader read,
                   int64_t batchSize = kBatchSize, int64_t groupSize = 1);

/// Returns the total of the terms from `first` up to `end`, which is of `type`.
/// They are combined in blocks, so that a sum of thousands does not stall.
Value combineInBlocks(Kernel &kernel, Combiner combiner, Type type, Int first,
                      Int end, TermReader read);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_TERMS_H
