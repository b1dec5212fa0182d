//===- SimDevice.h - The cuda-sim target ----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_SIM_SIMDEVICE_H
#define IDX_LIB_RUNTIME_SIM_SIMDEVICE_H

#include "Runtime/Core/Device.h"

namespace idxrt {

std::unique_ptr<Device> createSimDevice();

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_SIM_SIMDEVICE_H
