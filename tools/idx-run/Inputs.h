//===- Inputs.h - Arguments from the command line -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_IDX_RUN_INPUTS_H
#define IDX_TOOLS_IDX_RUN_INPUTS_H

#include "HostArray.h"

namespace idxrun {

struct InputOptions {
  /// For the first arguments, each "FILE.npy", a number, "random" or
  /// "random:2x3". The other arguments are random.
  llvm::ArrayRef<std::string> inputs;
  /// What a random array has for a dynamic extent, and a random `index` is.
  int64_t dynamicExtent;
  uint64_t seed;
};

/// Returns the number that all of `text` spells, unless `format` would round it
/// to 0 or to an infinity.
std::optional<double> parseReal(llvm::StringRef text,
                                const llvm::fltSemantics &format);

llvm::Expected<std::vector<HostArray>> makeInputs(IdxFunction function,
                                                  const InputOptions &options);

} // namespace idxrun

#endif // IDX_TOOLS_IDX_RUN_INPUTS_H
