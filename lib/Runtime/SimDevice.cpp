//===- SimDevice.cpp - The cuda-sim target --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A device that is harsher than a GPU: memory is poisoned and lies between
// guard pages, threads run in shuffled order, and each access is checked.
//
//===----------------------------------------------------------------------===//

#include "Runtime/HostDevice.h"
#include "Runtime/Simulator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

using namespace idxrt;

static size_t roundUp(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

namespace {
/// The pages of one allocation, which ends as close to the second guard page as
/// its alignment allows.
struct Mapping {
  explicit Mapping(size_t size)
      : page(sysconf(_SC_PAGESIZE)), usable(roundUp(size, page)),
        total(usable + 2 * page), offset(page + usable - roundUp(size, 16)) {}

  size_t page;
  size_t usable;
  size_t total;
  size_t offset;
};

class SimDevice final : public HostDevice {
public:
  void *allocate(size_t size, void *) override {
    Mapping mapping(size);
    void *start = mmap(nullptr, mapping.total, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
      return nullptr;
    char *bytes = static_cast<char *>(start);
    if (mprotect(bytes + mapping.page, mapping.usable,
                 PROT_READ | PROT_WRITE) != 0) {
      munmap(start, mapping.total);
      return nullptr;
    }
    // All ones is a NaN in every wide float type, and spreads through a sum.
    std::memset(bytes + mapping.page, 0xff, mapping.usable);
    return bytes + mapping.offset;
  }

  Error deallocate(void *memory, size_t size, void *) override {
    Mapping mapping(size);
    munmap(static_cast<char *>(memory) - mapping.offset, mapping.total);
    return {};
  }
};
} // namespace

std::unique_ptr<Device> idxrt::createSimDevice() {
  return std::make_unique<SimDevice>();
}

/// What the running kernel did wrong; empty if nothing.
static thread_local std::string fault;

int32_t idxrtCheckAccess(const void *base, int64_t size, int64_t elementSize,
                         int64_t index, int64_t count, int64_t alignment) {
  if (index < 0 || index > size - count) {
    fault = "accessed " + std::to_string(count) + " elements at " +
            std::to_string(index) + " in a buffer of " + std::to_string(size);
    return false;
  }
  uintptr_t address = reinterpret_cast<uintptr_t>(base) + index * elementSize;
  if (uintptr_t excess = address & (alignment - 1)) {
    fault = "made an access that needs " + std::to_string(alignment) +
            "-byte alignment at an address that is off by " +
            std::to_string(excess);
    return false;
  }
  return true;
}

Error idxrt::simulate(SimulatedKernel kernel, const char *name, int64_t blocks,
                      int64_t threads, void **parameters) {
  auto fail = [&](const std::string &what) -> Error {
    return {IdxStatusDeviceError,
            "cuda-sim: the kernel '" + std::string(name) + "' " + what};
  };
  if (blocks < 1 || blocks > INT32_MAX || threads < 1 || threads > 1024)
    return fail("cannot be launched with " + std::to_string(blocks) +
                " blocks of " + std::to_string(threads) + " threads");

  // The seed is fixed, so that a program's runs can be repeated.
  static thread_local std::minstd_rand random;
  auto shuffled = [](int64_t count) {
    std::vector<int32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    return order;
  };
  std::vector<int32_t> threadOrder = shuffled(threads);
  fault.clear();
  for (int32_t block : shuffled(blocks)) {
    for (int32_t thread : threadOrder) {
      kernel(block, thread, blocks, threads, parameters);
      if (!fault.empty())
        return fail(fault + " (block " + std::to_string(block) + ", thread " +
                    std::to_string(thread) + ")");
    }
  }
  return {};
}
