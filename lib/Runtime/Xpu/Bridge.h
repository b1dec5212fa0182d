//===- Bridge.h - From our C ABI to baidu::xpu::api -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bridge is all of idx that sees the vendor's headers. It is built against
// our model of them, and with IDX_XPU_SDK once more against the real ones.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_BRIDGE_H
#define IDX_LIB_RUNTIME_XPU_BRIDGE_H

#include "Runtime/Xpu/XpuDevice.h"
#include "xpu/runtime.h"
#include "xpu/runtime_ex.h"
#include "xpu/xdnn.h"

namespace idxrt::xpu {

namespace api = ::baidu::xpu::api;

class Bridge final : public XpuDevice {
public:
  static Error create(int ordinal, std::unique_ptr<Device> &device);

  explicit Bridge(int ordinal) : ordinal(ordinal) {}
  ~Bridge() override;

  Error enter() override;
  void leave() override;
  Error allocate(size_t size, void *stream, void *&memory) override;
  Error deallocate(void *memory, size_t size, void *stream) override;
  Error clear(void *device, size_t size, void *stream) override;
  Error copyToDevice(void *device, const void *host, size_t size,
                     void *stream) override;
  Error copyToHost(void *host, const void *device, size_t size,
                   void *stream) override;
  Error wait(void *stream) override;
  StatusRecord *getStatus() override { return nullptr; }
  Arch getArch() const override;

#define IDX_XPU_FUNCTION(Result, Name, parameters, arguments)                  \
  Result call##Name parameters override;
#include "ABI/XpuFunctions.def"

private:
  Error initialize();
  Error releaseScratch();

  /// Stops the run, unless `error` is success, and blames the current op.
  void report(Error error);

  /// Reports the status of the operator `name`, unless it is success.
  void check(const char *name, int status);

  int ordinal;
  int previousOrdinal = 0;
  api::Context *context = nullptr;
  std::optional<api::ctx_guard> scratch;
  const char *site = "";
};

template <typename T>
T *at(Address address) {
  return reinterpret_cast<T *>(address);
}

} // namespace idxrt::xpu

#endif // IDX_LIB_RUNTIME_XPU_BRIDGE_H
