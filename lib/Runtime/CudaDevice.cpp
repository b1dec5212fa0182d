//===- CudaDevice.cpp - The cuda target -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaPrimitives.h"

#include <mutex>

using namespace idxrt;

/// Turns the result of the CUDA function `call` into an error.
static Error check(cudaError_t result, const char *call) {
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

#define RETURN_IF_FAILS(function, ...)                                         \
  if (Error error = check(function(__VA_ARGS__), #function))                   \
  return error

static cudaStream_t asStream(void *stream) {
  return static_cast<cudaStream_t>(stream);
}

/// Gets the kernel of `launch`, loading it on its first use by any thread.
static Error loadKernel(const Launch &launch, void *&kernel) {
  kernel = __atomic_load_n(launch.kernel, __ATOMIC_ACQUIRE);
  if (kernel)
    return {};

  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  auto *library = static_cast<cudaLibrary_t>(*launch.library);
  if (!library) {
    RETURN_IF_FAILS(cudaLibraryLoadData, &library, launch.image, nullptr,
                    nullptr, 0, nullptr, nullptr, 0);
    *launch.library = library;
  }
  cudaKernel_t loaded = nullptr;
  RETURN_IF_FAILS(cudaLibraryGetKernel, &loaded, library, launch.name);
  kernel = loaded;
  __atomic_store_n(launch.kernel, kernel, __ATOMIC_RELEASE);
  return {};
}

namespace {
class CudaDevice final : public Device {
public:
  explicit CudaDevice(int ordinal) : ordinal(ordinal) {}

  ~CudaDevice() override {
    // A destructor has nobody to tell, and all fail harmlessly at exit.
    if (status)
      (void)check(cudaFree(status), "cudaFree");
    if (alarm)
      (void)check(cudaFreeHost(alarm), "cudaFreeHost");
    if (pool)
      (void)check(cudaMemPoolDestroy(pool), "cudaMemPoolDestroy");
  }

  Error initialize() {
    // None of this touches a stream that the caller may be capturing.
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    RETURN_IF_FAILS(cudaThreadExchangeStreamCaptureMode, &mode);
    Error error = createStatus();
    if (!error)
      error = createPool();
    RETURN_IF_FAILS(cudaThreadExchangeStreamCaptureMode, &mode);
    return error;
  }

  Error enter() override {
    RETURN_IF_FAILS(cudaGetDevice, &previousOrdinal);
    if (previousOrdinal != ordinal) {
      RETURN_IF_FAILS(cudaSetDevice, ordinal);
    }
    return {};
  }

  void leave() override {
    if (previousOrdinal != ordinal)
      (void)check(cudaSetDevice(previousOrdinal), "cudaSetDevice");
  }

  Error allocate(size_t size, void *stream, void *&memory) override {
    RETURN_IF_FAILS(cudaMallocFromPoolAsync, &memory, size, pool,
                    asStream(stream));
    return {};
  }

  Error deallocate(void *memory, size_t, void *stream) override {
    RETURN_IF_FAILS(cudaFreeAsync, memory, asStream(stream));
    return {};
  }

  Error clear(void *device, size_t size, void *stream) override {
    RETURN_IF_FAILS(cudaMemsetAsync, device, 0, size, asStream(stream));
    return {};
  }

  Error copyToDevice(void *device, const void *host, size_t size,
                     void *stream) override {
    RETURN_IF_FAILS(cudaMemcpyAsync, device, host, size, cudaMemcpyHostToDevice,
                    asStream(stream));
    return {};
  }

  Error copyToHost(void *host, const void *device, size_t size,
                   void *stream) override {
    RETURN_IF_FAILS(cudaMemcpyAsync, host, device, size, cudaMemcpyDeviceToHost,
                    asStream(stream));
    RETURN_IF_FAILS(cudaStreamSynchronize, asStream(stream));
    return {};
  }

  StatusRecord *getStatus() override { return status; }
  int64_t *getAlarm() override { return alarm; }

  Error run(const SortPairs &sort, Workspace &workspace,
            void *stream) override {
    return check(runWithCub(sort, workspace, asStream(stream)),
                 "cub::DeviceRadixSort");
  }

  Error run(const NonZero &nonZero, Workspace &workspace,
            void *stream) override {
    return check(runWithCub(nonZero, workspace, asStream(stream)),
                 "cub::DeviceSelect");
  }

  Error launch(const Launch &launch, void *stream) override {
    void *kernel = nullptr;
    if (Error error = loadKernel(launch, kernel))
      return error;
    // More than this has to be asked for. Always asking for the same amount
    // keeps threads that launch one kernel from undoing each other's request.
    constexpr int kDefaultSharedBytes = 48 << 10;
    if (launch.sharedBytes > kDefaultSharedBytes) {
      RETURN_IF_FAILS(cudaKernelSetAttributeForDevice,
                      static_cast<cudaKernel_t>(kernel),
                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                      kMaxSharedBytes, ordinal);
    }
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(launch.blocks);
    config.blockDim = dim3(launch.threads);
    config.dynamicSmemBytes = launch.sharedBytes;
    config.stream = asStream(stream);
    config.attrs = &early;
    config.numAttrs = launch.startsEarly ? 1 : 0;
    RETURN_IF_FAILS(cudaLaunchKernelExC, &config, kernel, launch.parameters);
    return {};
  }

private:
  Error createStatus() {
    RETURN_IF_FAILS(cudaHostAlloc, reinterpret_cast<void **>(&alarm),
                    sizeof(*alarm), cudaHostAllocMapped);
    *alarm = 0;
    RETURN_IF_FAILS(cudaMalloc, reinterpret_cast<void **>(&status),
                    sizeof(StatusRecord));
    cudaStream_t stream = nullptr;
    RETURN_IF_FAILS(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    Error error = clear(status, sizeof(StatusRecord), stream);
    RETURN_IF_FAILS(cudaStreamSynchronize, stream);
    RETURN_IF_FAILS(cudaStreamDestroy, stream);
    return error;
  }

  /// This pool keeps freed memory. The device's default pool returns it at each
  /// synchronization, which makes the next call slow.
  Error createPool() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, ordinal};
    RETURN_IF_FAILS(cudaMemPoolCreate, &pool, &properties);
    uint64_t threshold = UINT64_MAX;
    RETURN_IF_FAILS(cudaMemPoolSetAttribute, pool,
                    cudaMemPoolAttrReleaseThreshold, &threshold);
    return {};
  }

  int ordinal;
  int previousOrdinal = 0;
  StatusRecord *status = nullptr;
  int64_t *alarm = nullptr;
  cudaMemPool_t pool = nullptr;
};
} // namespace

Error idxrt::createCudaDevice(int ordinal, std::unique_ptr<Device> &device) {
  int count = 0;
  RETURN_IF_FAILS(cudaGetDeviceCount, &count);
  if (ordinal < 0 || ordinal >= count)
    return {IdxStatusInvalidArgument,
            "the device ordinal must be below " + std::to_string(count) +
                ", the number of GPUs, but is " + std::to_string(ordinal)};

  auto cuda = std::make_unique<CudaDevice>(ordinal);
  if (Error error = cuda->enter())
    return error;
  Error error = cuda->initialize();
  cuda->leave();
  device = std::move(cuda);
  return error;
}

Error idxrt::getCurrentCudaChip(int &chip) {
  int ordinal = 0, major = 0, minor = 0;
  RETURN_IF_FAILS(cudaGetDevice, &ordinal);
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &major,
                  cudaDevAttrComputeCapabilityMajor, ordinal);
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &minor,
                  cudaDevAttrComputeCapabilityMinor, ordinal);
  chip = major * 10 + minor;
  return {};
}

void idxrt::unloadCudaLibrary(void *library) {
  (void)check(cudaLibraryUnload(static_cast<cudaLibrary_t>(library)),
              "cudaLibraryUnload");
}
