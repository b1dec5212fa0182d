//===- main.c - Calls a function that was compiled ahead of time ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The same program serves every target:
//
//   idx-compile lookup.mlir --target=cuda -o lookup.o
//   cc main.c lookup.o -I. -lidx-runtime -lm
//
//===----------------------------------------------------------------------===//

#include "lookup.h"

#include <stdio.h>
#include <stdlib.h>

static void check(IdxStatus status) {
  if (status == IdxStatusOk)
    return;
  fprintf(stderr, "error: %s\n", idxGetLastError());
  exit(1);
}

static void *upload(IdxContext context, const void *host, size_t size) {
  void *device = NULL;
  check(idxContextAllocate(context, size, &device));
  check(idxContextCopyToDevice(context, device, host, size));
  return device;
}

int main(int argc, char **argv) {
  const float table[3][4] = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, 23}};
  const int64_t ids[2] = {argc > 1 ? strtoll(argv[1], NULL, 10) : 2, -3};

  IdxContext context;
  check(idxContextCreate(LOOKUP_TARGET, /*device=*/0, &context));
  IdxBuffer tableBuffer = {.data = upload(context, table, sizeof(table)),
                           .elementType = IdxElementF32,
                           .rank = 2,
                           .shape = {3, 4},
                           .strides = {4, 1}};
  IdxBuffer idsBuffer = {.data = upload(context, ids, sizeof(ids)),
                         .elementType = IdxElementI64,
                         .rank = 1,
                         .shape = {2},
                         .strides = {1}};

  IdxBuffer result;
  check(lookup_rows(context, &tableBuffer, &idsBuffer, 0.5F, &result));
  // A GPU reports a bad index here.
  check(idxContextSynchronize(context));

  float rows[2][4];
  check(idxContextCopyToHost(context, rows, result.data, sizeof(rows)));
  for (int row = 0; row < 2; ++row)
    printf("%g %g %g %g\n", rows[row][0], rows[row][1], rows[row][2],
           rows[row][3]);

  check(idxContextFree(context, result.allocation));
  // This frees the arguments too.
  idxContextDestroy(context);
  return 0;
}
