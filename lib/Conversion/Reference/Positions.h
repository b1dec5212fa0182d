//===- Positions.h - Results that are positions ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function returns the new values of destinations, as in `Arrays.h`.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_REFERENCE_POSITIONS_H
#define IDX_LIB_CONVERSION_REFERENCE_POSITIONS_H

#include "Conversion/Reference/Indexer.h"

namespace mlir::idx::loops {

/// Returns the `arg` of `op`, given the `result` of its data.
Value findWinners(ImplicitLocOpBuilder &b, ScatterOpInterface op,
                  Indexer &indexer, Value result);

Value findSegmentIds(ImplicitLocOpBuilder &b, SegmentIdsOp op);
SmallVector<Value> findSegmentOffsets(ImplicitLocOpBuilder &b,
                                      SegmentOffsetsOp op);

} // namespace mlir::idx::loops

#endif // IDX_LIB_CONVERSION_REFERENCE_POSITIONS_H
