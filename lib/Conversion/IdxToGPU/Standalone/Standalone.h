//===- Standalone.h - Code that needs no idx runtime ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STANDALONE_H
#define IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STANDALONE_H

#include "Conversion/IdxToGPU/Plan/Plan.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::idx::kernels {

/// Replaces `op`, an idx op on memrefs, by ops of upstream's dialects alone.
/// Fails with a diagnostic if its function has an unfit status buffer.
LogicalResult lowerStandalone(Operation *op, const PlannerOptions &options,
                              bool printsPlans, RewriterBase &rewriter);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_STANDALONE_STANDALONE_H
