//===- Compiler.h - From source text to an executable ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_COMPILER_H
#define IDX_LIB_CAPI_COMPILER_H

#include "Executable.h"
#include "Runtime/Device.h"
#include "Signature.h"

namespace mlir::idx {

/// All that a compilation depends on.
struct Source {
  std::string text;
  std::string name;
  idxrt::Target target;
  std::string options;
};

/// A form of one function for tensor arguments that are not all dense.
struct Specialization {
  bool operator<(const Specialization &other) const {
    return std::tie(function, stridedArguments) <
           std::tie(other.function, other.stridedArguments);
  }

  StringRef function;
  SmallVector<unsigned> stridedArguments;
};

struct Compilation {
  /// The public functions.
  std::vector<Signature> signatures;
  std::unique_ptr<Executable> executable;
  std::string diagnostics;
  std::string ptx;
};

/// Makes the options of `source` name a chip or an architecture, if its target
/// has any: by default, that of the device.
idxrt::Error chooseHardware(Source &source);

/// Compiles all public functions, or only `specialization` if that is not null.
idxrt::Error compile(const Source &source, const Specialization *specialization,
                     Compilation &result);

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_COMPILER_H
