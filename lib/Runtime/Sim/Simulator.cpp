//===- Simulator.cpp - Running kernels on the host ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Blocks run one after another, in shuffled order, and so do the threads of a
// block. In a kernel with barriers each thread is a fiber, which runs until it
// reaches the next one. So a missing barrier gives wrong values.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Sim/Simulator.h"

#include "Runtime/Sim/Fiber.h"

#include <algorithm>
#include <bitset>
#include <memory>
#include <numeric>
#include <random>
#include <unordered_map>
#include <vector>

using namespace idxrt;

static std::vector<int32_t> getShuffled(int64_t count) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs should be repeatable.
  static thread_local std::minstd_rand random;
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

namespace {
class Simulator {
public:
  explicit Simulator(const Simulation &launch) : launch(launch) {
    for (int64_t count = launch.isCooperative ? launch.threads : 0; count > 0;
         --count)
      fibers.emplace_back(runEachBlock);
  }

  /// Runs the launch up to its first fault.
  void run() {
    std::vector<int32_t> threads = getShuffled(launch.threads);
    for (int32_t next : getShuffled(launch.blocks)) {
      block = next;
      shared.assign(launch.sharedBytes, '\xff');
      if (launch.isCooperative)
        runFibers();
      else
        runThreads(threads);
      if (!fault.empty())
        return;
    }
  }

  void waitAtBarrier() { fibers[thread].yield(); }

  /// Returns whether no thread has claimed `number` yet.
  bool claim(uint64_t number) {
    auto bit = claims[number / kClaimsPerPage][number % kClaimsPerPage];
    bool isNew = !bit;
    bit = true;
    return isNew;
  }

  void setFault(const std::string &what) {
    if (fault.empty())
      fault = what + " (block " + std::to_string(block) + ", thread " +
              std::to_string(thread) + ")";
  }

  /// What the kernel did wrong; empty if nothing.
  const std::string &getFault() const { return fault; }
  std::vector<char> &getSharedMemory() { return shared; }

  /// The one that the calling thread is running.
  static thread_local Simulator *current;

private:
  static constexpr size_t kClaimsPerPage = 512;

  void callKernel() const {
    launch.kernel(block, thread, launch.blocks, launch.threads,
                  launch.parameters);
  }

  void runThreads(const std::vector<int32_t> &threads) {
    for (int32_t next : threads) {
      thread = next;
      callKernel();
    }
  }

  /// One fiber is the same thread of every block.
  [[noreturn]] static void runEachBlock() {
    while (true) {
      current->callKernel();
      ++current->numDone;
      current->waitAtBarrier();
    }
  }

  void runFibers() {
    for (numDone = 0; numDone == 0 && fault.empty();) {
      for (int32_t next : getShuffled(launch.threads)) {
        thread = next;
        fibers[thread].resume();
      }
    }
    if (numDone != launch.threads)
      setFault("has a barrier that only some threads reach");
  }

  const Simulation &launch;
  std::vector<char> shared;
  std::unordered_map<uint64_t, std::bitset<kClaimsPerPage>> claims;
  std::vector<Fiber> fibers;
  int64_t numDone = 0;
  int32_t block = 0;
  int32_t thread = 0;
  std::string fault;
};

thread_local Simulator *Simulator::current = nullptr;
} // namespace

Error idxrt::simulate(const Simulation &launch) {
  auto fail = [&](const std::string &what) -> Error {
    return {IdxStatusDeviceError,
            "cuda-sim: the kernel '" + std::string(launch.name) + "' " + what};
  };
  if (launch.blocks < 1 || launch.blocks > INT32_MAX || launch.threads < 1 ||
      launch.threads > 1024 || launch.sharedBytes > kMaxSharedBytes)
    return fail("cannot be launched with " + std::to_string(launch.blocks) +
                " blocks of " + std::to_string(launch.threads) +
                " threads and " + std::to_string(launch.sharedBytes) +
                " shared bytes");

  Simulator simulator(launch);
  Simulator::current = &simulator;
  simulator.run();
  Simulator::current = nullptr;
  return simulator.getFault().empty() ? Error() : fail(simulator.getFault());
}

void idxrtBarrier() { Simulator::current->waitAtBarrier(); }

int32_t idxrtClaim(int64_t number) { return Simulator::current->claim(number); }

void *idxrtGetSharedMemory(int64_t *size) {
  std::vector<char> &shared = Simulator::current->getSharedMemory();
  *size = shared.size();
  return shared.data();
}

int32_t idxrtCheckAccess(const void *base, int64_t size, int64_t elementSize,
                         int64_t index, int64_t count, int64_t alignment) {
  if (index < 0 || index > size - count) {
    Simulator::current->setFault("accessed " + std::to_string(count) +
                                 " elements at " + std::to_string(index) +
                                 " in a buffer of " + std::to_string(size));
    return false;
  }
  uintptr_t address = reinterpret_cast<uintptr_t>(base) + index * elementSize;
  if (uintptr_t excess = address & (alignment - 1)) {
    Simulator::current->setFault(
        "made an access that needs " + std::to_string(alignment) +
        "-byte alignment at an address that is off by " +
        std::to_string(excess));
    return false;
  }
  return true;
}
