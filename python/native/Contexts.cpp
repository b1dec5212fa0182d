//===- Contexts.cpp - The contexts in which calls run ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contexts.h"

#include <list>
#include <map>
#include <set>

using namespace idxpy;

//===----------------------------------------------------------------------===//
// A framework's memory
//===----------------------------------------------------------------------===//

static void *borrowBlock(void *userData, size_t size, void *) {
  auto &context = *static_cast<Context *>(userData);
  nb::gil_scoped_acquire acquire;
  try {
    Array block = context.lender->allocateBytes(size, context.device);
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
  if (!context.lender->hasStreams())
    return;
  nb::gil_scoped_acquire acquire;
  context.blocks.erase(address);
}

//===----------------------------------------------------------------------===//
// Pools of contexts
//===----------------------------------------------------------------------===//

namespace {
/// The contexts of one stream. It has several if threads call at one time.
struct Pool {
  Context &take() {
    for (Context &context : contexts) {
      if (context.holder == std::thread::id()) {
        context.holder = std::this_thread::get_id();
        return context;
      }
    }
    IdxContext handle = nullptr;
    check(withoutGIL(
        [&] { return idxContextCreate(target.c_str(), device, &handle); }));
    Context &context = contexts.emplace_back(
        Context{handle, std::this_thread::get_id(), lender, device, {}, {}});
    IdxAllocator allocator{borrowBlock, returnBlock, &context};
    check(idxContextSetAllocator(handle, lender ? &allocator : nullptr));
    check(idxContextSetStream(handle, stream));
    return context;
  }

  bool hasError() const {
    for (const Context &context : contexts)
      if (idxContextHasError(context.handle))
        return true;
    return false;
  }

  /// Waits, then returns and clears the errors of the contexts.
  Outcome drain() {
    // A CUDA graph may be running on any stream, and this one may be gone.
    lender->wait(device);
    Outcome first;
    for (Context &context : contexts) {
      if (!idxContextHasError(context.handle) ||
          context.holder == std::this_thread::get_id())
        continue;
      while (context.holder != std::thread::id())
        withoutGIL(std::this_thread::yield);
      check(idxContextSetStream(context.handle, nullptr));
      first.add(idxContextSynchronize(context.handle));
      check(idxContextSetStream(context.handle, stream));
    }
    return first;
  }

  std::string target;
  int device;
  Framework *lender;
  void *stream;
  std::list<Context> contexts;
};
} // namespace

static auto &waitingPools = *new std::map<std::pair<std::string, int>, Pool>;
static auto &streamPools =
    *new std::map<std::tuple<Framework *, int, void *>, Pool>;
static thread_local std::set<Pool *> usedStreams;

Lease::Lease(const std::string &target, int device) {
  Pool blank{target, device, nullptr, nullptr, {}};
  context =
      &waitingPools.try_emplace({target, device}, blank).first->second.take();
}

Lease::Lease(Framework &framework, int device) {
  void *stream = framework.getStream(device);
  auto [entry, isNew] = streamPools.try_emplace({&framework, device, stream});
  Pool &pool = entry->second;
  if (isNew)
    pool = {"cuda", device, &framework, stream, {}};
  if (framework.hasStreams()) {
    usedStreams.insert(&pool);
    if (pool.hasError()) {
      Outcome outcome = pool.drain();
      outcome.message += " (found by an earlier call on this stream)";
      outcome.check();
    }
  }
  context = &pool.take();
}

Lease::~Lease() {
  context->blocks.clear();
  context->failure = nullptr;
  context->holder = {};
}

void idxpy::synchronize(bool allStreams) {
  Outcome first;
  for (auto &[key, pool] : streamPools) {
    if (pool.lender->hasStreams() &&
        (allStreams || usedStreams.count(&pool) ||
         pool.lender->getStream(pool.device) == pool.stream))
      first.add(pool.drain());
  }
  first.check();
}
