//===- KernelPipeline.h - The second half of idx-lower-to-nvvm ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_PIPELINES_KERNELPIPELINE_H
#define IDX_LIB_PIPELINES_KERNELPIPELINE_H

#include "idx/Pipelines.h"

namespace mlir::idx {

/// These two make up `--idx-lower-to-gpu`. The second takes the longer, and can
/// be left to each kernel.
void buildRawKernelsPipeline(OpPassManager &pm,
                             const GPUPipelineOptions &options);
void buildCleanupPipeline(OpPassManager &pm);

/// Compiles the kernels that `buildLowerToGPUPipeline` leaves.
void buildKernelPipeline(OpPassManager &pm, const NVVMPipelineOptions &options);

} // namespace mlir::idx

#endif // IDX_LIB_PIPELINES_KERNELPIPELINE_H
