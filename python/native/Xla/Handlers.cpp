//===- Handlers.cpp - idx's ops as custom calls of XLA --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Xla/Handlers.h"

#include "Xla/Attributes.h"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

using namespace idxpy;
using namespace idxpy::xla;

namespace {
/// A context, which one call at a time may use.
struct Lane {
  bool isOnGpu;
  int device;
  void *stream;
  IdxContext context = nullptr;
  std::mutex inUse;
  /// Of the call that is using it.
  const Frame *frame = nullptr;
  std::unordered_map<void *, size_t> blockSizes;
};

using Call = std::shared_ptr<IdxOpaqueCall>;

struct State {
  std::mutex mutex;
  /// None is ever removed.
  std::list<Lane> lanes;
  std::unordered_map<std::string, Call> calls;
  std::optional<std::string> cacheDirectory;
};
} // namespace

// XLA's threads may still be running at exit.
static State *state = new State;

//===----------------------------------------------------------------------===//
// XLA's memory and threads
//===----------------------------------------------------------------------===//

/// Returns whether there was an error.
static bool discard(const Frame &frame, Error *error) {
  Discard request{{sizeof(Discard)}, error};
  if (error)
    frame.api->destroyError(&request);
  return error != nullptr;
}

static void *allocate(void *userData, size_t size, void *) {
  auto &lane = *static_cast<Lane *>(userData);
  constexpr size_t kAlignment = 16;
  Allocation request{
      {sizeof(Allocation)}, lane.frame->execution, size, kAlignment};
  if (discard(*lane.frame, lane.frame->api->allocate(&request)))
    return nullptr;
  lane.blockSizes[request.memory] = size;
  return request.memory;
}

static void release(void *userData, void *memory, void *) {
  auto &lane = *static_cast<Lane *>(userData);
  size_t size = lane.blockSizes.extract(memory).mapped();
  Release request{{sizeof(Release)}, lane.frame->execution, size, memory};
  discard(*lane.frame, lane.frame->api->release(&request));
}

static void schedule(void *userData, void (*work)(void *), void *argument) {
  const Frame &frame = *static_cast<Lane *>(userData)->frame;
  Work request{{sizeof(Work)}, frame.execution, work, argument};
  if (discard(frame, frame.api->schedule(&request)))
    work(argument);
}

