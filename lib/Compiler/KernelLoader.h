//===- KernelLoader.h - Compiles each kernel when it first runs -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_KERNELLOADER_H
#define IDX_LIB_COMPILER_KERNELLOADER_H

#include "Compiler/Compiler.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace mlir::idx {

/// Holds the deferred kernels of one executable.
class KernelLoader {
public:
  KernelLoader(const Source &source, std::vector<DeferredKernel> deferred);
  ~KernelLoader();

  /// Stands in for `idxrtLaunch`. The loader is in `library`.
  static void launch(const void *image, void **library, const char *name,
                     void **kernel, int64_t blocks, int64_t threads,
                     int64_t sharedBytes, int64_t startsEarly,
                     void **parameters);

private:
  struct Kernel {
    /// Empty once there is PTX.
    std::string bytecode;
    std::string ptx;
    /// What `idxrtLaunch` has loaded.
    void *library = nullptr;
    void *function = nullptr;
  };

  idxrt::Error getCompiled(StringRef name, Kernel *&kernel);

  /// How to compile a kernel; it has no text.
  Source settings;
  std::mutex mutex;
  llvm::StringMap<Kernel> kernels;
};

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_KERNELLOADER_H
