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

/// Checks the op that starts with `op`, and fills in `plan`.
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
Error planOp(CallPlanner &planner, const IdxFusedSum &op);
Error planOp(CallPlanner &planner, const IdxScatterReduce &op);
Error planOp(CallPlanner &planner, const IdxSegmentIds &op);
Error planOp(CallPlanner &planner, const IdxSegmentReduce &op);
Error planOp(CallPlanner &planner, const IdxEmbeddingBag &op);
Error planOp(CallPlanner &planner, const IdxScatterSoftmax &op);
Error planOp(CallPlanner &planner, const IdxScatterLogSumExp &op);
Error planOp(CallPlanner &planner, const IdxCompactSum &op);

//===----------------------------------------------------------------------===//
// Parts that several ops share
//===----------------------------------------------------------------------===//

/// `result` has the addressed shape.
void addGather(CallPlanner &planner, const Array &table, const Indexing &rows,
               const Array &result);

/// Adds the order of `rows`, as a result or a temporary.
Expected<const Array &> addSort(CallPlanner &planner, const Indexing &rows,
                                bool isResult);

/// The arrays of a scatter. `out` starts as the destination, unless that is
/// zeros.
struct ScatterArrays {
  const Array *updates;
  const Array *out;
  const Array *order = nullptr;
  const Array *arg = nullptr;
};

/// Checks the updates against `rows` and `op`. Of `op`, it ignores the
/// addressing and the expression.
Error addScatter(CallPlanner &planner, const IdxScatterReduce &op,
                 const Indexing &rows, const ScatterArrays &arrays,
                 bool startsAsZeros = true);

/// Takes the operands that are left, which are the indices and any order, and
/// adds the results. `dest` is null for zeros. `getUpdates` is asked for an
/// array of the addressed shape.
Error finishScatter(
    CallPlanner &planner, const IdxScatterReduce &op, Array *dest,
    function_ref<Expected<const Array &>(const Indexing &)> getUpdates);

/// Plans a scatter that has an expression.
Error planFusedScatter(CallPlanner &planner, const IdxScatterReduce &op);

/// Computes `terms` into `result`, as ops that the compiler fuses. A gather
/// without indices takes `ownIndices`.
Error addExpression(CallPlanner &planner, ArrayRef<IdxTerm> terms,
                    ArrayRef<const Array *> inputs, const Array &result,
                    ArrayRef<const Array *> ownIndices = {});

void addSegmentIds(CallPlanner &planner, const Array &offsets,
                   const Array &ids);

/// Reduces into zeros at `ids`, and leaves out the positions of no segment.
Error addSegmentScatter(CallPlanner &planner, IdxScatterReduce op,
                        const Array &ids, int64_t axis,
                        const ScatterArrays &arrays);

Error addSliceGrad(CallPlanner &planner, const Array &outGrad,
                   const IdxSlice *slices, size_t numSlices,
                   const Array &result);

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_PLANNERS_H
