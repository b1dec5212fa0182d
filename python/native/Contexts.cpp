//===- Contexts.cpp - The contexts in which calls run ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contexts.h"

#include "Xla/Handlers.h"

#include <algorithm>
#include <chrono>
#include <list>
#include <map>
#include <set>
#include <vector>

using namespace idxpy;

//===----------------------------------------------------------------------===//
// A framework's memory
//===----------------------------------------------------------------------===//

static Array makeBlock(const Context &context, size_t size) {
  if (!context.resultForms || !context.resultForms->count(size))
    return context.lender->allocateBytes(size, context.device);
  return context.lender->allocate(context.resultForms->at(size),
                                  context.device);
}

static void *borrowBlock(void *userData, size_t size, void *) {
  auto &context = *static_cast<Context *>(userData);
  nb::gil_scoped_acquire acquire;
  try {
    Array block = makeBlock(context, size);
    void *address = block.buffer.data;
    context.blocks[address] = std::move(block);
    return address;
  } catch (...) {
    // Nothing may unwind through generated code.
    context.failure = std::current_exception();
    return nullptr;
  }
}

static void returnBlock(void *userData, void *address, void *) {
  auto &context = *static_cast<Context *>(userData);
  // A framework that does not know the stream could reuse the block too soon.
  if (context.device != kOnHost && !context.lender->hasStreams())
    return;
  nb::gil_scoped_acquire acquire;
  context.blocks.erase(address);
}

//===----------------------------------------------------------------------===//
// Pools of contexts
//===----------------------------------------------------------------------===//

using Clock = std::chrono::steady_clock;

/// The contexts of one stream. It has several if threads call at one time.
struct idxpy::Pool {
  Pool(std::string target, int device, Framework *lender = nullptr)
      : target(std::move(target)), device(device), lender(lender) {}

  Context &take(void *stream) {
    auto found = std::find_if(contexts.begin(), contexts.end(), isFree);
    Context &context = found != contexts.end() ? *found : create();
    check(idxContextSetStream(context.handle, stream));
    context.holder = std::this_thread::get_id();
    return context;
  }

  /// Marks the end of the work that is now on `stream`, for `wait`.
  void mark(void *stream) {
    Context &context = take(stream);
    IdxStatus status = idxContextSetMark(context.handle);
    context.holder = {};
    check(status);
  }

  bool hasError() const {
    return std::any_of(contexts.begin(), contexts.end(), [](auto &context) {
      return idxContextHasError(context.handle);
    });
  }

  /// Returns whether it has no error, and no work that could find one.
  bool isIdle() const {
    auto isDone = [](const Context &context) {
      bool isReached = false;
      return isFree(context) &&
             !idxContextQueryMark(context.handle, &isReached) && isReached;
    };
    return std::all_of(contexts.begin(), contexts.end(), isDone) && !hasError();
  }

  /// Waits for the marks, or until `deadline`.
  Outcome wait(Clock::time_point deadline = Clock::time_point::max()) {
    return forEachContext([&](IdxContext context) {
      for (bool isReached = false;; std::this_thread::yield()) {
        IdxStatus status = idxContextQueryMark(context, &isReached);
        if (status || isReached || Clock::now() > deadline)
          return status;
      }
    });
  }

  /// Clears the errors of the contexts, and returns the first.
  Outcome takeErrors() { return forEachContext(idxContextTakeError); }

  std::string target;
  int device;
  Framework *lender;
  /// For a stream that may be destroyed before anyone waits for it, so that
  /// each lease leaves a mark: its handle, and what `watchStream` gave.
  void *ownStream = nullptr;
  nb::object watcher;
  std::list<Context> contexts;

private:
  static bool isFree(const Context &context) {
    return context.holder == std::thread::id();
  }

  /// Calls `action`, without the GIL, on each context as it becomes free.
  template <typename Action>
  Outcome forEachContext(Action action) {
    Outcome first;
    for (Context &context : contexts) {
      if (context.holder == std::this_thread::get_id())
        continue;
      while (!isFree(context))
        withoutGIL(std::this_thread::yield);
      context.holder = std::this_thread::get_id();
      first.add(withoutGIL([&] { return action(context.handle); }));
      context.holder = {};
    }
    return first;
  }

  Context &create() {
    IdxContext handle = nullptr;
    int ordinal = device == kOnHost ? 0 : device;
    check(withoutGIL(
        [&] { return idxContextCreate(target.c_str(), ordinal, &handle); }));
    Context &context =
        contexts.emplace_back(Context{handle, {}, lender, device, {}, {}, {}});
    IdxAllocator allocator{borrowBlock, returnBlock, &context};
    check(idxContextSetAllocator(handle, lender ? &allocator : nullptr));
    return context;
  }
};

using PoolPtr = std::shared_ptr<Pool>;

//===----------------------------------------------------------------------===//
// Streams
//===----------------------------------------------------------------------===//

namespace {
/// The pools of one framework on one GPU.
struct Streams {
  Streams(Framework &framework, int device)
      : framework(framework), device(device), graphs(makePool()),
        defaultStream(makePool()) {}

  /// Returns the pool for calls on `stream`.
  PoolPtr find(void *stream) {
    IdxStreamInfo info{};
    check(idxCudaDescribeStream(device, stream, &info));
    if (info.isCapturing)
      return graphs;
    if (info.id == 0)
      return defaultStream;
    if (auto found = others.find(info.id); found != others.end())
      return found->second;
    // Python code may let another thread get here first.
    nb::object watcher = framework.watchStream(device);
    recycle();
    PoolPtr &pool = others[info.id];
    if (pool)
      return pool;
    pool = makePool();
    pool->ownStream = stream;
    pool->watcher = std::move(watcher);
    if (!spare.empty())
      pool->contexts.splice(pool->contexts.end(), spare, spare.begin());
    return pool;
  }

