//===- main.c - Gathers and scatters without any IR -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Sends each node's features along the edges of a graph, and sums what arrives.
// The argument is the target:
//
//   cc main.c -lidx && ./a.out cuda
//
//===----------------------------------------------------------------------===//

#include "idx-c/Ops.h"

#include <stdio.h>
#include <stdlib.h>

static void check(IdxStatus status) {
  if (status == IdxStatusOk)
    return;
  fprintf(stderr, "error: %s\n", idxGetLastError());
  exit(1);
}

static size_t countBytes(const IdxBuffer *dense) {
  size_t size = idxElementTypeGetSize(dense->elementType);
  for (int axis = 0; axis < dense->rank; ++axis)
    size *= dense->shape[axis];
  return size;
}

static void upload(IdxContext context, const void *host, IdxBuffer *dense) {
  check(idxContextAllocate(context, countBytes(dense), &dense->data));
  check(idxContextCopyToDevice(context, dense->data, host, countBytes(dense)));
}

/// Runs an op that has two operands and one result. A program that does so
/// often would keep the call.
static IdxBuffer apply(IdxContext context, const IdxOp *op, IdxBuffer data,
                       IdxBuffer index) {
  const IdxBuffer operands[] = {data, index};
  IdxCall call;
  check(
      idxCallCreate(op, operands, 2, context, /*cacheDirectory=*/NULL, &call));
  IdxBuffer result = *idxCallGetResult(call, 0);
  check(idxContextAllocate(context, countBytes(&result), &result.data));
  check(idxCallRun(call, context, operands, 2, &result, 1));
  idxCallDestroy(call);
  return result;
}

int main(int argc, char **argv) {
  const float features[3][2] = {{1, 2}, {10, 20}, {100, 200}};
  const int32_t sources[4] = {0, 1, 2, 0};
  const int32_t targets[4] = {1, 0, 0, 0};

  IdxContext context;
  check(idxContextCreate(argc > 1 ? argv[1] : "cpu", /*device=*/0, &context));
  IdxBuffer nodes = {.elementType = IdxElementF32,
                     .rank = 2,
                     .shape = {3, 2},
                     .strides = {2, 1}};
  IdxBuffer from = {
      .elementType = IdxElementI32, .rank = 1, .shape = {4}, .strides = {1}};
  IdxBuffer to = from;
  upload(context, features, &nodes);
  upload(context, sources, &from);
  upload(context, targets, &to);

  const IdxGather gather = {.op = IDX_OP(Gather)};
  IdxBuffer messages = apply(context, &gather.op, nodes, from);

  const IdxShape shape = {.rank = 2, .extents = {3, 2}};
  const IdxScatterAdd scatter = {.op = IDX_OP(ScatterAdd),
                                 .destination = {.zeros = &shape}};
  IdxBuffer sums = apply(context, &scatter.op, messages, to);
  // A GPU reports a bad index here.
  check(idxContextSynchronize(context));

  float rows[3][2];
  check(idxContextCopyToHost(context, rows, sums.data, sizeof(rows)));
  for (int row = 0; row < 3; ++row)
    printf("%g %g\n", rows[row][0], rows[row][1]);

  // This frees all the buffers too.
  idxContextDestroy(context);
  return 0;
}
