//===- CudaDevice.h - The cuda target -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In a build without the CUDA Toolkit, these say that it is missing.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_CUDADEVICE_H
#define IDX_LIB_RUNTIME_CUDA_CUDADEVICE_H

#include "Runtime/Core/Device.h"

namespace idxrt {

Error createCudaDevice(int ordinal, std::unique_ptr<Device> &device);

Error describeCudaStream(int ordinal, void *stream, IdxStreamInfo &info);
Error getCurrentCudaDevice(int &ordinal);

struct GpuProperties {
  /// Such as 90 for sm_90.
  int chip = 0;
  int multiprocessors = 0;
  int l2Bytes = 0;
};

/// Gets those of the calling thread's CUDA device.
Error describeCurrentGpu(GpuProperties &properties);

/// Gives up a library that a CUDA device's `launch` loaded. It does not wait.
void unloadCudaLibrary(void *library);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CUDA_CUDADEVICE_H
