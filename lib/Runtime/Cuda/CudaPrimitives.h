//===- CudaPrimitives.h - Library calls that CUB serves -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H
#define IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H

#include "Runtime/Cuda/RecentSorts.h"

#include <cuda_runtime_api.h>

namespace idxrt {

cudaError_t enqueue(const SortRows &sort, RecentSorts recent,
                    Workspace &workspace, const GpuProperties &gpu,
                    cudaStream_t stream);
cudaError_t enqueue(const NonZero &nonZero, Workspace &workspace,
                    cudaStream_t stream);

/// Has the GPU assert that no kernel has claimed `status`.
cudaError_t enqueueAssertion(const StatusRecord *status, cudaStream_t stream);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H
