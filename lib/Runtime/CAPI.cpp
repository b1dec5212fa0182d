//===- CAPI.cpp - The runtime's C API -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Core/Context.h"
#include "Runtime/Cpu/CpuDevice.h"
#include "Runtime/Cuda/CudaDevice.h"
#include "Runtime/Targets.h"

using namespace idxrt;

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

static thread_local std::string lastError;

IdxStatus idxrt::publish(Error error) {
  if (error)
    lastError = std::move(error.message);
  return error.status;
}

IdxStatus idxrt::publishNull(const char *name) {
  return publish({IdxStatusInvalidArgument,
                  "'" + std::string(name) + "' must not be null"});
}

const char *idxGetLastError() { return lastError.c_str(); }

//===----------------------------------------------------------------------===//
// Contexts
//===----------------------------------------------------------------------===//

IdxStatus idxContextCreate(const char *target, int device,
                           IdxContext *context) {
  if (!target || !context)
    return publishNull(target ? "context" : "target");
  *context = nullptr;
  Target parsed = Target::Cpu;
  if (Error error = parseTarget(target, parsed))
    return publish(error);
  std::unique_ptr<Device> created;
  if (Error error = createDevice(parsed, device, created))
    return publish(error);
  *context =
      reinterpret_cast<IdxContext>(new Context(parsed, std::move(created)));
  return IdxStatusOk;
}

void idxContextDestroy(IdxContext context) { delete unwrap(context); }

IdxStatus idxContextSetStream(IdxContext context, void *stream) {
  if (!context)
    return publishNull("context");
  unwrap(context)->setStream(stream);
  return IdxStatusOk;
}

IdxStatus idxContextSetAllocator(IdxContext context,
                                 const IdxAllocator *allocator) {
  if (!context)
    return publishNull("context");
  if (allocator && (!allocator->allocate || !allocator->deallocate))
    return publishNull(allocator->allocate ? "deallocate" : "allocate");
  unwrap(context)->setAllocator(allocator ? std::optional(*allocator)
                                          : std::nullopt);
  return IdxStatusOk;
}

IdxStatus idxContextSetThreadPool(IdxContext context,
                                  const IdxThreadPool *pool) {
  if (!context)
    return publishNull("context");
  if (pool && pool->numThreads > 1 && !pool->schedule)
    return publishNull("schedule");
  if (unwrap(context)->getTarget() == Target::Cpu)
    static_cast<CpuDevice &>(unwrap(context)->getDevice()).threads.pool =
        pool ? std::optional(*pool) : std::nullopt;
  return IdxStatusOk;
}

/// Calls `action` with the unwrapped context, and its device current.
template <typename Action>
static IdxStatus onDevice(IdxContext handle, Action action) {
  if (!handle)
    return publishNull("context");
  Context &context = *unwrap(handle);
  return publish(context.onDevice([&] { return action(context); }));
}

IdxStatus idxContextSynchronize(IdxContext context) {
  return onDevice(context, [](Context &self) { return self.synchronize(); });
}

bool idxContextHasError(IdxContext context) {
  return context && unwrap(context)->hasError();
}

IdxStatus idxContextTakeError(IdxContext context) {
  return onDevice(context, [](Context &self) { return self.takeError(); });
}

IdxStatus idxContextAssertNoError(IdxContext context) {
  return onDevice(context, [](Context &self) {
    return self.getDevice().assertNoError(self.getStream());
  });
}

IdxStatus idxContextSetMark(IdxContext context) {
  return onDevice(context, [](Context &self) {
    return self.getDevice().setMark(self.getStream());
  });
}

IdxStatus idxContextQueryMark(IdxContext context, bool *isReached) {
  if (!isReached)
    return publishNull("isReached");
  return onDevice(context, [&](Context &self) {
    return self.getDevice().queryMark(*isReached);
  });
}

IdxStatus idxContextTrim(IdxContext context, size_t keptBytes) {
  return onDevice(context, [&](Context &self) {
    return self.getDevice().trim(keptBytes, self.getStream());
  });
}

IdxStatus idxContextAllocate(IdxContext context, size_t size, void **memory) {
  if (!memory)
    return publishNull("memory");
  return onDevice(context,
                  [&](Context &self) { return self.allocate(size, *memory); });
}

IdxStatus idxContextFree(IdxContext context, void *memory) {
  return onDevice(context, [&](Context &self) {
    return memory ? self.free(memory) : Error();
  });
}

IdxStatus idxContextCopyToDevice(IdxContext context, void *device,
                                 const void *host, size_t size) {
  if (size == 0)
    return IdxStatusOk;
  if (!device || !host)
    return publishNull(device ? "host" : "device");
  return onDevice(context, [&](Context &self) {
    return self.getDevice().copyToDevice(device, host, size, self.getStream());
  });
}

IdxStatus idxContextCopyToHost(IdxContext context, void *host,
                               const void *device, size_t size) {
  if (size == 0)
    return IdxStatusOk;
  if (!device || !host)
    return publishNull(device ? "host" : "device");
  return onDevice(context, [&](Context &self) {
    return self.getDevice().copyToHost(host, device, size, self.getStream());
  });
}

IdxStatus idxContextRun(IdxContext context, void (*body)(void *userData),
                        void *userData) {
  if (!context || !body)
    return publishNull(context ? "body" : "context");
  return publish(unwrap(context)->run(body, userData));
}

//===----------------------------------------------------------------------===//
// CUDA's own state
//===----------------------------------------------------------------------===//

IdxStatus idxCudaGetCurrentDevice(int *device) {
  return device ? publish(getCurrentCudaDevice(*device))
                : publishNull("device");
}

IdxStatus idxCudaDescribeStream(int device, void *stream, IdxStreamInfo *info) {
  return info ? publish(describeCudaStream(device, stream, *info))
              : publishNull("info");
}
