//===- Gpu.cpp - What the contexts of one GPU share -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/Gpu.h"

#include <map>
#include <mutex>

using namespace idxrt;
using namespace idxrt::cuda;

Error cuda::check(cudaError_t result, const char *call) {
  if (result == cudaSuccess)
    return {};
  // Otherwise CUB would find it, and fail the next call with it too.
  (void)cudaGetLastError();
  std::string detail = std::string(call) + ": " + cudaGetErrorString(result);
  auto unavailable = [&](const std::string &reason) -> Error {
    return {IdxStatusUnavailable, "the target 'cuda' is unavailable: " +
                                      reason + " (" + detail + ")"};
  };
  switch (result) {
  case cudaErrorInsufficientDriver:
  case cudaErrorStubLibrary:
    return unavailable("no NVIDIA driver for CUDA 13 was found; 'cuda-sim' "
                       "runs the same kernels without one");
  case cudaErrorNoDevice:
    return unavailable("no GPU was found; 'cuda-sim' runs the same kernels "
                       "without one");
  case cudaErrorMemoryAllocation:
    return {IdxStatusOutOfMemory, detail};
  default:
    return {IdxStatusDeviceError, detail};
  }
}

Error cuda::getIsCapturing(cudaStream_t stream, bool &isCapturing) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaError_t result = cudaStreamIsCapturing(stream, &status);
  // The default stream joins the capture of any stream that blocks it.
  bool joinsAnother = result == cudaErrorStreamCaptureImplicit;
  isCapturing = joinsAnother || status != cudaStreamCaptureStatusNone;
  Error error = check(result, "cudaStreamIsCapturing");
  return joinsAnother ? Error() : error;
}

//===----------------------------------------------------------------------===//
// The current GPU
//===----------------------------------------------------------------------===//

namespace {
/// `cudaSetDevice` creates a context, so it cannot restore a thread that had
/// none. These can, and are looked up so that the driver need not be linked.
struct Driver {
  Error load() {
    for (auto [name, slot] :
         {std::pair("cuCtxGetCurrent", reinterpret_cast<void **>(&getContext)),
          {"cuCtxSetCurrent", reinterpret_cast<void **>(&setContext)},
          {"cuDeviceGet", reinterpret_cast<void **>(&getDevice)},
          {"cuDevicePrimaryCtxRetain",
           reinterpret_cast<void **>(&retainPrimaryContext)}}) {
      RETURN_IF_FAILS(cudaGetDriverEntryPointByVersion, name, slot,
                      CUDA_VERSION, cudaEnableDefault, nullptr);
    }
    return {};
  }

  decltype(&cuCtxGetCurrent) getContext = nullptr;
  decltype(&cuCtxSetCurrent) setContext = nullptr;
  decltype(&cuDeviceGet) getDevice = nullptr;
  decltype(&cuDevicePrimaryCtxRetain) retainPrimaryContext = nullptr;
};
} // namespace

/// Loaded before the first `Gpu` is made.
static Driver driver;

/// The driver numbers its errors as the runtime does.
static Error checkDriver(CUresult result, const char *call) {
  return check(static_cast<cudaError_t>(result), call);
}

Error Gpu::enter(ThreadState &saved) const {
  CUcontext context = nullptr;
  if (Error error = checkDriver(driver.getContext(&context), "cuCtxGetCurrent"))
    return error;
  if (context != primaryContext) {
    int current = 0;
    RETURN_IF_FAILS(cudaGetDevice, &current);
    // A thread that is on this GPU keeps its own context, or else the primary
    // one, which any call of the CUDA runtime would give it.
    if (current != ordinal)
      saved.context = context;
    if (current != ordinal || !context)
      if (Error error =
              checkDriver(driver.setContext(primaryContext), "cuCtxSetCurrent"))
        return error;
  }
  Error error = check(cudaThreadExchangeStreamCaptureMode(&saved.captureMode),
                      "cudaThreadExchangeStreamCaptureMode");
  if (error && saved.context)
    driver.setContext(*saved.context);
  return error;
}

void Gpu::leave(ThreadState saved) {
  (void)check(cudaThreadExchangeStreamCaptureMode(&saved.captureMode),
              "cudaThreadExchangeStreamCaptureMode");
  if (saved.context)
    driver.setContext(*saved.context);
}

//===----------------------------------------------------------------------===//
// Lifetime
//===----------------------------------------------------------------------===//

