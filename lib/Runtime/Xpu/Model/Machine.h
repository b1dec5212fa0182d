//===- Machine.h - The model's memory and queues --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_MACHINE_H
#define IDX_LIB_RUNTIME_XPU_MODEL_MACHINE_H

#include "xpu/xdnn.h"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace idxrt::xpu::model {

/// Why something failed, or empty if it did not.
using Complaint = std::string;

/// Keeps `complaint` for the calling thread's `takeComplaint`.
void complain(Complaint complaint);

/// All ones is a NaN, a negative index, and neither true nor false.
inline constexpr int kPoison = 0xff;

/// The bytes that a pointer argument stands for.
struct Region {
  Region(const char *name, const void *start, uint64_t size)
      : name(name), start(reinterpret_cast<uintptr_t>(start)), size(size) {}

  std::string quote() const { return std::string("'") + name + "'"; }
  bool overlaps(const Region &other) const {
    return start < other.start + other.size && other.start < start + size;
  }
  bool crosses4GiB() const { return start >> 32 != (start + size - 1) >> 32; }

  const char *name;
  uintptr_t start;
  uint64_t size;
};

/// Who made an allocation, and where.
enum class Pool { Malloc, GuardMain, GuardL3 };

/// Device memory. Its addresses are ones that no host can map, and are never
/// reused, so that a stale pointer cannot pass for a live one.
class Memory {
public:
  static constexpr uint64_t kCapacity = uint64_t{16} << 30;
  static constexpr uint64_t kAlignment = 64;

  /// Returns null if the device is full.
  void *allocate(uint64_t size, Pool pool);
  void release(const void *start);

  bool isFromMalloc(const void *start) const;
  bool isOnDevice(const void *pointer) const;
  size_t countLive() const { return allocations.size(); }

  /// Checks that `region` lies inside one live allocation.
  Complaint check(const Region &region) const;

  /// Returns the host memory behind `region`, which has passed `check`, or null
  /// if the host has none to spare.
  char *getBytes(const Region &region);

private:
  static constexpr uintptr_t kBase = 0x00d0'0000'0000'0000;

  struct Allocation {
    uint64_t size;
    Pool pool;
    /// Null until first used, so that a test can fill the device for nothing.
    std::unique_ptr<char[]> bytes;
  };

  std::map<uintptr_t, Allocation> allocations;
  uintptr_t next = kBase;
  uint64_t mainBytes = 0;
};

/// The queued work of one operator.
struct Task {
  const char *name;
  std::vector<Region> regions;
  std::function<Complaint()> run;
};

class Streams {
public:
  void enqueue(XPUStream stream, Task task);

  /// Makes the next wait for `stream` fail, on behalf of a function that has no
  /// result by which to do so.
  void enqueueFailure(XPUStream stream, Complaint complaint);

  /// Runs the tasks of `stream` up to the first failure, and drops them all.
  Complaint run(XPUStream stream, const Memory &memory);
  void drop(XPUStream stream) { queues.erase(stream); }

  /// Checks that no queued task uses `region`.
  Complaint checkIdle(const Region &region) const;

private:
  std::map<XPUStream, std::vector<Task>> queues;
};

/// What tests have asked for through Control.h.
struct Hooks {
  /// Notes a fallible call, and returns whether it must fail.
  bool shouldFail(const char *name);

  int64_t callsUntilFailure = -1;
  const char *failedCall = "";
  bool isTracing = false;
  std::string trace;
  std::string takenTrace;
};

struct Machine {
  Memory memory;
  Streams streams;
  Hooks hooks;
  std::set<const api::Context *> contexts;
  int64_t numGuards = 0;
};

/// The only way to the one machine, which it holds while it lives.
class LockedMachine {
public:
  LockedMachine();
  Machine *operator->() const { return machine; }

private:
  std::unique_lock<std::mutex> lock;
  Machine *machine;
};

} // namespace idxrt::xpu::model

#endif // IDX_LIB_RUNTIME_XPU_MODEL_MACHINE_H
