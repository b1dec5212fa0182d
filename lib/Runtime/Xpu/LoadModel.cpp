//===- LoadModel.cpp - The xpu-sim target, loaded on demand ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/XpuDevice.h"

#include <dlfcn.h>

#include <filesystem>

using namespace idxrt;

static std::string findModel() noexcept {
  Dl_info self{};
  dladdr(reinterpret_cast<void *>(&findModel), &self);
  std::error_code ignored;
  return std::filesystem::canonical(self.dli_fname, ignored)
      .replace_filename("libidx-xpu-sim.so");
}

/// Found at load time, as this library's own path may be relative.
static const std::string modelPath = findModel();

Error xpu::createModelDevice(int ordinal, std::unique_ptr<Device> &device) {
  // It is never closed, as its devices may last until the process ends.
  void *library = dlopen(modelPath.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "idxrtCreateXpuModel") : nullptr;
  if (!entry)
    return {IdxStatusUnavailable,
            std::string("the target 'xpu-sim' is unavailable: ") + dlerror()};
  Error error;
  reinterpret_cast<decltype(&idxrtCreateXpuModel)>(entry)(ordinal, &device,
                                                          &error);
  return error;
}
