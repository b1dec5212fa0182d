//===- Rewrites.h - The patterns of convert-stablehlo-to-idx --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_STABLEHLO_REWRITES_H
#define IDX_LIB_CONVERSION_IMPORT_STABLEHLO_REWRITES_H

#include "Conversion/Import/Common/Foreign.h"

namespace mlir::idx::hlo {

// To idx.

LogicalResult convertGather(Operation *op, PatternRewriter &rewriter);
LogicalResult convertScatter(Operation *op, PatternRewriter &rewriter);
LogicalResult raisePad(Operation *op, PatternRewriter &rewriter);
LogicalResult raiseSelects(Operation *op, PatternRewriter &rewriter);

// To upstream's dialects.

void populateComputationPatterns(RewritePatternSet &patterns);
void populateMovementPatterns(RewritePatternSet &patterns);

// Parts of ops that both need.

/// Returns the terminator of the one block of `op`, if the block takes and
/// returns so many tensors of rank 0, and has no effects.
Operation *getReturn(Operation *op, size_t numArguments, size_t numResults);

/// Returns the op that computes what the one block of `op` returns, if it
/// takes just the block's two arguments.
Operation *getCombiningOp(Operation *op);

/// Returns the amounts by which `op`, a `pad`, pads each axis.
struct Padding {
  int64_t low;
  int64_t high;
  /// From one element to the next.
  int64_t step;
  /// From the first element to just past the last.
  int64_t span;
};
FailureOr<SmallVector<Padding>> getPadding(Operation *op,
                                           PatternRewriter &rewriter);

} // namespace mlir::idx::hlo

#endif // IDX_LIB_CONVERSION_IMPORT_STABLEHLO_REWRITES_H
