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

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_EMIT_EMITTERS_H
