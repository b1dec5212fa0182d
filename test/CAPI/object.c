//===- object.c - Tests functions that were compiled ahead of time --------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expect.h"
#include "compiled.h"

#include <string.h>

static IdxBuffer getVector(void *data, IdxElementType type, int64_t size,
                           int64_t stride) {
  return (IdxBuffer){.data = data,
                     .elementType = type,
                     .rank = 1,
                     .shape = {size},
                     .strides = {stride}};
}

static void testScalars(IdxContext context) {
  const uint16_t threeInBF16 = 0x4040;
  IdxBuffer sum, half;
  EXPECT_OK(compiled_scalars(context, true, -20, 300, threeInBF16, 0.5F,
                             4000.25, &sum, &half));
  EXPECT(*(double *)sum.data == 1 - 20 + 300 + 0.5 + 4000.25);
  EXPECT(*(double *)half.data == 3);
  EXPECT_OK(idxContextFree(context, sum.allocation));
  EXPECT_OK(idxContextFree(context, half.allocation));
}

static void testMemRefs(IdxContext context) {
  // In bf16, 1 + 2 is 3.
  uint16_t updates[] = {0x3f80, 0xffff, 0x4000}, dest[] = {0, 0};
  int32_t ids[] = {1, -1};
  IdxBuffer everyOther = getVector(updates, IdxElementBF16, 2, 2);
  IdxBuffer where = getVector(ids, IdxElementI32, 2, 1);
  IdxBuffer sums = getVector(dest, IdxElementBF16, 2, 1);
  EXPECT_OK(compiled_add(context, &everyOther, &where, &sums));
  EXPECT(dest[0] == 0 && dest[1] == 0x4040);

  EXPECT(compiled_add(context, &sums, &where, &sums) ==
         IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "must not overlap argument #0"));
  where.shape[0] = 1;
  EXPECT(compiled_add(context, &everyOther, &where, &sums) ==
         IdxStatusShapeError);
}

static void testRefusals(IdxContext context) {
  int32_t data[] = {1, 2, 3};
  IdxBuffer dense = getVector(data, IdxElementI32, 2, 1), result;
  EXPECT(compiled_copy(NULL, &dense, &result) == IdxStatusInvalidArgument);
  EXPECT(compiled_copy(context, NULL, &result) == IdxStatusInvalidArgument);
  EXPECT(compiled_copy(context, &dense, NULL) == IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "result #0 of 'copy' must not be null"));

  IdxBuffer floats = getVector(data, IdxElementF32, 2, 1);
  EXPECT(compiled_copy(context, &floats, &result) == IdxStatusTypeError);
  IdxBuffer spaced = getVector(data, IdxElementI32, 2, 2);
  EXPECT(compiled_copy(context, &spaced, &result) == IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "argument #0 of 'copy' must be dense"));

  IdxContext other;
  EXPECT_OK(idxContextCreate("cuda-sim", 0, &other));
  EXPECT(compiled_copy(other, &dense, &result) == IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "compiled for the target 'cpu'"));
  idxContextDestroy(other);
}

// What a function of an object file calls. Its first word is the version.
IdxStatus idxrtCall(const int64_t *function, IdxContext context,
                    void **operands);

static void testOtherVersion(IdxContext context) {
  const int64_t version = 0;
  EXPECT(idxrtCall(&version, context, NULL) == IdxStatusInvalidArgument);
  EXPECT(strstr(idxGetLastError(), "is for version 0 of the runtime's"));
}

int main(void) {
  IdxContext context;
  EXPECT_OK(idxContextCreate(COMPILED_TARGET, 0, &context));
  testScalars(context);
  testMemRefs(context);
  testRefusals(context);
  testOtherVersion(context);
  idxContextDestroy(context);
  return 0;
}
