//===- Planners.h - The planner of each op --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_PLANNERS_H
#define IDX_LIB_FRONTEND_PLANNERS_H

#include "Frontend/Indexing.h"

namespace mlir::idx::frontend {

/// Checks the op that starts with `op`, and fills in `plan`. The plan refers to
/// the terms of an expression, so it must not outlast them.
Error planCall(const IdxOp &op, ArrayRef<IdxBuffer> operands,
               const PlanOptions &options, CallPlan &plan);

Error planOp(CallPlanner &planner, const IdxGather &op);
Error planOp(CallPlanner &planner, const IdxScatterAdd &op);
Error planOp(CallPlanner &planner, const IdxSortIndices &op);
Error planOp(CallPlanner &planner, const IdxIndexPutGrad &op);
Error planOp(CallPlanner &planner, const IdxStridedSliceGrad &op);
Error planOp(CallPlanner &planner, const IdxSelectGrad &op);
Error planOp(CallPlanner &planner, const IdxFusedMap &op);
Error planOp(CallPlanner &planner, const IdxFusedScatterAdd &op);

//===----------------------------------------------------------------------===//
// Parts that the fused ops share with the others
//===----------------------------------------------------------------------===//

/// `result` has the addressed shape.
void addGather(CallPlanner &planner, const Array &table, const Indexing &rows,
               const Array &result);

/// Takes the operands that are left, which are the indices and any order, and
/// adds the result. `dest` is null for zeros. `getUpdates` is asked for an
/// array of the addressed shape.
Error addScatterAdd(
    CallPlanner &planner, const IdxScatterAdd &op, Array *dest,
    function_ref<Expected<const Array &>(ArrayRef<int64_t>)> getUpdates);

Error addSliceGrad(CallPlanner &planner, const Array &outGrad,
                   const IdxSlice *slices, size_t numSlices,
                   const Array &result);

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_PLANNERS_H
