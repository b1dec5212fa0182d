//===- capi.c - Tests of the C API ----------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Takes a target whose device memory is the host's: cpu or cuda-sim.
//
//===----------------------------------------------------------------------===//

#include "Expect.h"
#include "idx-c/Program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Sums the gathered rows into their places, by way of a temporary.
static const char kSource[] =
    "func.func @sum(%table: tensor<?x2xf32>, %ids: tensor<3xi64>)\n"
    "    -> tensor<4x2xf32> {\n"
    "  %small = tensor.empty() : tensor<3x2xf32>\n"
    "  %rows = idx.gather %table[%ids] into %small\n"
    "      : tensor<?x2xf32>[tensor<3xi64>] into tensor<3x2xf32>\n"
    "  %large = tensor.empty() : tensor<4x2xf32>\n"
    "  %sums = idx.scatter_add %rows into %large[%ids] zero_init\n"
    "      : tensor<3x2xf32> into tensor<4x2xf32>[tensor<3xi64>]\n"
    "  return %sums : tensor<4x2xf32>\n"
    "}\n";

static float table[] = {1, 2, 3, 4, 5, 6, 7, 8};
static int64_t goodIds[] = {3, 0, -1};
static const float kSums[] = {1, 2, 0, 0, 0, 0, 14, 16};
static const IdxBuffer kTable = {table, IdxElementF32, 2, {4, 2}, {2, 1}, NULL};

/// Calls the function of `kSource`, and waits for it.
static IdxStatus call(IdxFunction function, IdxContext context, IdxBuffer rows,
                      int64_t *ids, IdxBuffer *result) {
  IdxBuffer arguments[] = {rows, {ids, IdxElementI64, 1, {3}, {1}, NULL}};
  IdxStatus status =
      idxFunctionCall(function, context, arguments, 2, result, 1);
  return status == IdxStatusOk ? idxContextSynchronize(context) : status;
}

/// Checks and frees a result.
static void expectSums(IdxContext context, IdxBuffer result,
                       const float *sums) {
  float found[8];
  EXPECT(result.elementType == IdxElementF32 && result.rank == 2);
  EXPECT(result.shape[0] == 4 && result.shape[1] == 2);
  EXPECT(result.strides[0] == 2 && result.strides[1] == 1);
  EXPECT_OK(idxContextCopyToHost(context, found, result.data, sizeof(found)));
  for (int i = 0; i < 8; ++i)
    EXPECT(found[i] == sums[i]);
  EXPECT_OK(idxContextFree(context, result.allocation));
}

static void testSignature(IdxProgram program, IdxFunction function) {
  EXPECT(idxProgramGetNumFunctions(program) == 1);
  EXPECT(idxProgramGetFunction(program, 0) == function);
  EXPECT(strcmp(idxFunctionGetName(function), "sum") == 0);
  EXPECT(idxFunctionGetNumArguments(function) == 2);
  EXPECT(idxFunctionGetNumResults(function) == 1);

  const IdxValueType *type = idxFunctionGetArgumentType(function, 0);
  EXPECT(type->kind == IdxValueTensor && type->rank == 2 && !type->isWritten);
  EXPECT(type->shape[0] == IDX_DYNAMIC && type->shape[1] == 2);
  EXPECT(strcmp(idxElementTypeGetName(type->elementType), "f32") == 0);
  EXPECT(idxFunctionGetResultType(function, 0)->shape[0] == 4);
  const IdxIndexUse *use = idxFunctionGetIndexUse(function, 1);
  EXPECT(use->staticBound == 4 && use->addressesDynamicExtent);

  EXPECT(!idxFunctionGetIndexUse(function, 0));
  EXPECT(!idxProgramGetFunction(program, 1));
  EXPECT(!idxFunctionGetArgumentType(function, 2));
  EXPECT(!idxFunctionGetResultType(function, 1));
  EXPECT(!idxElementTypeGetName(-1) && idxElementTypeGetSize(1000) == 0);
}

