//===- Exit.h - How the tools end -----------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_TOOLS_EXIT_H
#define IDX_TOOLS_EXIT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/WithColor.h"

namespace idx {

/// Prints `error`, if it is one, and returns the exit status.
inline int exitWith(llvm::Error error, llvm::StringRef tool) {
  if (!error)
    return 0;
  // The compiler's diagnostics say for themselves that they are errors.
  std::string message = toString(std::move(error));
  llvm::outs().flush();
  if (llvm::StringRef(message).contains(": error: "))
    llvm::errs() << message << '\n';
  else
    llvm::WithColor::error(llvm::errs(), tool) << message << '\n';
  return 1;
}

} // namespace idx

#endif // IDX_TOOLS_EXIT_H
