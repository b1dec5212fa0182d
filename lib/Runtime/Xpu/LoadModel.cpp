//===- LoadModel.cpp - The xpu-sim target, loaded on demand ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/XpuDevice.h"

#include <dlfcn.h>

using namespace idxrt;

Error xpu::createModelDevice(int ordinal, std::unique_ptr<Device> &device) {
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&createModelDevice), &self);
  std::string path = self.dli_fname;
  path.replace(path.rfind('/') + 1, std::string::npos, "libidx-xpu-sim.so");

  // It is never closed, as its devices may last until the process ends.
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "idxrtCreateXpuModel") : nullptr;
  if (!entry)
    return {IdxStatusUnavailable,
            std::string("the target 'xpu-sim' is unavailable: ") + dlerror()};
  Error error;
  reinterpret_cast<decltype(&idxrtCreateXpuModel)>(entry)(ordinal, &device,
                                                          &error);
  return error;
}
