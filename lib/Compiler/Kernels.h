//===- Kernels.h - Kernels that are compiled one at a time ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// With dynamic extents, an op has a kernel for each strategy, vector width and
// index width, and a program runs only a few of them.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_KERNELS_H
#define IDX_LIB_COMPILER_KERNELS_H

#include "idx/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::idx {

struct DeferredKernel {
  std::string name;
  /// A module with this kernel alone, in the `gpu` dialect.
  std::string bytecode;
};

/// Returns whether `module` has kernels, all of which are sure to compile. A
/// fault of any other is to be reported with the program, not by a later call.
bool canDeferKernels(ModuleOp module, const NVVMPipelineOptions &options);

/// Takes the kernels out of `module`, whose launches then name an empty image.
std::vector<DeferredKernel> deferKernels(ModuleOp module,
                                         const NVVMPipelineOptions &options);

/// Returns the PTX of the compiled kernels of `module`.
std::string getPTX(ModuleOp module);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_KERNELS_H
