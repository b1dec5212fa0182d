//===- Calls.cpp - What generated code calls ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ABI/RuntimeABI.h"

#include "Runtime/Core/Arguments.h"
#include "Runtime/Core/Context.h"
#include "Runtime/Cpu/CpuDevice.h"
#include "Runtime/Cuda/CudaDevice.h"
#include "Runtime/Sim/Simulator.h"

#include <cstdio>
#include <mutex>

using namespace idxrt;

/// Returns the running context, or null if there is no more work to do.
static Context *getActiveContext() {
  Context *context = Context::getRunning();
  if (!context) {
    static std::once_flag once;
    std::call_once(once, [] {
      std::fputs("idx: a lowered function was called outside idxContextRun, "
                 "and did nothing\n",
                 stderr);
    });
  }
  return context && !context->hasStopped() ? context : nullptr;
}

/// Like `getActiveContext`, but also null in a run that only measures.
static Context *getWorkingContext() {
  Context *context = getActiveContext();
  return context && !context->isMeasuring() ? context : nullptr;
}

int32_t idxrtHasStopped() { return getActiveContext() == nullptr; }

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static void *allocateArray(Error (Context::*allocate)(size_t, void *&),
                           int64_t elementSize, int64_t rank,
                           const int64_t *shape) {
  Context *context = getActiveContext();
  if (!context)
    return nullptr;
  int64_t size = 0;
  void *memory = nullptr;
  if (Error error = computeArraySize(elementSize, rank, shape, size))
    context->stop({error.status, "an array to allocate " + error.message});
  else
    context->stop((context->*allocate)(size, memory));
  return memory;
}

void *idxrtAllocate(int64_t elementSize, int64_t rank, const int64_t *shape) {
  return allocateArray(&Context::allocate, elementSize, rank, shape);
}

void *idxrtAllocateOnHost(int64_t elementSize, int64_t rank,
                          const int64_t *shape) {
  return allocateArray(&Context::allocateOnHost, elementSize, rank, shape);
}

void idxrtFree(void *memory) {
  if (Context *context = getActiveContext())
    context->stop(context->free(memory));
}

void idxrtClear(void *device, int64_t size) {
  if (Context *context = getWorkingContext())
    context->stop(
        context->getDevice().clear(device, size, context->getStream()));
}

void idxrtUpload(const void *host, void *device, int64_t size) {
  if (Context *context = getWorkingContext())
    context->stop(context->getDevice().uploadConstant(device, host, size,
                                                      context->getStream()));
}

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

void idxrtShapeError(const char *format, const int64_t *values) {
  if (Context *context = getActiveContext())
    context->stop({IdxStatusShapeError, formatMessage(format, values)});
}

void idxrtIndexError(const char *format, const int64_t *values) {
  if (Context *context = getActiveContext())
    context->fail({IdxStatusIndexError, formatMessage(format, values)});
}

void *idxrtGetStatus() {
  Context *context = getActiveContext();
  return context ? context->getDevice().getStatus() : nullptr;
}

void *idxrtGetAlarm() {
  Context *context = getActiveContext();
  return context ? context->getDevice().getAlarm() : nullptr;
}

int64_t idxrtInternMessage(const char *format, int64_t isShapeError) {
  Context *context = getActiveContext();
  if (!context)
    return 0;
  return context->intern(
      isShapeError ? IdxStatusShapeError : IdxStatusIndexError, format);
}

//===----------------------------------------------------------------------===//
// Library calls and kernels
//===----------------------------------------------------------------------===//

/// Runs a library call with a workspace from the context's allocator.
template <typename Call>
static void runWithWorkspace(const Call &call) {
  Context *context = getActiveContext();
  if (!context)
    return;
  Device &device = context->getDevice();
  Workspace workspace;
  context->stop(device.run(call, workspace, context->getStream()));
  // Beside an XPU, it is the host that sorts.
  auto allocate = isXpu(context->getTarget()) ? &Context::allocateOnHost
                                              : &Context::allocate;
  if (!context->hasStopped())
    context->stop((context->*allocate)(workspace.size, workspace.memory));
  if (context->hasStopped())
    return;
  if (!context->isMeasuring())
    context->stop(device.run(call, workspace, context->getStream()));
  context->stop(context->free(workspace.memory));
}

void idxrtSortRows(const void *keys, const void *values, void *sortedKeys,
                   void *sortedValues, int64_t count, int64_t keySize,
                   int64_t valueSize, int64_t bits, void *zeros,
                   int64_t numZeros, int64_t numRuns, int64_t mayReuse) {
  runWithWorkspace(SortRows{keys, values, sortedKeys, sortedValues, count,
                            keySize, valueSize, bits, zeros, numZeros, numRuns,
                            mayReuse != 0});
}

void idxrtNonZero(const uint8_t *flags, int64_t *list, int64_t count) {
  runWithWorkspace(NonZero{flags, list, count});
}

void idxrtLaunch(const void *image, void **library, const char *name,
                 void **kernel, int64_t blocks, int64_t threads,
                 int64_t sharedBytes, int64_t startsEarly, void **parameters) {
  if (Context *context = getWorkingContext())
    context->stop(context->getDevice().launch({image, library, name, kernel,
                                               blocks, threads, sharedBytes,
                                               startsEarly != 0, parameters},
                                              context->getStream()));
}

void idxrtUnload(void *library) {
  if (library)
    unloadCudaLibrary(library);
}

void idxrtRunTasks(TaskFunction task, int64_t count, void **parameters) {
  Context *context = getWorkingContext();
  if (!context)
    return;
  if (context->getTarget() != Target::Cpu)
    return context->stop(
        {IdxStatusInvalidArgument, "the function needs a context for 'cpu'"});
  static_cast<CpuDevice &>(context->getDevice())
      .threads.forEach(count,
                       [&](int64_t number) { task(number, parameters); });
  // As in the reference, the ops after a bad index still run.
  Error error = context->takeError();
  if (error.status == IdxStatusIndexError)
    context->fail(std::move(error));
  else
    context->stop(std::move(error));
}

void idxrtSimulate(SimulatedKernel kernel, const char *name, int64_t blocks,
                   int64_t threads, int64_t sharedBytes, int64_t isCooperative,
                   void **parameters) {
  Context *context = getWorkingContext();
  if (!context)
    return;
  if (context->getTarget() == Target::CudaSim)
    context->stop(simulate({kernel, name, blocks, threads, sharedBytes,
                            isCooperative != 0, parameters}));
  else
    context->stop(
        {IdxStatusInvalidArgument, "the kernel '" + std::string(name) +
                                       "' needs a context for 'cuda-sim'"});
}
