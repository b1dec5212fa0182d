//===- Conversions.h - The patterns of convert-torch-to-idx ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_TORCH_CONVERSIONS_H
#define IDX_LIB_CONVERSION_IMPORT_TORCH_CONVERSIONS_H

#include "Conversion/Import/Common/Foreign.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::idx::torch {

inline constexpr StringLiteral kScatterNames[] = {"iree_linalg_ext.scatter",
                                                  "tm_tensor.scatter"};

LogicalResult convertScatter(Operation *op, PatternRewriter &rewriter,
                             OutOfBounds mode);

/// Returns whether the body of `op` extracts at positions that it reads.
bool gathers(linalg::GenericOp op);

/// Makes an input of each element that the body of `op` extracts.
LogicalResult hoistExtractions(linalg::GenericOp op, PatternRewriter &rewriter,
                               OutOfBounds mode);

/// Gives `op` a loop for each coordinate into which its body divides its one
/// loop, and hoists what it extracts there.
LogicalResult unflatten(linalg::GenericOp op, PatternRewriter &rewriter,
                        OutOfBounds mode);

} // namespace mlir::idx::torch

#endif // IDX_LIB_CONVERSION_IMPORT_TORCH_CONVERSIONS_H
