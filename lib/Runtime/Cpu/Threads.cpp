//===- Threads.cpp - Shares tasks among threads ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// PyTorch runs on GCC's OpenMP, and upstream's lowering calls LLVM's. Two of
// them would fight for the cores, so this calls GCC's. It is opened late and by
// name, so that it is the copy that the process has already.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cpu/Threads.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <memory>
#include <thread>

using namespace idxrt;

namespace {
struct OpenMP {
  OpenMP() {
    void *library = dlopen("libgomp.so.1", RTLD_NOW);
    if (!library)
      return;
    runInTeam =
        reinterpret_cast<decltype(runInTeam)>(dlsym(library, "GOMP_parallel"));
    getMaxThreads = reinterpret_cast<decltype(getMaxThreads)>(
        dlsym(library, "omp_get_max_threads"));
  }

  void (*runInTeam)(void (*work)(void *), void *argument, unsigned numThreads,
                    unsigned flags) = nullptr;
  int (*getMaxThreads)() = nullptr;
};

/// The tasks of one kernel.
class Job {
public:
  Job(int64_t count, int numThreads, void (*call)(const void *, int64_t),
      const void *body)
      : count(count), numThreads(numThreads), call(call), body(body) {
    std::fegetenv(&environment);
  }

  /// Runs tasks until all are taken. Neighbours go together, as they share
  /// pages, in ever fewer, so that the threads end together.
  void work() {
    // Rounding and subnormals must not depend on who takes a task.
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&environment);
    for (int64_t first = next; first < count;) {
      int64_t end =
          first + std::max<int64_t>((count - first) / (4 * numThreads), 1);
      if (!next.compare_exchange_weak(first, end))
        continue;
      for (int64_t number = first; number < end; ++number)
        call(body, number);
      numDone += end - first;
      first = next;
    }
    std::fesetenv(&own);
  }

  void wait() const {
    while (numDone != count)
      std::this_thread::yield();
  }

private:
  int64_t count;
  int64_t numThreads;
  void (*call)(const void *, int64_t);
  const void *body;
  std::fenv_t environment;
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> numDone = 0;
};
} // namespace

static const OpenMP &getOpenMP() {
  static const OpenMP openMP;
  return openMP;
}

static const pid_t firstProcess = getpid();

int Threads::getCount() const {
  if (pool)
    return std::max(pool->numThreads, 1);
  // In a forked child, libgomp would wait for threads that only the parent has.
  if (getpid() != firstProcess || !getOpenMP().getMaxThreads)
    return 1;
  return getOpenMP().getMaxThreads();
}

void Threads::share(int64_t count, void (*call)(const void *, int64_t),
                    const void *body) const {
  int numThreads = getCount();
  auto job = std::make_shared<Job>(count, numThreads, call, body);
  if (!pool && numThreads > 1) {
    // A smaller team would make libgomp end threads, and start them again.
    return getOpenMP().runInTeam(
        [](void *self) { static_cast<Job *>(self)->work(); }, job.get(),
        /*numThreads=*/0, /*flags=*/0);
  }
  // The pool may be busy, so a helper can come when all is done.
  auto help = [](void *share) {
    auto *held = static_cast<std::shared_ptr<Job> *>(share);
    (*held)->work();
    delete held;
  };
  for (int64_t helper = 1; helper < std::min<int64_t>(numThreads, count);
       ++helper)
    pool->schedule(pool->userData, help, new std::shared_ptr(job));
  job->work();
  job->wait();
}
