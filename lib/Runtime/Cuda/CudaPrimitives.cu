//===- CudaPrimitives.cu - Library calls that CUB serves ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/CudaPrimitives.h"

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
static constexpr int kFewestValueBytesForBlock = 16 << 10;

/// Sorts the numbers of the pairs, so that wide values take no more room.
template <typename Value>
static __global__ void __launch_bounds__(kBlockThreads)
    sortInOneBlock(SortPairs sort) {
  using BlockSort =
      cub::BlockRadixSort<uint32_t, kBlockThreads, kPairsPerThread, int>;
  __shared__ BlockSort::TempStorage storage;
  uint32_t keys[kPairsPerThread];
  int pairs[kPairsPerThread];
  int thread = threadIdx.x, count = sort.count;
  // The sort is stable, so the padding stays at the end.
  cub::LoadDirectBlocked(thread, static_cast<const uint32_t *>(sort.keys), keys,
                         count, UINT32_MAX);
  cub::LoadDirectBlocked(thread, thrust::counting_iterator<int>(0), pairs,
                         count, 0);
  BlockSort(storage).SortBlockedToStriped(keys, pairs, 0, sort.bits);

  Value values[kPairsPerThread];
  for (int slot = 0; slot < kPairsPerThread; ++slot)
    values[slot] = static_cast<const Value *>(sort.values)[pairs[slot]];
  cub::StoreDirectStriped<kBlockThreads>(
      thread, static_cast<uint32_t *>(sort.sortedKeys), keys, count);
  cub::StoreDirectStriped<kBlockThreads>(
      thread, static_cast<Value *>(sort.sortedValues), values, count);
}

template <typename Key, typename Value>
static cudaError_t sortPairs(const SortPairs &sort, Workspace &workspace,
                             cudaStream_t stream) {
  if (sizeof(Key) == sizeof(uint32_t) &&
      sort.count * sort.valueSize >= kFewestValueBytesForBlock &&
      sort.count <= kBlockThreads * kPairsPerThread) {
    if (workspace.memory)
      sortInOneBlock<Value><<<1, kBlockThreads, 0, stream>>>(sort);
    return cudaGetLastError();
  }
  // A key can hold any position, and so their count.
  return cub::DeviceRadixSort::SortPairs(
      workspace.memory, workspace.size, static_cast<const Key *>(sort.keys),
      static_cast<Key *>(sort.sortedKeys),
      static_cast<const Value *>(sort.values),
      static_cast<Value *>(sort.sortedValues), static_cast<Key>(sort.count),
      /*begin_bit=*/0, static_cast<int>(sort.bits), stream);
}

cudaError_t idxrt::runWithCub(const SortPairs &sort, Workspace &workspace,
                              cudaStream_t stream) {
  return sort.withTypes([&](auto key, auto value) {
    return sortPairs<decltype(key), decltype(value)>(sort, workspace, stream);
  });
}

cudaError_t idxrt::runWithCub(const NonZero &nonZero, Workspace &workspace,
                              cudaStream_t stream) {
  return cub::DeviceSelect::Flagged(
      workspace.memory, workspace.size, thrust::counting_iterator<int64_t>(0),
      nonZero.flags, nonZero.list + 1, nonZero.list, nonZero.count, stream);
}
