//===- HostDevice.h - The host as a device --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_HOSTDEVICE_H
#define IDX_LIB_RUNTIME_CORE_HOSTDEVICE_H

#include "Runtime/Core/Device.h"

namespace idxrt {

/// The device of the `reference` target, and the base of others on the host.
/// All of its work is done by the time that a method returns.
class HostDevice : public Device {
public:
  Error allocate(size_t size, void *stream, void *&memory) override;
  Error deallocate(void *memory, size_t size, void *stream) override;
  Error clear(void *device, size_t size, void *stream) override;
  Error copyToDevice(void *device, const void *host, size_t size,
                     void *stream) override;
  Error copyToHost(void *host, const void *device, size_t size,
                   void *stream) override;
  StatusRecord *getStatus() override { return &status; }
  int64_t *getAlarm() override { return &alarm; }
  Error takeStatus(StatusRecord &record) override;
  Error run(const SortRows &sort, Workspace &workspace, void *stream) override;
  Error run(const NonZero &nonZero, Workspace &workspace,
            void *stream) override;
  Error launch(const Launch &launch, void *stream) override;

private:
  StatusRecord status{};
  int64_t alarm = 0;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_HOSTDEVICE_H