Error Gpu::get(int ordinal, std::shared_ptr<Gpu> &gpu) {
  static std::mutex mutex;
  static auto &gpus = *new std::map<int, std::weak_ptr<Gpu>>;
  std::scoped_lock lock(mutex);
  gpu = gpus[ordinal].lock();
  if (gpu)
    return {};

  int count = 0;
  RETURN_IF_FAILS(cudaGetDeviceCount, &count);
  if (ordinal < 0 || ordinal >= count)
    return {IdxStatusInvalidArgument,
            "the device ordinal must be below " + std::to_string(count) +
                ", the number of GPUs, but is " + std::to_string(ordinal)};
  static const Error loaded = driver.load();
  if (loaded)
    return loaded;
  auto created = std::make_shared<Gpu>(ordinal);
  if (Error error = created->initialize())
    return error;
  gpus[ordinal] = gpu = std::move(created);
  return {};
}

Error Gpu::initialize() {
  CUdevice device = 0;
  if (Error error =
          checkDriver(driver.getDevice(&device, ordinal), "cuDeviceGet"))
    return error;
  // As in the CUDA runtime, the context stays for the life of the process.
  if (Error error =
          checkDriver(driver.retainPrimaryContext(&primaryContext, device),
                      "cuDevicePrimaryCtxRetain"))
    return error;
  return whileEntered([&] { return createPool(); });
}

Gpu::~Gpu() {
  // A destructor has nobody to tell, and these fail harmlessly at exit.
  if (pool || recentSorts.directory)
    (void)whileEntered([&] {
      (void)check(cudaFree(recentSorts.directory), "cudaFree");
      return pool ? check(cudaMemPoolDestroy(pool), "cudaMemPoolDestroy")
                  : Error();
    });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// This pool keeps some freed memory. The device's default pool returns all of
/// it at each synchronization, which makes the next call slow.
Error Gpu::createPool() {
  int hasPools = 0;
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &hasPools,
                  cudaDevAttrMemoryPoolsSupported, ordinal);
  if (!hasPools)
    return {};
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  RETURN_IF_FAILS(cudaMemPoolCreate, &pool, &properties);
  size_t freeBytes = 0, totalBytes = 0;
  RETURN_IF_FAILS(cudaMemGetInfo, &freeBytes, &totalBytes);
  uint64_t keptBytes = totalBytes / 8;
  RETURN_IF_FAILS(cudaMemPoolSetAttribute, pool,
                  cudaMemPoolAttrReleaseThreshold, &keptBytes);
  return {};
}

Error Gpu::allocate(size_t size, cudaStream_t stream, void *&memory) const {
  if (pool)
    return check(cudaMallocFromPoolAsync(&memory, size, pool, stream),
                 "cudaMallocFromPoolAsync");
  bool isCapturing = false;
  if (Error error = getIsCapturing(stream, isCapturing))
    return error;
  // The graph would go on to use memory that has been freed.
  if (isCapturing)
    return {IdxStatusUnavailable, "this GPU has no memory pools, so a capture "
                                  "needs idxContextSetAllocator"};
  return check(cudaMalloc(&memory, size), "cudaMalloc");
}

Error Gpu::deallocate(void *memory, cudaStream_t stream) const {
  if (pool)
    return check(cudaFreeAsync(memory, stream), "cudaFreeAsync");
  RETURN_IF_FAILS(cudaStreamSynchronize, stream);
  return check(cudaFree(memory), "cudaFree");
}

Error Gpu::trim(size_t keptBytes, cudaStream_t stream) const {
  if (!pool)
    return {};
  uint64_t heldBytes = 0;
  RETURN_IF_FAILS(cudaMemPoolGetAttribute, pool,
                  cudaMemPoolAttrReservedMemCurrent, &heldBytes);
  if (heldBytes <= keptBytes)
    return {};
  // Memory is free only once the host has seen the stream reach its release.
  RETURN_IF_FAILS(cudaStreamSynchronize, stream);
  return check(cudaMemPoolTrimTo(pool, keptBytes), "cudaMemPoolTrimTo");
}

RecentSorts Gpu::getRecentSorts(const GpuProperties &properties) {
  std::call_once(triedRecentSorts, [&] {
    size_t size =
        sizeof(SortDirectory) +
        SortDirectory::kNumSlots * RecentSorts::getOrderBytes(properties);
    void *memory = nullptr;
    Error error = onOwnStream([&](cudaStream_t stream) -> Error {
      RETURN_IF_FAILS(cudaMalloc, &memory, size);
      return check(cudaMemsetAsync(memory, 0, sizeof(SortDirectory), stream),
                   "cudaMemsetAsync");
    });
    auto *directory = static_cast<SortDirectory *>(memory);
    if (!error)
      recentSorts = {directory, reinterpret_cast<uint32_t *>(directory + 1)};
  });
  return recentSorts;
}