  Framework &framework;
  int device;
  PoolPtr graphs;
  PoolPtr defaultStream;
  /// By the stream's id.
  std::map<uint64_t, PoolPtr> others;

private:
  PoolPtr makePool() const {
    return std::make_shared<Pool>("cuda", device, &framework);
  }

  /// Nothing says when a stream is destroyed, so idle pools make way.
  void recycle() {
    constexpr size_t kMostPools = 64;
    if (others.size() < kMostPools)
      return;
    for (auto entry = others.begin(); entry != others.end();) {
      bool isUnused = entry->second.use_count() == 1 && entry->second->isIdle();
      if (isUnused)
        spare.splice(spare.end(), entry->second->contexts);
      entry = isUnused ? others.erase(entry) : std::next(entry);
    }
  }

  std::list<Context> spare;
};
} // namespace

static auto &waitingPools =
    *new std::map<std::tuple<std::string, int, Framework *>, PoolPtr>;
static auto &allStreams = *new std::map<std::pair<Framework *, int>, Streams>;

/// Those of the streams on which this thread has called.
static thread_local std::set<std::weak_ptr<Pool>, std::owner_less<>> usedPools;

static void noteUse(const PoolPtr &pool) {
  if (usedPools.count(pool))
    return;
  for (auto entry = usedPools.begin(); entry != usedPools.end();)
    entry = entry->expired() ? usedPools.erase(entry) : std::next(entry);
  usedPools.insert(pool);
}

//===----------------------------------------------------------------------===//
// Leases
//===----------------------------------------------------------------------===//

Lease::Lease(const std::string &target, int device, Framework *lender) {
  PoolPtr &entry = waitingPools[{target, device, lender}];
  if (!entry)
    entry = std::make_shared<Pool>(target, device, lender);
  pool = entry;
  context = &pool->take(nullptr);
}

/// Raises the error that `source` has. It first waits for `stream`, so that a
/// kernel which is still running there does not report the error again.
static void raiseEarlierError(Pool &source, Pool &own, void *stream,
                              const char *origin) {
  if (!source.hasError())
    return;
  own.mark(stream);
  own.wait().check();
  Outcome outcome = source.takeErrors();
  outcome.message += origin;
  outcome.isOfEarlierCall = true;
  outcome.check();
}

Lease::Lease(Framework &framework, int device) {
  Streams &streams =
      allStreams.try_emplace({&framework, device}, framework, device)
          .first->second;
  void *stream = framework.getStream(device);
  pool = streams.find(stream);
  if (framework.hasStreams()) {
    noteUse(pool);
    raiseEarlierError(*streams.graphs, *pool, stream,
                      " (found by an earlier replay of a CUDA graph)");
    raiseEarlierError(*pool, *pool, stream,
                      " (found by an earlier call on this stream)");
  }
  context = &pool->take(stream);
}

Lease::~Lease() {
  // Enough that small calls need not ask the driver for memory again.
  constexpr size_t kKeptBytes = 128 << 20;
  // If one of these fails, so does whatever next uses the device.
  if (pool->ownStream)
    (void)idxContextSetMark(context->handle);
  if (!pool->lender && pool->target == "cuda")
    (void)withoutGIL(
        [&] { return idxContextTrim(context->handle, kKeptBytes); });
  context->resultForms = nullptr;
  context->blocks.clear();
  context->failure = nullptr;
  context->holder = {};
}

//===----------------------------------------------------------------------===//
// Waiting
//===----------------------------------------------------------------------===//

/// Waits for the current streams, and those whose pools are `wanted`.
static void drainStreams(bool (*isWanted)(const PoolPtr &),
                         Clock::time_point deadline) {
  Outcome first;
  for (auto &[key, streams] : allStreams) {
    if (!streams.framework.hasStreams())
      continue;
    void *stream = streams.framework.getStream(streams.device);
    std::vector<PoolPtr> due{streams.find(stream)};
    due.front()->mark(stream);
    if (isWanted(streams.defaultStream)) {
      streams.defaultStream->mark(nullptr);
      due.push_back(streams.defaultStream);
    }
    for (auto &[id, pool] : streams.others)
      if (isWanted(pool))
        due.push_back(pool);
    // A stream that is still there may have replayed a graph since its mark.
    for (const PoolPtr &pool : due)
      if (nb::object owner = pool->ownStream ? pool->watcher() : nb::none();
          !owner.is_none())
        pool->mark(pool->ownStream);
    due.push_back(streams.graphs);
    for (const PoolPtr &pool : due)
      first.add(pool->wait(deadline));
    for (const PoolPtr &pool : due)
      first.add(pool->takeErrors());
  }
  bool waits = deadline == Clock::time_point::max();
  first.add(withoutGIL([&] { return xla::takeErrors(waits); }));
  first.check();
}

void idxpy::synchronize() {
  drainStreams([](const PoolPtr &pool) { return usedPools.count(pool) != 0; },
               Clock::time_point::max());
}

void idxpy::synchronizeAtExit() {
  drainStreams([](const PoolPtr &) { return true; },
               Clock::now() + std::chrono::seconds(2));
}

void idxpy::forgetStreams() {
  allStreams.clear();
  xla::forgetStreams();
}