static IdxStatus borrowThreads(Lane &lane) {
  // A computation that XLA runs without a pool keeps this count.
  int64_t count = 1;
  Query<int64_t *> query{{sizeof(query)}, lane.frame->execution, &count};
  discard(*lane.frame, lane.frame->api->countThreads(&query));
  IdxThreadPool pool{static_cast<int>(count), schedule, &lane};
  return idxContextSetThreadPool(lane.context, &pool);
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// Returns a lane that is locked.
static Lane &takeLane(bool isOnGpu, int device, void *stream) {
  std::lock_guard lock(state->mutex);
  for (Lane &lane : state->lanes)
    if (lane.isOnGpu == isOnGpu && lane.device == device &&
        lane.stream == stream && lane.inUse.try_lock())
      return lane;
  Lane &lane = state->lanes.emplace_back();
  lane.isOnGpu = isOnGpu;
  lane.device = device;
  lane.stream = stream;
  lane.inUse.lock();
  return lane;
}

static IdxStatus open(Lane &lane) {
  if (lane.context)
    return IdxStatusOk;
  IdxStatus status = idxContextCreate(lane.isOnGpu ? "cuda" : "cpu",
                                      lane.device, &lane.context);
  // On the host, XLA lends no memory.
  if (status || !lane.isOnGpu)
    return status;
  IdxAllocator allocator{allocate, release, &lane};
  status = idxContextSetAllocator(lane.context, &allocator);
  return status ? status : idxContextSetStream(lane.context, lane.stream);
}

static std::vector<IdxBuffer> describeAll(const Buffers &buffers) {
  std::vector<IdxBuffer> arrays(buffers.count);
  std::transform(buffers.buffers, buffers.buffers + buffers.count,
                 arrays.begin(),
                 [](const Buffer *buffer) { return describe(*buffer); });
  return arrays;
}

static IdxStatus findCall(const Lane &lane,
                          const std::vector<IdxBuffer> &operands, Call &call) {
  std::string key =
      makeKey(*lane.frame) + std::to_string(lane.isOnGpu ? lane.device : -1);
  std::unique_lock lock(state->mutex);
  if (auto found = state->calls.find(key); found != state->calls.end()) {
    call = found->second;
    return IdxStatusOk;
  }
  std::optional<std::string> directory = state->cacheDirectory;
  lock.unlock();

  IdxCall created = nullptr;
  if (IdxStatus status = idxCallCreate(
          Description(*lane.frame).get(), operands.data(), operands.size(),
          lane.context, directory ? directory->c_str() : nullptr, &created))
    return status;
  call = {created, idxCallDestroy};
  lock.lock();
  // Their programs stay compiled.
  constexpr size_t kMostCalls = 4096;
  if (state->calls.size() >= kMostCalls)
    state->calls.clear();
  state->calls[key] = call;
  return IdxStatusOk;
}

static Outcome run(const Frame &frame, bool isOnGpu, int device, void *stream) {
  Lane &lane = takeLane(isOnGpu, device, stream);
  std::lock_guard lock(lane.inUse, std::adopt_lock);
  lane.frame = &frame;
  if (IdxStatus status = open(lane))
    return status;
  if (IdxStatus status = isOnGpu ? IdxStatusOk : borrowThreads(lane))
    return status;
  if (idxContextHasError(lane.context)) {
    // A kernel that is still running would report the error again.
    Outcome earlier = idxContextSynchronize(lane.context);
    earlier.message += " (found by an earlier call on this stream)";
    return earlier;
  }

  std::vector<IdxBuffer> operands = describeAll(frame.operands);
  std::vector<IdxBuffer> results = describeAll(frame.results);
  Call call;
  if (IdxStatus status = findCall(lane, operands, call))
    return status;
  return idxCallRun(call.get(), lane.context, operands.data(), operands.size(),
                    results.data(), results.size());
}

static Code getCode(IdxStatus status) {
  switch (status) {
  case IdxStatusIndexError:
    return kOutOfRange;
  case IdxStatusShapeError:
  case IdxStatusTypeError:
  case IdxStatusInvalidArgument:
    return kInvalidArgument;
  case IdxStatusOutOfMemory:
    return kResourceExhausted;
  default:
    return kInternal;
  }
}

template <bool IsOnGpu>
static Error *handle(const Frame *frame) {
  if (auto *request = static_cast<MetadataRequest *>(frame->header.extension);
      request && request->kind == MetadataRequest::kKind) {
    request->metadata->version = {
        {sizeof(Version)}, kMajorVersion, kMinorVersion};
    // Its launches depend on earlier calls, so no command buffer may hold them.
    request->metadata->traits = 0;
    return nullptr;
  }

  Query<void *> stream{{sizeof(stream)}, frame->execution};
  Query<int32_t> device{{sizeof(device)}, frame->execution};
  if constexpr (IsOnGpu) {
    Error *error = frame->api->getStream(&stream);
    error = error ? error : frame->api->getDevice(&device);
    if (error)
      return error;
  }
  Outcome outcome = run(*frame, IsOnGpu, device.answer, stream.answer);
  NewError error{
      {sizeof(NewError)}, outcome.message.c_str(), getCode(outcome.status)};
  return outcome.status ? frame->api->createError(&error) : nullptr;
}

//===----------------------------------------------------------------------===//
// For Python
//===----------------------------------------------------------------------===//

Outcome xla::takeErrors(bool waits) {
  std::vector<Lane *> lanes;
  {
    std::lock_guard lock(state->mutex);
    for (Lane &lane : state->lanes)
      if (lane.isOnGpu)
        lanes.push_back(&lane);
  }
  Outcome first;
  for (Lane *lane : lanes) {
    std::lock_guard lock(lane->inUse);
    if (lane->context)
      first.add(
          (waits ? idxContextSynchronize : idxContextTakeError)(lane->context));
  }
  return first;
}

void xla::forgetStreams() { state = new State; }

static nb::dict getHandlers(const std::optional<nb::bytes> &cacheDirectory) {
  if (cacheDirectory) {
    std::lock_guard lock(state->mutex);
    state->cacheDirectory = cacheDirectory->c_str();
  }
  nb::dict handlers;
  handlers["cpu"] = nb::capsule(reinterpret_cast<void *>(handle<false>));
  handlers["CUDA"] = nb::capsule(reinterpret_cast<void *>(handle<true>));
  return handlers;
}

void xla::bindHandlers(nb::module_ &module) {
  module.def("get_xla_handlers", getHandlers,
             nb::arg("cache_directory").none());
}
