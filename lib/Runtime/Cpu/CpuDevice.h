//===- CpuDevice.h - The device of the cpu target -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CPU_CPUDEVICE_H
#define IDX_LIB_RUNTIME_CPU_CPUDEVICE_H

#include "Runtime/Core/HostDevice.h"
#include "Runtime/Cpu/Threads.h"

namespace idxrt {

class CpuDevice final : public HostDevice {
public:
  void prepare(void *memory, size_t size) override;

  using HostDevice::run;
  Error run(const SortRows &sort, Workspace &workspace, void *stream) override;

  Threads threads;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CPU_CPUDEVICE_H
