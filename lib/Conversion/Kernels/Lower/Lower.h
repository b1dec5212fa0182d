//===- Lower.h - From ops to descriptions ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_LOWER_LOWER_H
#define IDX_LIB_CONVERSION_KERNELS_LOWER_LOWER_H

#include "Conversion/Kernels/Lower/Emitter.h"

namespace mlir::idx::kernels {

/// Emits what replaces `emitter.op`, an op of the idx dialect.
void lowerIdxOp(Emitter &emitter);
void lowerIndexPutGrad(Emitter &emitter, IndexPutGradOp op);

/// Returns whether a kernel can take `operand` of `op`, a copy or a `linalg`
/// op.
bool isKernelOperand(Operation *op, Value operand);

/// Returns whether the kernels of any target may hold `op`, from the body of a
/// `linalg` op. Which `math` ops they may hold depends on the target.
bool canRunInKernel(Operation *op);

/// Emits what replaces `emitter.op`, a copy or a `linalg` op.
void lowerUpstreamOp(Emitter &emitter);
void lowerToLoops(Emitter &emitter);

/// Returns whether `value_grad`, which has `valueExtent` along the masks, is a
/// sum over all that they select.
Bool sumsAlongMasks(IndexPutGradOp op, Int valueExtent);

/// Lists the true elements of the masks of `op`, and checks on the device that
/// their counts broadcast with `indexExtent` and that `valueExtent` fits.
MaskLists emitMaskLists(Emitter &emitter, IndexPutGradOp op, Int indexExtent,
                        std::optional<Int> valueExtent);

void lowerSegments(Emitter &emitter, SegmentIdsOp op);
void lowerSegments(Emitter &emitter, SegmentOffsetsOp op);

/// Writes the `arg` of a scatter whose `dest` holds its result.
void lowerArg(Emitter &emitter, const Addressing &addressing, const Array &dest,
              ReaderFactory makeUpdates, const ScatterClauses &clauses);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_LOWER_LOWER_H
