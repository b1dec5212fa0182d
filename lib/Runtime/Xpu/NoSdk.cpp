//===- NoSdk.cpp - The xpu target of a build without the SDK --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/XpuDevice.h"

using namespace idxrt;

Error xpu::createSdkDevice(int, std::unique_ptr<Device> &) {
  return {IdxStatusUnavailable,
          "the target 'xpu' is unavailable: idx was built without the XPU SDK. "
          "Build again with IDX_XPU_SDK set, or use 'xpu-sim'"};
}
