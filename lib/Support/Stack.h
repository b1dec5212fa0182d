//===- Stack.h - Runs code that may recurse without limit -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_SUPPORT_STACK_H
#define IDX_LIB_SUPPORT_STACK_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::idx {

/// Runs `work` on a thread whose stack has `limit` bytes, and `reserve` more as
/// far as the system grants them. Returns whether it kept within `limit`.
llvm::Expected<bool> runWithinStack(size_t limit, size_t reserve,
                                    llvm::function_ref<void()> work);

} // namespace mlir::idx

#endif // IDX_LIB_SUPPORT_STACK_H
