//===- Lower.h - From ops to descriptions ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWER_H

#include "Conversion/IdxToGPU/Emit/Launch.h"
#include "Conversion/IdxToGPU/Scatter/ScatterDescription.h"

namespace mlir::idx::kernels {

/// Emits what replaces `lowering.op`, an op of the idx dialect.
void lowerIdxOp(Lowering &lowering);
void lowerIndexPutGrad(Lowering &lowering, IndexPutGradOp op);

/// Fails with a diagnostic unless `lowerUpstreamOp` can take `op`.
LogicalResult checkUpstreamOp(Operation *op);

/// Emits what replaces `lowering.op`, a copy or a `linalg` op.
void lowerUpstreamOp(Lowering &lowering);
void lowerToLoops(Lowering &lowering);

/// Replaces the runtime's sorts, lists and clears within `ops` by kernels.
void lowerLibraryCalls(ArrayRef<Operation *> ops, KernelModule &module,
                       const PlannerOptions &options);

void lowerSegments(Lowering &lowering, SegmentIdsOp op);
void lowerSegments(Lowering &lowering, SegmentOffsetsOp op);

/// Writes the `arg` of a scatter whose `dest` holds its result.
void lowerArg(Lowering &lowering, const Addressing &addressing,
              const Array &dest, ReaderFactory makeUpdates,
              const ScatterClauses &clauses);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_LOWER_LOWER_H
