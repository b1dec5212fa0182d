//===- Compiler.h - From source text to machine code ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_COMPILER_H
#define IDX_LIB_COMPILER_COMPILER_H

#include "Compiler/MachineCode.h"
#include "Compiler/Signature.h"
#include "Runtime/Core/Device.h"

namespace mlir::idx {

/// What is to be compiled, and how.
struct Source {
  std::string text;
  std::string name;
  idxrt::Target target = idxrt::Target::Cpu;
  std::string options;
  /// Empty for none.
  std::string cacheDirectory;
  /// Starts the names of an object file's functions. Empty for code that runs
  /// in this process.
  std::string prefix;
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
  /// Has an entry for each of them, in order.
  MachineCode code;
  std::string diagnostics;
  std::string ptx;
};

/// Makes the options of `source` name a chip or an architecture, if its target
/// has any: by default, that of the device.
idxrt::Error chooseHardware(Source &source);

/// Compiles all public functions, or only `specialization` if that is not null.
idxrt::Error compile(const Source &source, const Specialization *specialization,
                     Compilation &result);

using StageVisitor = function_ref<void(StringRef pass, const std::string &ir)>;

/// Compiles `source`, and shows the module after each pass that changes it.
idxrt::Error visitStages(const Source &source, StageVisitor visit);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_COMPILER_H
