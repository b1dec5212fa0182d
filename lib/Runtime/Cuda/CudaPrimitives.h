//===- CudaPrimitives.h - Library calls that CUB serves -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H
#define IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H

#include "Runtime/Core/Device.h"

#include <cuda_runtime_api.h>

namespace idxrt {

cudaError_t runWithCub(const SortPairs &sort, Workspace &workspace,
                       cudaStream_t stream);
cudaError_t runWithCub(const NonZero &nonZero, Workspace &workspace,
                       cudaStream_t stream);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CUDA_CUDAPRIMITIVES_H