static void testStrides(IdxFunction function, IdxContext context) {
  static const struct {
    int first;
    int64_t strides[2];
    float sums[8];
  } kLayouts[] = {{0, {2, 1}, {1, 2, 0, 0, 0, 0, 14, 16}},
                  {0, {1, 4}, {1, 5, 0, 0, 0, 0, 8, 16}},
                  {7, {-2, -1}, {8, 7, 0, 0, 0, 0, 4, 2}},
                  {1, {0, 1}, {2, 3, 0, 0, 0, 0, 4, 6}}};
  for (size_t i = 0; i < sizeof(kLayouts) / sizeof(*kLayouts); ++i) {
    IdxBuffer view = kTable, result;
    view.data = table + kLayouts[i].first;
    memcpy(view.strides, kLayouts[i].strides, sizeof(kLayouts[i].strides));
    EXPECT_OK(call(function, context, view, goodIds, &result));
    expectSums(context, result, kLayouts[i].sums);
  }
}

static void testBadCalls(IdxFunction function, IdxContext context) {
  IdxBuffer bad = kTable, result;
  bad.elementType = IdxElementI32;
  EXPECT_ERROR(call(function, context, bad, goodIds, &result),
               IdxStatusTypeError, "element type f32, but has i32");
  bad = kTable;
  bad.shape[1] = 1;
  EXPECT_ERROR(call(function, context, bad, goodIds, &result),
               IdxStatusShapeError, "extent 2 on axis 1, but has 1");
  bad = kTable;
  bad.data = (char *)table + 1;
  EXPECT_INVALID(call(function, context, bad, goodIds, &result),
                 "aligned to 4");
  EXPECT_INVALID(idxFunctionCall(function, context, &kTable, 1, &result, 1),
                 "takes 2 arguments");
  EXPECT_INVALID(idxContextFree(context, table), "not an allocation");

  int64_t badIds[] = {0, 4, 1};
  EXPECT_ERROR(call(function, context, kTable, badIds, &result),
               IdxStatusIndexError, "sum.mlir:4:11: 'idx.gather' op index 4");
  EXPECT_OK(call(function, context, kTable, goodIds, &result));
  expectSums(context, result, kSums);
}

/// Hands out blocks of an arena, and refuses the request numbered `failAt`.
typedef struct Pool {
  int requests, live, failAt;
  size_t used;
  char arena[1 << 20];
} Pool;

static Pool pool;

static void *allocate(void *userData, size_t size, void *stream) {
  EXPECT(userData == &pool && stream == pool.arena && size > 0);
  if (++pool.requests == pool.failAt)
    return NULL;
  size_t start = pool.used + -(uintptr_t)(pool.arena + pool.used) % 16;
  pool.used = start + size;
  EXPECT(pool.used <= sizeof(pool.arena));
  ++pool.live;
  return pool.arena + start;
}

static bool isInPool(void *memory) {
  return (uintptr_t)memory - (uintptr_t)pool.arena < pool.used;
}

static void deallocate(void *userData, void *memory, void *stream) {
  EXPECT(userData == &pool && stream == pool.arena && isInPool(memory));
  EXPECT(--pool.live >= 0);
}

static void testAllocator(IdxFunction function, const char *target) {
  IdxContext context;
  IdxBuffer result;
  IdxAllocator allocator = {allocate, deallocate, &pool};
  EXPECT_OK(idxContextCreate(target, 0, &context));
  EXPECT_OK(idxContextSetAllocator(context, &allocator));
  // These targets only pass the stream on, so any address will do.
  EXPECT_OK(idxContextSetStream(context, pool.arena));

  EXPECT_OK(call(function, context, kTable, goodIds, &result));
  int requests = pool.requests;
  EXPECT(requests >= 2 && pool.live == 1 && isInPool(result.data));
  expectSums(context, result, kSums);
  EXPECT(pool.live == 0);

  for (int request = 1; request <= requests; ++request) {
    pool.failAt = pool.requests + request;
    EXPECT_ERROR(call(function, context, kTable, goodIds, &result),
                 IdxStatusOutOfMemory, "out of memory");
    EXPECT(pool.live == 0);
    EXPECT_OK(call(function, context, kTable, goodIds, &result));
    expectSums(context, result, kSums);
  }

  // Memory goes back where it came from, at the latest with its context.
  EXPECT_OK(call(function, context, kTable, goodIds, &result));
  EXPECT_OK(idxContextSetAllocator(context, NULL));
  EXPECT_OK(call(function, context, kTable, goodIds, &result));
  EXPECT(pool.live == 1 && !isInPool(result.data));
  idxContextDestroy(context);
  EXPECT(pool.live == 0);
}

