//===- NoCudaDevice.cpp - The cuda target without the Toolkit -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/CudaDevice.h"

using namespace idxrt;

static Error missingToolkit() {
  return {IdxStatusUnavailable,
          "the target 'cuda' is unavailable: idx was built without the CUDA "
          "Toolkit. Install Toolkit 13 and build again, or use 'cuda-sim'"};
}

Error idxrt::createCudaDevice(int, std::unique_ptr<Device> &) {
  return missingToolkit();
}

Error idxrt::describeCudaStream(int, void *, IdxStreamInfo &) {
  return missingToolkit();
}

Error idxrt::getCurrentCudaDevice(int &) { return missingToolkit(); }
Error idxrt::describeCurrentGpu(GpuProperties &) { return missingToolkit(); }

void idxrt::unloadCudaLibrary(void *) {}
