//===- Options.h - The options of each target -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_OPTIONS_H
#define IDX_LIB_COMPILER_OPTIONS_H

#include "Compiler/Source.h"
#include "idx/Pipelines.h"

namespace mlir::idx {

/// The options of the target "cpu".
struct CPUOptions : CPUPipelineOptions {
  Option<std::string> processor{
      *this, "processor",
      llvm::cl::desc("LLVM's name of the processor, or generic or native")};
};

idxrt::Error parseOptions(const Source &source, detail::PassOptions &options);

/// Makes the options of `source` describe hardware, if its target has any. If
/// they name no chip or architecture, that is the calling thread's device.
idxrt::Error chooseHardware(Source &source);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_OPTIONS_H
