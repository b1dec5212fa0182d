//===- Patterns.h - The patterns of convert-tensor-to-idx -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_TENSOR_PATTERNS_H
#define IDX_LIB_CONVERSION_IMPORT_TENSOR_PATTERNS_H

#include "Conversion/Import/Common/Domain.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::idx {

/// Returns whether `op` is one of upstream's gathers and scatters.
bool isUpstreamIndexing(Operation *op);

/// Returns the type that keeps such an op from being converted, or null.
Type findUnfitType(Operation *op);

/// Converts upstream's gathers and scatters. They leave a bad index undefined,
/// so any `mode` is right.
void populateIndexingPatterns(RewritePatternSet &patterns, OutOfBounds mode);

/// Raises slices that are inserted into zeros, and pairs of selects.
void populateGradientPatterns(RewritePatternSet &patterns);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_IMPORT_TENSOR_PATTERNS_H
