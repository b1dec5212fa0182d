//===- Variants.h - The programs of the calls so far ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Calls are of one *kind* if only their sizes differ. The first of a kind is
// compiled for its exact sizes. A later one with other sizes gets a program in
// which those that differed are dynamic, so a kind is compiled at most once
// more than it has sizes, for each of its widths.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_VARIANTS_H
#define IDX_LIB_FRONTEND_VARIANTS_H

#include "Frontend/CallError.h"
#include "Frontend/CallPlan.h"
#include "idx-c/Program.h"

#include <memory>

namespace mlir::idx::frontend {

using SharedProgram = std::shared_ptr<IdxOpaqueProgram>;

struct Variant {
  /// The sizes of a plan, with kDynamic for each that the program leaves open.
  SmallVector<int64_t> known;
  SharedProgram program;
};

/// Returns a variant that serves `plan`, for which it may `compile` a module.
/// `place` names the target and device. Any thread may call it.
Expected<Variant>
getVariant(const CallPlan &plan, StringRef place,
           function_ref<Expected<SharedProgram>(StringRef source)> compile);

void forgetVariants();

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_VARIANTS_H
