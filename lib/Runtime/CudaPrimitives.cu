//===- CudaPrimitives.cu - Library calls that CUB serves ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaPrimitives.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

using namespace idxrt;

template <typename Word>
static cudaError_t sortPairs(const SortPairs &sort, Workspace &workspace,
                             cudaStream_t stream) {
  // Positions are words too, so their count fits in one.
  return cub::DeviceRadixSort::SortPairs(
      workspace.memory, workspace.size, static_cast<const Word *>(sort.keys),
      static_cast<Word *>(sort.sortedKeys),
      static_cast<const Word *>(sort.values),
      static_cast<Word *>(sort.sortedValues), static_cast<Word>(sort.count),
      /*begin_bit=*/0, static_cast<int>(sort.bits), stream);
}

cudaError_t idxrt::runWithCub(const SortPairs &sort, Workspace &workspace,
                              cudaStream_t stream) {
  if (sort.wordSize == sizeof(uint32_t))
    return sortPairs<uint32_t>(sort, workspace, stream);
  return sortPairs<uint64_t>(sort, workspace, stream);
}

cudaError_t idxrt::runWithCub(const NonZero &nonZero, Workspace &workspace,
                              cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(
      workspace.memory, workspace.size, thrust::counting_iterator<int64_t>(0),
      nonZero.flags, nonZero.list + 1, nonZero.list, nonZero.count, stream);
}
