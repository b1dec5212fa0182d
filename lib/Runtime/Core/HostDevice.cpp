//===- HostDevice.cpp - The host as a device ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/HostDevice.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

using namespace idxrt;

Error HostDevice::allocate(size_t size, void *, void *&memory) {
  memory = std::malloc(size);
  return memory ? Error() : Error{IdxStatusOutOfMemory, "malloc failed"};
}

Error HostDevice::deallocate(void *memory, size_t, void *) {
  std::free(memory);
  return {};
}

Error HostDevice::clear(void *device, size_t size, void *) {
  std::memset(device, 0, size);
  return {};
}

Error HostDevice::copyToDevice(void *device, const void *host, size_t size,
                               void *) {
  std::memmove(device, host, size);
  return {};
}

Error HostDevice::copyToHost(void *host, const void *device, size_t size,
                             void *) {
  std::memmove(host, device, size);
  return {};
}

Error HostDevice::takeStatus(StatusRecord &record) {
  record = std::exchange(status, {});
  return {};
}

template <typename Key, typename Value>
static void sortRows(const SortRows &sort) {
  const auto *keys = static_cast<const Key *>(sort.keys);
  const auto *values = static_cast<const Value *>(sort.values);
  auto *sortedKeys = static_cast<Key *>(sort.sortedKeys);
  auto *order = static_cast<Value *>(sort.sortedValues);
  // Like a radix sort, ignore the high bits, so that asking for too few shows.
  uint64_t mask = UINT64_MAX >> (64 - sort.bits);
  std::iota(order, order + sort.count, Value{0});
  std::sort(order, order + sort.count, [&](Value lhs, Value rhs) {
    return std::pair(keys[lhs] & mask, lhs) < std::pair(keys[rhs] & mask, rhs);
  });
  auto *runs = static_cast<Key *>(sort.zeros);
  for (int64_t rank = 0; rank < sort.count; ++rank) {
    uint64_t key = sortedKeys[rank] = keys[order[rank]];
    if (values)
      order[rank] = values[order[rank]];
    if (key >= static_cast<uint64_t>(sort.numRuns))
      continue;
    if (rank > 0 && key != sortedKeys[rank - 1])
      runs[2 * key] = rank;
    runs[2 * key + 1] = rank + 1;
  }
}

Error HostDevice::run(const SortRows &sort, Workspace &workspace, void *) {
  if (!workspace.memory)
    return {};
  // A GPU would hang.
  if (std::count(sort.getState(), sort.getState() + kSortStateBytes, 0) !=
      kSortStateBytes)
    return {IdxStatusDeviceError, "the state of a sort must start as zeros"};
  sort.withTypes([&](auto key, auto value) {
    sortRows<decltype(key), decltype(value)>(sort);
  });
  return {};
}

Error HostDevice::run(const NonZero &nonZero, Workspace &workspace, void *) {
  if (!workspace.memory)
    return {};
  int64_t found = 0;
  for (int64_t i = 0; i < nonZero.count; ++i)
    if (nonZero.flags[i])
      nonZero.list[++found] = i;
  nonZero.list[0] = found;
  return {};
}

Error HostDevice::launch(const Launch &launch, void *) {
  return {IdxStatusInvalidArgument, "the kernel '" + std::string(launch.name) +
                                        "' needs a context for 'cuda'"};
}
