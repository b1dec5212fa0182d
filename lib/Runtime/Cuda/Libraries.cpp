//===- Libraries.cpp - The loaded kernels of programs ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/Libraries.h"

#include "Runtime/Cuda/CudaDevice.h"
#include "Runtime/Cuda/Gpu.h"

#include <mutex>
#include <set>
#include <utility>
#include <vector>

using namespace idxrt;

namespace {
struct Libraries {
  /// Held while a library loads, which waits for the GPU.
  std::mutex loading;

  /// Guards the rest.
  std::mutex mutex;
  std::set<void *> captured;
  std::set<std::string, std::less<>> capturedConstants;
  /// Those whose programs are gone.
  std::vector<void *> retired;
};
} // namespace

/// Programs may be destroyed at exit, in any order.
static Libraries &getLibraries() {
  static auto &libraries = *new Libraries;
  return libraries;
}

void cuda::keepForGraphs(void *library) {
  std::scoped_lock lock(getLibraries().mutex);
  getLibraries().captured.insert(library);
}

const void *cuda::keepForGraphs(const void *constant, size_t size) {
  std::scoped_lock lock(getLibraries().mutex);
  return getLibraries()
      .capturedConstants.emplace(static_cast<const char *>(constant), size)
      .first->data();
}

/// Unloading waits for the whole GPU, and holds up all threads' launches. So it
/// is left for the next load, which does that anyway.
void idxrt::unloadCudaLibrary(void *library) {
  std::scoped_lock lock(getLibraries().mutex);
  if (!getLibraries().captured.count(library))
    getLibraries().retired.push_back(library);
}

static std::vector<void *> takeRetired() {
  std::scoped_lock lock(getLibraries().mutex);
  return std::exchange(getLibraries().retired, {});
}

Error cuda::loadKernel(const Launch &launch, void *&kernel) {
  kernel = __atomic_load_n(launch.kernel, __ATOMIC_ACQUIRE);
  if (kernel)
    return {};

  std::scoped_lock lock(getLibraries().loading);
  auto *library = static_cast<cudaLibrary_t>(*launch.library);
  if (!library) {
    // A failure to unload is no fault of this call.
    for (void *retired : takeRetired())
      (void)check(cudaLibraryUnload(static_cast<cudaLibrary_t>(retired)),
                  "cudaLibraryUnload");
    RETURN_IF_FAILS(cudaLibraryLoadData, &library, launch.image, nullptr,
                    nullptr, 0, nullptr, nullptr, 0);
    *launch.library = library;
  }
  cudaKernel_t loaded = nullptr;
  RETURN_IF_FAILS(cudaLibraryGetKernel, &loaded, library, launch.name);
  kernel = loaded;
  __atomic_store_n(launch.kernel, kernel, __ATOMIC_RELEASE);
  return {};
}
