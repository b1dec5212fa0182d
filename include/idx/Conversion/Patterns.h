//===- Patterns.h - The patterns of the conversions -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_CONVERSION_PATTERNS_H
#define IDX_CONVERSION_PATTERNS_H

#include "idx/Conversion/Passes.h"
#include "idx/Dialect/IR/Idx.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::idx {

// These change more than the op that they match. So they suit a greedy driver
// on a module, but no dialect conversion. The dialects that their passes depend
// on must be loaded.

/// Adds the patterns of `--convert-stablehlo-to-idx`.
void populateStablehloToIdxPatterns(RewritePatternSet &patterns);

/// Adds those of `--convert-tensor-to-idx`. `mode` is what a bad index does.
void populateTensorToIdxPatterns(RewritePatternSet &patterns,
                                 OutOfBounds mode = OutOfBounds::Error);

/// Adds those of `--convert-torch-to-idx`.
void populateTorchToIdxPatterns(RewritePatternSet &patterns,
                                OutOfBounds mode = OutOfBounds::Error);

/// Adds those of `--convert-idx-to-gpu=standalone`.
void populateIdxToGPUPatterns(RewritePatternSet &patterns,
                              ConvertIdxToGPUPassOptions options = {});

} // namespace mlir::idx

#endif // IDX_CONVERSION_PATTERNS_H
