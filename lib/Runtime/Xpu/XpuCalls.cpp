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

#include <utility>

using namespace idxrt;
using namespace idxrt::xpu;

namespace {
/// One call of the device of the running context.
class Call {
public:
  Call() {
    if (idxrtHasStopped())
      return;
    Context &context = *Context::getRunning();
    if (!isXpu(context.getTarget())) {
      context.stop({IdxStatusInvalidArgument,
                    "XPU code needs a context for 'xpu' or 'xpu-sim'"});
      return;
    }
    device = static_cast<XpuDevice *>(&context.getDevice());
    device->runStream = context.getStream();
  }

  ~Call() {
    if (device)
      Context::getRunning()->stop(std::exchange(device->failure, {}));
  }

  /// Null if the run has stopped.
  XpuDevice *device = nullptr;
};
} // namespace

#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  Result xpu::idxrtXpu##Name parameters {                                      \
    Call call;                                                                 \
    return call.device ? call.device->call##Name arguments : Result();         \
  }
#include "ABI/XpuFunctions.def"
