//===- Source.h - What is to be compiled, and how -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_SOURCE_H
#define IDX_LIB_COMPILER_SOURCE_H

#include "Runtime/Core/Device.h"

namespace mlir::idx {

struct Source {
  enum class Part {
    Everything,
    /// All but the kernels of "cuda", which wait for their first launch.
    AllButKernels,
    /// The text is one of those kernels.
    Kernel,
  };

  std::string text;
  std::string name;
  idxrt::Target target = idxrt::Target::Cpu;
  std::string options;
  /// Empty for none.
  std::string cacheDirectory;
  /// Starts the names of an object file's functions. Empty for code that runs
  /// in this process.
  std::string prefix;
  Part part = Part::Everything;
};

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_SOURCE_H
