//===- CpuDevice.cpp - The device of the cpu target -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cpu/CpuDevice.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

using namespace idxrt;

/// The faults of small pages would take longer than the op that fills them.
void CpuDevice::prepare(void *memory, size_t size) {
  constexpr size_t kFewestBytes = 4 << 20;
  if (size < kFewestBytes)
    return;
  size_t skipped = -reinterpret_cast<uintptr_t>(memory) % getpagesize();
  madvise(static_cast<char *>(memory) + skipped, size - skipped, MADV_HUGEPAGE);
}

namespace {
/// Sorts words that each hold a key above its position, from the lowest digit
/// up. Each thread counts and moves a chunk of them.
class RadixSort {
public:
  RadixSort(const SortRows &sort, const Threads &threads)
      : sort(sort), threads(threads), positionBits(countBits(sort.count)) {
    constexpr int64_t kMostDigitBits = 11, kMostBitsInOnePass = 15;
    constexpr int64_t kKeysInChunk = 1 << 15;
    if (sort.count >= 2 * kKeysInChunk)
      numChunks =
          std::min<int64_t>(sort.count / kKeysInChunk, threads.getCount());
    // One pass pays while its counters are few beside the keys, and in a cache.
    bool takesOnePass = sort.bits <= kMostBitsInOnePass &&
                        numChunks << sort.bits <= sort.count / 2;
    int64_t widest = std::clamp<int64_t>(positionBits, 4, kMostDigitBits);
    numPasses = takesOnePass ? 1 : (sort.bits + widest - 1) / widest;
    digitBits = (sort.bits + numPasses - 1) / numPasses;
  }

  bool canRun() const {
    return !sort.values && sort.numRuns == 0 &&
           sort.keySize == sort.valueSize && sort.bits + positionBits <= 64;
  }

  size_t getWorkspaceSize() const {
    int64_t numLists = std::min<int64_t>(numPasses - 1, 2);
    return sizeof(uint64_t) *
           ((numChunks << digitBits) + numLists * sort.count);
  }

  template <typename Key>
  void run(uint64_t *workspace) const {
    const auto *keys = static_cast<const Key *>(sort.keys);
    auto *sortedKeys = static_cast<Key *>(sort.sortedKeys);
    auto *positions = static_cast<Key *>(sort.sortedValues);
    if (std::is_sorted(keys, keys + sort.count)) {
      std::copy_n(keys, sort.count, sortedKeys);
      return std::iota(positions, positions + sort.count, Key{0});
    }

    int64_t bits = positionBits;
    auto pack = [=](int64_t at) { return uint64_t{keys[at]} << bits | at; };
    auto unpack = [=](uint64_t rank, uint64_t word) {
      sortedKeys[rank] = word >> bits;
      positions[rank] = word & ((uint64_t{1} << bits) - 1);
    };
    auto from = [](const uint64_t *list) {
      return [=](int64_t at) { return list[at]; };
    };
    auto into = [](uint64_t *list) {
      return [=](uint64_t rank, uint64_t word) { list[rank] = word; };
    };
    if (numPasses == 1)
      return runPass(0, workspace, pack, unpack);
    uint64_t *list = workspace + (numChunks << digitBits);
    uint64_t *spare = list + sort.count;
    runPass(0, workspace, pack, into(list));
    for (int64_t pass = 1; pass < numPasses - 1; ++pass) {
      runPass(pass, workspace, from(list), into(spare));
      std::swap(list, spare);
    }
    runPass(numPasses - 1, workspace, from(list), unpack);
  }

private:
  static int64_t countBits(uint64_t number) {
    return 64 - __builtin_clzll(number | 1);
  }

  template <typename Read, typename Write>
  void runPass(int64_t pass, uint64_t *starts, Read read, Write write) const {
    int64_t shift = positionBits + pass * digitBits;
    int64_t numDigits = int64_t{1} << digitBits;
    auto forEachWord = [&](auto visit) {
      threads.forEach(numChunks, [&](int64_t chunk) {
        // Locals cannot alias what `visit` writes.
        auto [own, low, mask, end] =
            std::tuple(starts + chunk * numDigits, shift, numDigits - 1,
                       sort.count * (chunk + 1) / numChunks);
        for (int64_t at = sort.count * chunk / numChunks; at < end; ++at) {
          uint64_t word = read(at);
          visit(own[word >> low & mask], word);
        }
      });
    };
    std::fill_n(starts, numChunks * numDigits, 0);
    forEachWord([](uint64_t &count, uint64_t) { ++count; });
    uint64_t total = 0;
    for (int64_t digit = 0; digit < numDigits; ++digit)
      for (int64_t chunk = 0; chunk < numChunks; ++chunk)
        total = total + std::exchange(starts[chunk * numDigits + digit], total);
    forEachWord([=](uint64_t &next, uint64_t word) { write(next++, word); });
  }

  const SortRows &sort;
  const Threads &threads;
  int64_t positionBits;
  int64_t numPasses;
  int64_t digitBits;
  int64_t numChunks = 1;
};
} // namespace

Error CpuDevice::run(const SortRows &sort, Workspace &workspace, void *stream) {
  RadixSort radix(sort, threads);
  if (!radix.canRun())
    return HostDevice::run(sort, workspace, stream);
  auto *words = static_cast<uint64_t *>(workspace.memory);
  if (!words)
    workspace.size = radix.getWorkspaceSize();
  else if (sort.keySize == sizeof(uint32_t))
    radix.run<uint32_t>(words);
  else
    radix.run<uint64_t>(words);
  return {};
}
