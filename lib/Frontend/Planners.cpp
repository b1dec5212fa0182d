//===- Planners.cpp - Finds the planner of an op --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Frontend/Planners.h"

#include <cstring>

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::frontend;

template <typename Description>
static Error planAs(const IdxOp &op, CallPlanner &planner) {
  if (op.size < sizeof(IdxOp) || op.size > sizeof(Description))
    return refuse(IdxStatusInvalidArgument,
                  "the op's 'size' must be from {0} to {1} in this release, "
                  "but is {2}",
                  sizeof(IdxOp), sizeof(Description), op.size);
  // A program that was built for an earlier release lacks the later fields.
  Description description{};
  std::memcpy(&description, &op, op.size);
  return planOp(planner, description);
}

namespace {
struct KnownOp {
  IdxOpKind kind;
  StringLiteral name;
  Error (*plan)(const IdxOp &, CallPlanner &);
};
} // namespace

static constexpr KnownOp kOps[] = {
    {IdxOpGather, "gather", planAs<IdxGather>},
    {IdxOpScatterAdd, "scatter_add", planAs<IdxScatterAdd>},
    {IdxOpSortIndices, "sort_indices", planAs<IdxSortIndices>},
    {IdxOpIndexPutGrad, "index_put_grad", planAs<IdxIndexPutGrad>},
    {IdxOpStridedSliceGrad, "strided_slice_grad", planAs<IdxStridedSliceGrad>},
    {IdxOpSelectGrad, "select_grad", planAs<IdxSelectGrad>},
    {IdxOpFusedMap, "fused_map", planAs<IdxFusedMap>},
    {IdxOpFusedScatterAdd, "fused_scatter_add", planAs<IdxFusedScatterAdd>},
    {IdxOpFusedSum, "fused_sum", planAs<IdxFusedSum>},
    {IdxOpScatterReduce, "scatter_reduce", planAs<IdxScatterReduce>},
    {IdxOpSegmentIds, "segment_ids", planAs<IdxSegmentIds>},
    {IdxOpSegmentReduce, "segment_reduce", planAs<IdxSegmentReduce>},
    {IdxOpEmbeddingBag, "embedding_bag", planAs<IdxEmbeddingBag>},
    {IdxOpScatterSoftmax, "scatter_softmax", planAs<IdxScatterSoftmax>},
    {IdxOpScatterLogSumExp, "scatter_logsumexp", planAs<IdxScatterLogSumExp>},
    {IdxOpCompactSum, "compact_sum", planAs<IdxCompactSum>},
};

Error frontend::planCall(const IdxOp &op, ArrayRef<IdxBuffer> operands,
                         const PlanOptions &options, CallPlan &plan) {
  const KnownOp *known = llvm::find_if(
      kOps, [&](const KnownOp &each) { return each.kind == op.kind; });
  if (known == std::end(kOps))
    return refuse(IdxStatusInvalidArgument,
                  "the op's 'kind' must be an IdxOpKind of this release, but "
                  "is {0}",
                  op.kind);
  plan.name = known->name;
  CallPlanner planner(operands, op.operandNames, options, plan);
  if (Error error = planner.checkOperands())
    return error;
  if (Error error = known->plan(op, planner))
    return error;
  return planner.finish();
}
