//===- SimDevice.cpp - The cuda-sim target --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A device that is harsher than a GPU: its memory is poisoned, and lies between
// guard pages.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Sim/SimDevice.h"

#include "Runtime/Core/HostDevice.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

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
  Error allocate(size_t size, void *, void *&memory) override {
    Mapping mapping(size);
    void *start = mmap(nullptr, mapping.total, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
      return {IdxStatusOutOfMemory, "mmap failed"};
    char *bytes = static_cast<char *>(start);
    if (mprotect(bytes + mapping.page, mapping.usable,
                 PROT_READ | PROT_WRITE) != 0) {
      munmap(start, mapping.total);
      return {IdxStatusOutOfMemory, "mprotect failed"};
    }
    // All ones is a NaN in every wide float type, and spreads through a sum.
    std::memset(bytes + mapping.page, 0xff, mapping.usable);
    memory = bytes + mapping.offset;
    return {};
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
