//===- Compiler.h - From source text to machine code ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_COMPILER_H
#define IDX_LIB_COMPILER_COMPILER_H

#include "Compiler/Kernels.h"
#include "Compiler/MachineCode.h"
#include "Compiler/Signature.h"
#include "Compiler/Source.h"

namespace mlir::idx {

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
  /// A line for each plan, after the place of its op.
  std::string plans;
  /// Those that have yet to be compiled. If there are any, there is no `ptx`.
  std::vector<DeferredKernel> kernels;
  std::string ptx;
};

/// Compiles all public functions, or only `specialization` if that is not null.
idxrt::Error compile(const Source &source, const Specialization *specialization,
                     Compilation &result);

using StageVisitor = function_ref<void(StringRef pass, const std::string &ir)>;

/// Compiles `source`, and shows the module after each pass that changes it.
idxrt::Error visitStages(Source source, StageVisitor visit);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_COMPILER_H
