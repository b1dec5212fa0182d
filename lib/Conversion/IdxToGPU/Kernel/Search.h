//===- Search.h - Binary searches in a kernel -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SEARCH_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SEARCH_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

namespace mlir::idx::kernels {

/// Returns the last number below 2^bits of which `holds` is true, given that
/// it is true of 0 and of no number after one of which it is false.
Int findLast(Kernel &kernel, Int bits, function_ref<Bool(Int)> holds);

/// Returns the end of the run that starts at `head`. `isInRun` must also answer
/// for ranks that do not exist.
Int findEnd(Kernel &kernel, Int head, function_ref<Bool(Int rank)> isInRun);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SEARCH_H