static void testDiagnostics(IdxFunction function, const char *target) {
  IdxProgram program;
  EXPECT_ERROR(
      idxProgramCompile(kSource, 20, "cut.mlir", target, NULL, &program),
      IdxStatusCompileError, "cut.mlir:1:");
  EXPECT(!program);
  EXPECT_OK(idxProgramCompile(kSource, strlen(kSource), NULL, "cuda",
                              "chip=sm_80 print-plan", &program));
  EXPECT(strstr(idxProgramGetDiagnostics(program), "remark: dest: strategy"));
  EXPECT(strstr(idxProgramGetPTX(program), ".target sm_80"));
  idxProgramDestroy(program);

  IdxContext other;
  IdxBuffer result;
  EXPECT_INVALID(idxContextCreate(target, 1, &other), "must be 0, but is 1");
  EXPECT_OK(
      idxContextCreate(strcmp(target, "cpu") ? "cpu" : "cuda-sim", 0, &other));
  EXPECT_INVALID(call(function, other, kTable, goodIds, &result),
                 "was compiled for the target");
  idxContextDestroy(other);
}

static void testNulls(IdxFunction function, IdxContext context) {
  IdxProgram program;
  IdxBuffer result;
  void *memory;
  IdxAllocator incomplete = {allocate, NULL, NULL};
  EXPECT_INVALID(idxProgramCompile(NULL, 0, NULL, "cpu", NULL, &program),
                 "'source'");
  EXPECT_INVALID(idxProgramCompile("", 0, NULL, NULL, NULL, &program),
                 "'target'");
  EXPECT_INVALID(idxProgramCompile("", 0, NULL, "cpu", NULL, NULL),
                 "'program'");
  EXPECT_INVALID(call(NULL, context, kTable, goodIds, &result), "'function'");
  EXPECT_INVALID(call(function, NULL, kTable, goodIds, &result), "'context'");
  EXPECT_INVALID(call(function, context, kTable, goodIds, NULL), "'results'");
  EXPECT_INVALID(call(function, context, kTable, NULL, &result), "not null");
  EXPECT_INVALID(idxFunctionCall(function, context, NULL, 2, &result, 1),
                 "'arguments'");
  EXPECT_INVALID(idxProgramLookupFunction(NULL, NULL, &function), "'program'");
  EXPECT_INVALID(idxContextCreate(NULL, 0, &context), "'target'");
  EXPECT_INVALID(idxContextSetStream(NULL, NULL), "'context'");
  EXPECT_INVALID(idxContextSetAllocator(context, &incomplete), "'deallocate'");
  EXPECT_INVALID(idxContextSynchronize(NULL), "'context'");
  EXPECT_INVALID(idxContextRun(context, NULL, NULL), "'body'");
  EXPECT_INVALID(idxContextAllocate(NULL, 1, &memory), "'context'");
  EXPECT_INVALID(idxContextCopyToHost(context, NULL, table, 1), "'host'");
  EXPECT_OK(idxContextFree(context, NULL));
  EXPECT(idxProgramGetNumFunctions(NULL) == 0 && !*idxProgramGetPTX(NULL));
  EXPECT(!idxFunctionGetArgumentType(NULL, 0) && !*idxFunctionGetName(NULL));
  idxProgramDestroy(NULL);
  idxContextDestroy(NULL);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  const char *target = argv[1];
  IdxProgram program;
  IdxFunction function;
  IdxContext context;
  // Without fusion the program has scratch, for the allocator to see.
  EXPECT_OK(idxProgramCompile(kSource, strlen(kSource), "sum.mlir", target,
                              "fuse=false", &program));
  EXPECT_OK(idxProgramLookupFunction(program, NULL, &function));
  EXPECT_OK(idxContextCreate(target, 0, &context));

  testSignature(program, function);
  testStrides(function, context);
  testBadCalls(function, context);
  testAllocator(function, target);
  testDiagnostics(function, target);
  testNulls(function, context);

  idxContextDestroy(context);
  idxProgramDestroy(program);
  return 0;
}
