//===- Emitters.h - From descriptions to kernels --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each of these plans its description, and emits the kernels and the host code
// around them. `subject` names the result in a printed plan.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_EMIT_EMITTERS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_EMIT_EMITTERS_H

#include "Conversion/IdxToGPU/Emit/Launch.h"

namespace mlir::idx::kernels {

void emitMap(Lowering &lowering, StringRef subject, const MapDescription &map);

/// Writes `source` to `dest`, which has the shape of its space.
void emitMap(Lowering &lowering, StringRef subject, const Array &dest,
             ReaderFactory makeSource);

/// Reads the sources of `outputs` at `points`, and then writes them all.
void writeOutputs(Kernel &kernel, ArrayRef<Output> outputs,
                  ArrayRef<Point> points);

/// Writes `table[indices]` to `dest`.
void emitGather(Lowering &lowering, const Addressing &addressing,
                const Array &table, const Array &dest);

/// Sums `source` from the shape `full` down to `dest`, which has the same rank.
/// The same pass writes `maps`, which have the shape `full`.
void emitSum(Lowering &lowering, StringRef subject, const Array &dest,
             ArrayRef<Int> full, ReaderFactory makeSource,
             ArrayRef<MapResult> maps = {});

/// Like `emitSum`, in an order that is faster for short rows.
void emitRowSums(Lowering &lowering, const Array &dest, ArrayRef<Int> full,
                 ReaderFactory makeSource);

/// Launches a kernel that reports bad indices, and runs `body` for the row of
/// each index at least once.
void forEachRow(Lowering &lowering, StringRef name,
                const RowsDescription &indices,
                function_ref<void(Kernel &, const Target &)> body);

/// Reports bad indices, and does nothing else.
void emitIndexCheck(Lowering &lowering, const Addressing &addressing);

/// Kernels check the indices that they use. With no elements, none would.
void checkIndicesIfEmpty(Lowering &lowering, const Addressing &addressing);

/// Returns whether `value_grad`, which has `valueExtent` along the masks, is a
/// sum over all that they select.
Bool sumsAlongMasks(IndexPutGradOp op, Int valueExtent);

/// Lists the true elements of the masks of `op`, and checks on the device that
/// their counts broadcast with `indexExtent` and that `valueExtent` fits.
MaskLists emitMaskLists(Lowering &lowering, IndexPutGradOp op, Int indexExtent,
                        std::optional<Int> valueExtent);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_EMIT_EMITTERS_H
