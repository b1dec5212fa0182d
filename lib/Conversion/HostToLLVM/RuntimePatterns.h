//===- RuntimePatterns.h - Ops that become runtime calls ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEPATTERNS_H
#define IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEPATTERNS_H

#include "Conversion/HostToLLVM/RuntimeCalls.h"

namespace mlir {
class LLVMTypeConverter;
class RewritePatternSet;

namespace idx {

/// The compiled kernels of a module, by the name of their `gpu.binary`.
using KernelImages = DenseMap<StringAttr, StringAttr>;

/// Lowers the host's `idx_rt` ops, allocations and launches.
void populateRuntimePatterns(const LLVMTypeConverter &converter,
                             RuntimeCalls &runtime, const KernelImages &images,
                             RewritePatternSet &patterns);

} // namespace idx
} // namespace mlir

#endif // IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMEPATTERNS_H
