//===- Machine.cpp - The model's memory and queues ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Machine.h"

#include <cstring>
#include <new>

using namespace idxrt::xpu::model;

static uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

void *Memory::allocate(uint64_t size, Pool pool) {
  if (pool != Pool::GuardL3) {
    if (size > kCapacity - mainBytes)
      return nullptr;
    mainBytes += size;
  }
  constexpr uint64_t kSegment = uint64_t{1} << 32;
  uintptr_t start = next;
  if (start % kSegment + size > kSegment)
    start = roundUp(start, kSegment);
  // The gap keeps the end of one allocation from being the start of another.
  next = roundUp(start + size, kAlignment) + kAlignment;
  allocations.emplace(start, Allocation{size, pool, nullptr});
  return reinterpret_cast<void *>(start);
}

void Memory::release(const void *start) {
  auto found = allocations.find(reinterpret_cast<uintptr_t>(start));
  if (found->second.pool != Pool::GuardL3)
    mainBytes -= found->second.size;
  allocations.erase(found);
}

bool Memory::isFromMalloc(const void *start) const {
  auto found = allocations.find(reinterpret_cast<uintptr_t>(start));
  return found != allocations.end() && found->second.pool == Pool::Malloc;
}

bool Memory::isOnDevice(const void *pointer) const {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  return address >= kBase && address < next;
}

Complaint Memory::check(const Region &region) const {
  if (region.start == 0)
    return region.quote() + " is null";
  if (region.start < kBase || region.start >= next)
    return region.quote() + " is not in device memory";
  auto after = allocations.upper_bound(region.start);
  if (after != allocations.begin()) {
    const auto &[start, allocation] = *std::prev(after);
    uint64_t offset = region.start - start;
    if (offset < allocation.size) {
      if (region.size > allocation.size - offset)
        return region.quote() + " runs past the end of its allocation";
      return {};
    }
  }
  return region.quote() + " is not in a live allocation";
}

char *Memory::getBytes(const Region &region) {
  auto &[start, allocation] = *std::prev(allocations.upper_bound(region.start));
  if (!allocation.bytes) {
    allocation.bytes.reset(new (std::nothrow) char[allocation.size]);
    if (!allocation.bytes)
      return nullptr;
    std::memset(allocation.bytes.get(), kPoison, allocation.size);
  }
  return allocation.bytes.get() + (region.start - start);
}

void Streams::enqueue(XPUStream stream, Task task) {
  queues[stream].push_back(std::move(task));
}

void Streams::enqueueFailure(XPUStream stream, Complaint complaint) {
  enqueue(stream,
          {"", {}, [complaint = std::move(complaint)] { return complaint; }});
}

Complaint Streams::run(XPUStream stream, const Memory &memory) {
  std::vector<Task> tasks = std::move(queues[stream]);
  drop(stream);
  for (const Task &task : tasks) {
    for (const Region &region : task.regions)
      if (!memory.check(region).empty())
        return region.quote() + " of " + task.name +
               " was freed before the wait";
    if (Complaint complaint = task.run(); !complaint.empty())
      return complaint;
  }
  return {};
}

Complaint Streams::checkIdle(const Region &region) const {
  for (const auto &queue : queues)
    for (const Task &task : queue.second)
      for (const Region &used : task.regions)
        if (used.overlaps(region))
          return region.quote() + " is in use by a queued " + task.name;
  return {};
}

bool Hooks::shouldFail(const char *name) {
  if (isTracing)
    trace.append(trace.empty() ? "" : " ").append(name);
  if (callsUntilFailure < 0)
    return false;
  if (--callsUntilFailure >= 0)
    return false;
  failedCall = name;
  complain("injected failure");
  return true;
}

LockedMachine::LockedMachine() {
  struct Shared {
    std::mutex mutex;
    Machine machine;
  };
  // Never destroyed, as a user's static objects may free memory at exit.
  static auto *shared = new Shared;
  lock = std::unique_lock(shared->mutex);
  machine = &shared->machine;
}
