//===- CudaDevice.cpp - The cuda target -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/CudaDevice.h"

#include "Runtime/Cuda/CudaPrimitives.h"
#include "Runtime/Cuda/Gpu.h"
#include "Runtime/Cuda/Libraries.h"

#include <vector>

using namespace idxrt;
using namespace idxrt::cuda;

static cudaStream_t asStream(void *stream) {
  return static_cast<cudaStream_t>(stream);
}

namespace {
class CudaDevice final : public Device {
public:
  explicit CudaDevice(std::shared_ptr<Gpu> gpu) : gpu(std::move(gpu)) {}

  ~CudaDevice() override {
    // A destructor has nobody to tell, and all fail harmlessly at exit.
    (void)gpu->whileEntered([&] {
      if (mark)
        (void)check(cudaEventDestroy(mark), "cudaEventDestroy");
      (void)check(cudaFree(status), "cudaFree");
      return check(cudaFreeHost(alarm), "cudaFreeHost");
    });
  }

  Error initialize() {
    if (Error error = describeCurrentGpu(properties))
      return error;
    RETURN_IF_FAILS(cudaEventCreateWithFlags, &mark, cudaEventDisableTiming);
    RETURN_IF_FAILS(cudaHostAlloc, reinterpret_cast<void **>(&alarm),
                    sizeof(*alarm), cudaHostAllocMapped);
    *alarm = 0;
    RETURN_IF_FAILS(cudaMalloc, reinterpret_cast<void **>(&status),
                    sizeof(StatusRecord));
    return onOwnStream([&](cudaStream_t stream) {
      return clear(status, sizeof(StatusRecord), stream);
    });
  }

  Error enter() override {
    ThreadState saved;
    if (Error error = gpu->enter(saved))
      return error;
    savedStates.push_back(saved);
    return {};
  }

  void leave() override {
    Gpu::leave(savedStates.back());
    savedStates.pop_back();
  }

  Error allocate(size_t size, void *stream, void *&memory) override {
    return gpu->allocate(size, asStream(stream), memory);
  }

  Error deallocate(void *memory, size_t, void *stream) override {
    return gpu->deallocate(memory, asStream(stream));
  }

  Error trim(size_t keptBytes, void *stream) override {
    return gpu->trim(keptBytes, asStream(stream));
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

  Error uploadConstant(void *device, const void *constant, size_t size,
                       void *stream) override {
    bool isCapturing = false;
    if (Error error = getIsCapturing(asStream(stream), isCapturing))
      return error;
    return copyToDevice(device,
                        isCapturing ? keepForGraphs(constant, size) : constant,
                        size, stream);
  }

  Error copyToHost(void *host, const void *device, size_t size,
                   void *stream) override {
    RETURN_IF_FAILS(cudaMemcpyAsync, host, device, size, cudaMemcpyDeviceToHost,
                    asStream(stream));
    return wait(stream);
  }

  Error wait(void *stream) override {
    RETURN_IF_FAILS(cudaStreamSynchronize, asStream(stream));
    return {};
  }

  Error setMark(void *stream) override {
    bool isCapturing = false;
    if (Error error = getIsCapturing(asStream(stream), isCapturing))
      return error;
    if (isCapturing)
      return {};
    return check(cudaEventRecord(mark, asStream(stream)), "cudaEventRecord");
  }

  Error queryMark(bool &isReached) override {
    cudaError_t result = cudaEventQuery(mark);
    isReached = result == cudaSuccess;
    return result == cudaErrorNotReady ? Error()
                                       : check(result, "cudaEventQuery");
  }

  StatusRecord *getStatus() override { return status; }
  int64_t *getAlarm() override { return alarm; }

  Error takeStatus(StatusRecord &record) override {
    return onOwnStream([&](cudaStream_t stream) {
      if (Error error = copyToHost(&record, status, sizeof(record), stream))
        return error;
      return clear(status, sizeof(record), stream);
    });
  }

  Error assertNoError(void *stream) override {
    return check(enqueueAssertion(status, asStream(stream)), "the assertion");
  }

  Error run(const SortRows &sort, Workspace &workspace, void *stream) override {
    RecentSorts recent;
    if (workspace.memory && RecentSorts::suit(sort, properties))
      recent = gpu->getRecentSorts(properties);
    return check(enqueue(sort, recent, workspace, properties, asStream(stream)),
                 "the sort");
  }

  Error run(const NonZero &nonZero, Workspace &workspace,
            void *stream) override {
    return check(enqueue(nonZero, workspace, asStream(stream)),
                 "cub::DeviceSelect");
  }

  Error launch(const Launch &launch, void *stream) override {
    void *kernel = nullptr;
    if (Error error = loadKernel(launch, kernel))
      return error;
    bool isCapturing = false;
    // The default stream cannot be captured.
    if (stream)
      if (Error error = getIsCapturing(asStream(stream), isCapturing))
        return error;
    if (isCapturing)
      keepForGraphs(*launch.library);
    // More than this has to be asked for. Always asking for the same amount
    // keeps threads that launch one kernel from undoing each other's request.
    constexpr int kDefaultSharedBytes = 48 << 10;
    if (launch.sharedBytes > kDefaultSharedBytes) {
      RETURN_IF_FAILS(cudaKernelSetAttributeForDevice,
                      static_cast<cudaKernel_t>(kernel),
                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                      kMaxSharedBytes, gpu->getOrdinal());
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
  std::shared_ptr<Gpu> gpu;
  GpuProperties properties;
  /// One for each `enter` that has yet to be left.
  std::vector<ThreadState> savedStates;
  StatusRecord *status = nullptr;
  int64_t *alarm = nullptr;
  cudaEvent_t mark = nullptr;
};
} // namespace

Error idxrt::createCudaDevice(int ordinal, std::unique_ptr<Device> &device) {
  std::shared_ptr<Gpu> gpu;
  if (Error error = Gpu::get(ordinal, gpu))
    return error;
  auto cuda = std::make_unique<CudaDevice>(gpu);
  Error error = gpu->whileEntered([&] { return cuda->initialize(); });
  device = std::move(cuda);
  return error;
}

Error idxrt::describeCudaStream(int ordinal, void *stream,
                                IdxStreamInfo &info) {
  info = {};
  if (!stream || stream == cudaStreamLegacy)
    return {};
  std::shared_ptr<Gpu> gpu;
  if (Error error = Gpu::get(ordinal, gpu))
    return error;
  return gpu->whileEntered([&]() -> Error {
    if (Error error = getIsCapturing(asStream(stream), info.isCapturing))
      return error;
    if (info.isCapturing)
      return {};
    unsigned long long id = 0;
    RETURN_IF_FAILS(cudaStreamGetId, asStream(stream), &id);
    info.id = id + 1;
    return {};
  });
}

Error idxrt::getCurrentCudaDevice(int &ordinal) {
  return check(cudaGetDevice(&ordinal), "cudaGetDevice");
}

Error idxrt::describeCurrentGpu(GpuProperties &properties) {
  int ordinal = 0, major = 0, minor = 0;
  RETURN_IF_FAILS(cudaGetDevice, &ordinal);
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &major,
                  cudaDevAttrComputeCapabilityMajor, ordinal);
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &minor,
                  cudaDevAttrComputeCapabilityMinor, ordinal);
  properties.chip = major * 10 + minor;
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &properties.multiprocessors,
                  cudaDevAttrMultiProcessorCount, ordinal);
  RETURN_IF_FAILS(cudaDeviceGetAttribute, &properties.l2Bytes,
                  cudaDevAttrL2CacheSize, ordinal);
  return {};
}
