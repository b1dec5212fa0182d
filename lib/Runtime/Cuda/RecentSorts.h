//===- RecentSorts.h - The orders that a GPU keeps ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Programs often sort the same keys again and again, such as a graph's edges.
// What is kept here is only ever a *guess*, which a sort checks against all of
// its keys. So streams share it without waiting for each other.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_RECENTSORTS_H
#define IDX_LIB_RUNTIME_CUDA_RECENTSORTS_H

#include "Runtime/Cuda/CudaDevice.h"

namespace idxrt {

/// It lies in device memory, and starts as zeros. A *fingerprint* is a hash of
/// a sample of a sort's keys.
struct alignas(128) SortDirectory {
  static constexpr int kNumSlots = 4;
  static constexpr int kNumSeen = 64;

  /// A slot is taken over only after this many sorts have not used it, so that
  /// more orders than there are slots do not push each other out in turn.
  static constexpr uint32_t kLease = 64;

  struct Slot {
    /// 0 if the slot is free.
    uint32_t fingerprint;
    uint32_t lastUse;
    bool hasFailed;
  };

  /// Counts the sorts.
  uint32_t clock;
  /// A hash table of the latest fingerprints.
  uint32_t seen[kNumSeen];
  Slot slots[kNumSlots];
};

struct RecentSorts {
  /// A guess reads keys and values at random, which pays while L2 holds them.
  static int64_t getOrderBytes(const GpuProperties &gpu) {
    return gpu.l2Bytes / 256 * 128;
  }

  /// A small sort takes little longer than checking a guess does.
  static bool suit(const SortRows &sort, const GpuProperties &gpu) {
    int64_t pairBytes = sort.keySize + (sort.values ? sort.valueSize : 0);
    return sort.mayReuse && sort.keySize == sizeof(uint32_t) &&
           sort.count >= 1 << 18 &&
           sort.count * pairBytes <= getOrderBytes(gpu);
  }

  /// Null if the sort is to keep and reuse nothing.
  SortDirectory *directory = nullptr;
  /// For each slot, `getOrderBytes` with the position of each rank.
  uint32_t *orders = nullptr;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CUDA_RECENTSORTS_H
