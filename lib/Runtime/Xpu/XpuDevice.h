//===- XpuDevice.h - A device that runs XDNN calls ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_XPUDEVICE_H
#define IDX_LIB_RUNTIME_XPU_XPUDEVICE_H

#include "ABI/XpuABI.h"
#include "Runtime/Core/HostDevice.h"

namespace idxrt::xpu {

/// What `Bridge.cpp` implements, once over the SDK and once over the model. It
/// inherits the host's sort, as XPU code sorts on the host.
class XpuDevice : public HostDevice {
public:
  virtual Arch getArch() const = 0;

  /// The stream of the run that makes the next call.
  void *runStream = nullptr;
  /// The first failure of a call, for that run to take.
  Error failure;

#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  virtual Result call##Name parameters = 0;
#include "ABI/XpuFunctions.def"
};

Error createSdkDevice(int ordinal, std::unique_ptr<Device> &device);

/// Loads the model, which is a library of its own beside this one.
Error createModelDevice(int ordinal, std::unique_ptr<Device> &device);

/// The entry point of that library.
extern "C" IDX_CAPI_EXPORTED void
idxrtCreateXpuModel(int ordinal, std::unique_ptr<Device> *device, Error *error);

} // namespace idxrt::xpu

#endif // IDX_LIB_RUNTIME_XPU_XPUDEVICE_H
