//===- Context.cpp - The state behind an IdxContext -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Context.h"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

using namespace idxrt;

std::string idxrt::formatMessage(std::string_view format,
                                 const int64_t *values) {
  std::string message;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || i + 1 == format.size()) {
      message += format[i];
      continue;
    }
    char conversion = format[++i];
    if (conversion == 'd')
      message += std::to_string(*values++);
    else if (conversion == 'u')
      message += std::to_string(static_cast<uint64_t>(*values++));
    else
      message += conversion;
  }
  return message;
}

Context::~Context() {
  (void)onDevice([&] {
    freeAllSince(0);
    return Error();
  });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Hands out made-up addresses, and notes for how long each was held.
class idxrt::ScratchMeter {
public:
  void *allocate(size_t size) {
    Block &block = blocks.emplace_back(Block{size, false});
    events.emplace_back(&block, true);
    return &block;
  }

  void free(void *memory) {
    for (Block &block : blocks) {
      if (&block == memory) {
        block.isFreed = true;
        events.emplace_back(&block, false);
      }
    }
  }

  size_t getPeak() const {
    size_t held = 0, peak = 0;
    for (auto [block, isAllocation] : events) {
      if (block->isFreed)
        held = isAllocation ? held + block->size : held - block->size;
      peak = std::max(peak, held);
    }
    return peak;
  }

private:
  struct alignas(16) Block {
    size_t size;
    bool isFreed;
  };

  std::deque<Block> blocks;
  std::vector<std::pair<const Block *, bool>> events;
};

Error Context::measure(void (*body)(void *), void *userData, size_t &peak) {
  ScratchMeter measured;
  ScratchMeter *outer = std::exchange(meter, &measured);
  Error error = run(body, userData);
  meter = outer;
  peak = measured.getPeak();
  return error;
}

Error Context::allocate(size_t size, void *&memory) {
  if (!meter)
    return allocateFrom(allocator, getName(target), size, memory);
  memory = meter->allocate(std::max<size_t>(size, 1));
  return {};
}

Error Context::allocateOnHost(size_t size, void *&memory) {
  IdxAllocator heap{
      [](void *, size_t bytes, void *) { return std::malloc(bytes); },
      [](void *, void *block, void *) { std::free(block); }, nullptr};
  return allocateFrom(heap, getName(Target::Cpu), size, memory);
}

Error Context::allocateFrom(std::optional<IdxAllocator> source,
                            const char *place, size_t size, void *&memory) {
  // An empty array gets an address of its own, since addresses are identities.
  size = std::max<size_t>(size, 1);
  memory = nullptr;
  Error cause;
  if (size <= PTRDIFF_MAX && source)
    memory = source->allocate(source->userData, size, stream);
  else if (size <= PTRDIFF_MAX)
    cause = device->allocate(size, stream, memory);
  if (cause || !memory) {
    memory = nullptr;
    return {IdxStatusOutOfMemory, "out of memory: could not allocate " +
                                      std::to_string(size) + " bytes on '" +
                                      place + "'" + (cause ? ": " : "") +
                                      cause.message};
  }
  device->prepare(memory, size);
  allocations[memory] = {size, source, nextSerial++};
  if (reinterpret_cast<uintptr_t>(memory) % 16 == 0)
    return {};
  (void)free(std::exchange(memory, nullptr));
  return {IdxStatusInvalidArgument,
          "the allocator returned memory that is not aligned to 16 bytes"};
}

Error Context::free(void *memory) {
  if (meter && !owns(memory)) {
    meter->free(memory);
    return {};
  }
  auto node = allocations.extract(memory);
  if (!node)
    return {IdxStatusInvalidArgument,
            "the memory to free is not an allocation of this context"};
  const Allocation &allocation = node.mapped();
  if (!allocation.allocator)
    return device->deallocate(memory, allocation.size, stream);
  allocation.allocator->deallocate(allocation.allocator->userData, memory,
                                   stream);
  return {};
}

void Context::freeAllSince(uint64_t serial) {
  std::vector<void *> doomed;
  for (const auto &[memory, allocation] : allocations)
    if (allocation.serial >= serial)
      doomed.push_back(memory);
  // This cleans up after another failure, which is the one worth reporting.
  for (void *memory : doomed)
    (void)free(memory);
}

//===----------------------------------------------------------------------===//
// Runs and their errors
//===----------------------------------------------------------------------===//

static thread_local Context *runningContext = nullptr;

Context *Context::getRunning() { return runningContext; }

Error Context::run(void (*body)(void *), void *userData) {
  if (isRunning)
    return {IdxStatusInvalidArgument, "the context is already running a call"};
  return onDevice([&] {
    uint64_t firstSerial = nextSerial;
    Context *outer = std::exchange(runningContext, this);
    isRunning = true;
    body(userData);
    isRunning = stopped = false;
    runningContext = outer;
    if (runError)
      freeAllSince(firstSerial);
    return std::exchange(runError, {});
  });
}

void Context::fail(Error error) {
  if (!runError)
    runError = std::move(error);
}

void Context::stop(Error error) {
  stopped |= static_cast<bool>(error);
  fail(std::move(error));
}

int64_t Context::intern(IdxStatus status, std::string_view format) {
  auto found = messageNumbers.find(format);
  if (found == messageNumbers.end()) {
    found = messageNumbers.emplace(format, messages.size()).first;
    messages.push_back({status, found->first});
  }
  return found->second;
}

Error Context::synchronize() {
  if (Error error = device->wait(stream))
    return error;
  return takeError();
}

bool Context::hasError() const {
  int64_t *alarm = device->getAlarm();
  return alarm && __atomic_load_n(alarm, __ATOMIC_RELAXED) != 0;
}

Error Context::takeError() {
  if (!hasError())
    return {};
  // No kernel sets the alarm again until the record is cleared.
  __atomic_store_n(device->getAlarm(), 0, __ATOMIC_RELAXED);
  StatusRecord record{};
  if (Error error = device->takeStatus(record))
    return error;
  if (static_cast<uint64_t>(record.message) >= messages.size())
    return {IdxStatusDeviceError, "the status word was overwritten"};
  const Error &reported = messages[record.message];
  return {reported.status, formatMessage(reported.message, record.values)};
}
