//===- XpuCalls.cpp - What XPU code calls ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ABI/XpuABI.h"

#include "Runtime/Core/Context.h"
#include "Runtime/Xpu/XpuDevice.h"

using namespace idxrt;
using namespace idxrt::xpu;

/// Returns the device of the running context, or null if the run has stopped.
static XpuDevice *getActiveDevice() {
  if (idxrtHasStopped())
    return nullptr;
  Context &context = *Context::getRunning();
  if (isXpu(context.getTarget()))
    return static_cast<XpuDevice *>(&context.getDevice());
  context.stop({IdxStatusInvalidArgument,
                "XPU code needs a context for 'xpu' or 'xpu-sim'"});
  return nullptr;
}

#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  Result xpu::idxrtXpu##Name parameters {                                      \
    XpuDevice *active = getActiveDevice();                                     \
    return active ? active->call##Name arguments : Result();                   \
  }
#include "ABI/XpuFunctions.def"
