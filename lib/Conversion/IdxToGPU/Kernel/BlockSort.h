//===- BlockSort.h - Sorts words in shared memory -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_BLOCKSORT_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_BLOCKSORT_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

namespace mlir::idx::kernels {

/// Returns the size of a buffer in which a block can sort up to `most` words.
Int getSortRoom(Int most);

/// Has a block sort the first `count` of `words`, which are distinct and
/// unsigned, and at most `most`. They end up in one half of `words`, and the
/// other is free. Returns where they start, after a barrier.
Int sortInBlock(Kernel &kernel, const Buffer &words, Int count, int64_t most);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_BLOCKSORT_H
