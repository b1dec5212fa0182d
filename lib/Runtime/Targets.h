//===- Targets.h - From the name of a target to its device ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_TARGETS_H
#define IDX_LIB_RUNTIME_TARGETS_H

#include "Runtime/Core/Device.h"

#include <string_view>

namespace idxrt {

Error parseTarget(std::string_view name, Target &target);

Error createDevice(Target target, int ordinal, std::unique_ptr<Device> &device);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_TARGETS_H
