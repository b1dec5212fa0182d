//===- CudaPrimitives.cu - Library calls that CUB serves ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/CudaPrimitives.h"

#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

// The assertion below is no aid to debugging, so every build has it.
#undef NDEBUG
#include <cassert>

using namespace idxrt;

cudaError_t idxrt::enqueue(const NonZero &nonZero, Workspace &workspace,
                           cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(
      workspace.memory, workspace.size, thrust::counting_iterator<int64_t>(0),
      nonZero.flags, nonZero.list + 1, nonZero.list, nonZero.count, stream);
}

static __global__ void assertNoError(const StatusRecord *status) {
  assert(status->claims == 0 && "index out of bounds");
}

cudaError_t idxrt::enqueueAssertion(const StatusRecord *status,
                                    cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = 1;
  config.stream = stream;
  return cudaLaunchKernelEx(&config, assertNoError, status);
}
