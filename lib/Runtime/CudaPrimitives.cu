//===- CudaPrimitives.cu - Library calls that CUB serves ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaPrimitives.h"

#include <cub/block/block_radix_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

using namespace idxrt;

// Past its own single tile, CUB's device-wide sort takes about eight launches.
// One block can sort as many pairs as its static shared memory holds in less
// time than those take.
static constexpr int kBlockThreads = 1024;
static constexpr int kPairsPerThread = 11;
static constexpr int kFewestPairsForBlock = 4096;

static __global__ void __launch_bounds__(kBlockThreads)
    sortInOneBlock(SortPairs sort) {
  using BlockSort =
      cub::BlockRadixSort<uint32_t, kBlockThreads, kPairsPerThread, uint32_t>;
  __shared__ BlockSort::TempStorage storage;
  uint32_t keys[kPairsPerThread], values[kPairsPerThread];
  int thread = threadIdx.x, count = sort.count;
  // The sort is stable, so the padding stays at the end.
  cub::LoadDirectBlocked(thread, static_cast<const uint32_t *>(sort.keys), keys,
                         count, UINT32_MAX);
  cub::LoadDirectBlocked(thread, static_cast<const uint32_t *>(sort.values),
                         values, count, 0);
  BlockSort(storage).SortBlockedToStriped(keys, values, 0, sort.bits);
  cub::StoreDirectStriped<kBlockThreads>(
      thread, static_cast<uint32_t *>(sort.sortedKeys), keys, count);
  cub::StoreDirectStriped<kBlockThreads>(
      thread, static_cast<uint32_t *>(sort.sortedValues), values, count);
}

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
  if (sort.wordSize == sizeof(uint64_t))
    return sortPairs<uint64_t>(sort, workspace, stream);
  if (sort.count < kFewestPairsForBlock ||
      sort.count > kBlockThreads * kPairsPerThread)
    return sortPairs<uint32_t>(sort, workspace, stream);
  if (workspace.memory)
    sortInOneBlock<<<1, kBlockThreads, 0, stream>>>(sort);
  return cudaGetLastError();
}

cudaError_t idxrt::runWithCub(const NonZero &nonZero, Workspace &workspace,
                              cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(
      workspace.memory, workspace.size, thrust::counting_iterator<int64_t>(0),
      nonZero.flags, nonZero.list + 1, nonZero.list, nonZero.count, stream);
}
