//===- ops.c - Tests of the C API of the ops ------------------------------===//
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

#include "idx-c/Ops.h"

#include "Expect.h"

#define EXPECT_SHAPE_ERROR(call, text)                                         \
  EXPECT_ERROR(call, IdxStatusShapeError, text)
#define EXPECT_TYPE_ERROR(call, text)                                          \
  EXPECT_ERROR(call, IdxStatusTypeError, text)

static IdxContext context;
static float table[4][2] = {{1, 2}, {3, 4}, {5, 6}, {7, 8}};
static int64_t ids[3] = {3, 0, -1};

static IdxBuffer matrix(void *data, int64_t rows, int64_t width) {
  return (IdxBuffer){data, IdxElementF32, 2, {rows, width}, {width, 1}, NULL};
}

static IdxBuffer indices(void *data, int64_t count) {
  return (IdxBuffer){data, IdxElementI64, 1, {count}, {1}, NULL};
}

static bool areEqual(const float *actual, const float *expected, int count) {
  for (int i = 0; i < count; ++i)
    if (actual[i] != expected[i])
      return false;
  return true;
}

static IdxBuffer inferred[2];

static IdxStatus infer(const IdxOp *op, const IdxBuffer *operands,
                       size_t numOperands) {
  size_t numResults = 2;
  return idxOpInferResults(op, operands, numOperands, inferred, &numResults);
}

static IdxStatus runInto(const IdxOp *op, const IdxBuffer *operands,
                         size_t numOperands, const IdxBuffer *results,
                         size_t numResults) {
  IdxCall call;
  EXPECT_OK(idxCallCreate(op, operands, numOperands, context, NULL, &call));
  IdxStatus status =
      idxCallRun(call, context, operands, numOperands, results, numResults);
  idxCallDestroy(call);
  return status ? status : idxContextSynchronize(context);
}

static IdxStatus run(const IdxOp *op, const IdxBuffer *operands,
                     size_t numOperands, IdxBuffer result) {
  return runInto(op, operands, numOperands, &result, 1);
}

static void testZerosAreSafeDefaults(void) {
  const IdxGather gather = {.op = IDX_OP(Gather)};
  IdxBuffer operands[] = {matrix(table, 4, 2), indices(ids, 3)};
  EXPECT_OK(infer(&gather.op, operands, 2));
  EXPECT(!inferred->data && inferred->elementType == IdxElementF32);
  EXPECT(inferred->rank == 2 && inferred->shape[0] == 3 &&
         inferred->shape[1] == 2 && inferred->strides[0] == 2);

  float rows[6];
  EXPECT_OK(run(&gather.op, operands, 2, matrix(rows, 3, 2)));
  EXPECT(areEqual(rows, (float[]){7, 8, 1, 2, 7, 8}, 6));
  operands[1].data = (int64_t[]){0, 4, 0};
  EXPECT_ERROR(run(&gather.op, operands, 2, matrix(rows, 3, 2)),
               IdxStatusIndexError, "index 4 is out of range");

  const IdxSlice slices[] = {{0}, {.start = 1, .isIndex = true}};
  const IdxStridedSliceGrad grad = {
      IDX_OP(StridedSliceGrad), {2, {3, 2}}, slices, 2};
  const IdxBuffer column = {table, IdxElementF32, 1, {3}, {2}, NULL};
  EXPECT_OK(run(&grad.op, &column, 1, matrix(rows, 3, 2)));
  EXPECT(areEqual(rows, (float[]){0, 1, 0, 3, 0, 5}, 6));
}

static void testScatterInPlace(void) {
  float sums[8] = {0, 0, 1, 1, 2, 2, 3, 3}, other[8];
  IdxScatterAdd scatter = {.op = IDX_OP(ScatterAdd),
                           .destination = {.inPlace = true}};
  const IdxBuffer operands[] = {matrix(sums, 4, 2), matrix(table, 3, 2),
                                indices(ids, 3)};
  EXPECT_OK(run(&scatter.op, operands, 3, operands[0]));
  EXPECT(areEqual(sums, (float[]){3, 4, 1, 1, 2, 2, 9, 11}, 8));
  EXPECT_INVALID(run(&scatter.op, operands, 3, matrix(other, 4, 2)),
                 "the result must have the data and strides of 'dest'");

  scatter.destination.zeros = &(IdxShape){2, {4, 2}};
  EXPECT_INVALID(infer(&scatter.op, operands + 1, 2), "'zeros' must be null");
}

static void testScatterReduce(void) {
  float rows[4];
  int64_t at[4];
  IdxScatterReduce scatter = {.op = IDX_OP(ScatterReduce),
                              .destination = {.zeros = &(IdxShape){2, {2, 2}}},
                              .reduction = IdxReductionMin};
  const IdxBuffer operands[] = {matrix(table, 3, 2),
                                indices((int64_t[]){1, 1, -1}, 3)};
  const IdxBuffer results[] = {matrix(rows, 2, 2),
                               {at, IdxElementI64, 2, {2, 2}, {2, 1}, NULL}};
  // Unlike in Python, the zeros are terms by default.
  EXPECT_OK(run(&scatter.op, operands, 2, results[0]));
  EXPECT(areEqual(rows, (float[]){0, 0, 0, 0}, 4));
  scatter.excludeSelf = scatter.hasArg = true;
  EXPECT_OK(runInto(&scatter.op, operands, 2, results, 2));
  EXPECT(areEqual(rows, (float[]){0, 0, 1, 2}, 4) && at[1] == 3 && at[2] == 0);

  scatter.reduction = IdxReductionMean;
  EXPECT_INVALID(infer(&scatter.op, operands, 2), "have an arg");
  scatter.reduction = 6;
  EXPECT_INVALID(infer(&scatter.op, operands, 2), "must be an IdxReduction");
}

static void testSegments(void) {
  int64_t offsets[] = {1, 1, 3}, found[4];
  const IdxBuffer operands[] = {matrix(table, 4, 2), indices(offsets, 3)};
  const IdxSegmentIds segments = {IDX_OP(SegmentIds), 4};
  EXPECT_OK(run(&segments.op, operands + 1, 1, indices(found, 4)));
  EXPECT(!memcmp(found, (int64_t[]){-1, 1, 1, 2}, sizeof(found)));

  float rows[4];
  const IdxSegmentReduce mean = {IDX_OP(SegmentReduce), 0, IdxReductionMean};
  EXPECT_OK(run(&mean.op, operands, 2, matrix(rows, 2, 2)));
  EXPECT(areEqual(rows, (float[]){0, 0, 4, 5}, 4));

  const IdxEmbeddingBag bag = {
      .op = IDX_OP(EmbeddingBag), .hasPadding = true, .paddingRow = -1};
  const IdxBuffer bags[] = {operands[0], indices((int64_t[]){0, 3, 2}, 3),
                            operands[1]};
  EXPECT_OK(run(&bag.op, bags, 3, matrix(rows, 2, 2)));
  EXPECT(areEqual(rows, (float[]){0, 0, 5, 6}, 4));

  offsets[1] = 0;
  EXPECT_ERROR(run(&mean.op, operands, 2, matrix(rows, 2, 2)),
               IdxStatusIndexError, "must not descend");
}

static void testSoftmax(void) {
  float logits[] = {800, 3, 800}, out[3];
  const IdxBuffer operands[] = {matrix(logits, 3, 1), indices(ids, 3)};
  const IdxScatterSoftmax softmax = {.op = IDX_OP(ScatterSoftmax), .size = 4};
  EXPECT_OK(run(&softmax.op, operands, 2, matrix(out, 3, 1)));
  EXPECT(areEqual(out, (float[]){0.5, 1, 0.5}, 3));

  const IdxScatterLogSumExp total = {.op = IDX_OP(ScatterLogSumExp), .size = 4};
  EXPECT_OK(infer(&total.op, operands, 2));
  EXPECT(inferred->shape[0] == 4 && inferred->shape[1] == 1);
}

static void testSums(void) {
  float sums[6];
  int64_t rows[3], count;
  const IdxCompactSum compact = {IDX_OP(CompactSum), 4};
  const IdxBuffer operands[] = {indices(ids, 3), matrix(table, 3, 2)};
  const IdxBuffer results[] = {indices(rows, 3),
                               matrix(sums, 3, 2),
                               {.data = &count, .elementType = IdxElementI64}};
  EXPECT_OK(runInto(&compact.op, operands, 2, results, 3));
  EXPECT(count == 2 && !memcmp(rows, (int64_t[]){0, 3, 0}, sizeof(rows)));
  EXPECT(areEqual(sums, (float[]){3, 4, 6, 8, 0, 0}, 6));

  const IdxTerm terms[] = {{.kind = IdxTermRead, .elementType = IdxElementF32},
                           {.kind = IdxTermMul, .elementType = IdxElementF32}};
  IdxFusedSum dot = {IDX_OP(FusedSum), {terms, 2}, {2, {3, 2}}, {2, {3, 1}}};
  EXPECT_OK(run(&dot.op, operands + 1, 1, matrix(sums, 3, 1)));
  EXPECT(areEqual(sums, (float[]){5, 25, 61}, 3));
  dot.outShape.extents[0] = 2;
  EXPECT_SHAPE_ERROR(infer(&dot.op, operands + 1, 1), "'outShape' must");
}

static void testSizesThatDifferBecomeDynamic(void) {
  const IdxGather gather = {.op = IDX_OP(Gather)};
  IdxCall calls[3];
  idxCallForgetPrograms();
  for (int count = 1; count <= 3; ++count) {
    const IdxBuffer operands[] = {matrix(NULL, 4, 2), indices(NULL, count)};
    EXPECT_OK(idxCallCreate(&gather.op, operands, 2, context, NULL,
                            &calls[count - 1]));
  }
  idxCallForgetPrograms();
  EXPECT(idxCallGetProgram(calls[1]) == idxCallGetProgram(calls[2]));
  for (int i = 0; i < 2; ++i) {
    IdxFunction function =
        idxProgramGetFunction(idxCallGetProgram(calls[i]), 0);
    const int64_t *rows = idxFunctionGetResultType(function, 0)->shape;
    EXPECT(rows[0] == (i == 0 ? 1 : IDX_DYNAMIC) && rows[1] == 2);
  }

  // A call outlasts the table, and takes only its own shapes.
  float rows[6];
  IdxBuffer operands[] = {matrix(table, 4, 2), indices(ids, 3)};
  IdxBuffer result = matrix(rows, 3, 2);
  EXPECT_OK(idxCallRun(calls[2], context, operands, 2, &result, 1));
  EXPECT_OK(idxContextSynchronize(context));
  EXPECT(rows[5] == 8);
  EXPECT_SHAPE_ERROR(idxCallRun(calls[1], context, operands, 2, &result, 1),
                     "'index' must have the shape (2,), for which the call was "
                     "created, but has (3,)");
  for (int i = 0; i < 3; ++i)
    idxCallDestroy(calls[i]);
}

static void noteEquality(const char *name, int64_t extent, int64_t wanted,
                         void *text) {
  sprintf(strchr(text, 0), "%s: %d = %d;", name, (int)extent, (int)wanted);
}

static void testSymbols(void) {
  const IdxScatterAdd scatter = {.op = IDX_OP(ScatterAdd)};
  const IdxBuffer operands[] = {matrix(NULL, -1, 2), matrix(NULL, -2, -3),
                                indices(NULL, -4)};
  char text[100] = "";
  size_t count = 1;
  EXPECT_OK(idxOpInferSymbolicResults(&scatter.op, operands, 3, inferred,
                                      &count, noteEquality, text));
  EXPECT(inferred->shape[0] == -1 && inferred->shape[1] == 2);
  EXPECT(!strcmp(text, "'updates': -2 = -4;'updates': -3 = 2;"));
  EXPECT_SHAPE_ERROR(infer(&scatter.op, operands, 3),
                     "operand #0 has the negative extent -1 on axis 0");

  const IdxSortIndices sort = {.op = IDX_OP(SortIndices), .shape = {1, {-1}}};
  EXPECT_OK(idxOpInferSymbolicResults(&sort.op, operands + 2, 1, inferred,
                                      &count, NULL, NULL));
  EXPECT(inferred->shape[0] == 2 && inferred->shape[1] == IDX_DYNAMIC);
}

static void testAnOrderHoldsEveryRow(void) {
  IdxSortIndices sort = {.op = IDX_OP(SortIndices),
                         .shape = {1, {INT32_MAX - 1}}};
  const IdxBuffer index = indices(ids, 3);
  EXPECT_OK(infer(&sort.op, &index, 1));
  EXPECT(inferred->elementType == IdxElementI32);
  ++sort.shape.extents[0];
  EXPECT_OK(infer(&sort.op, &index, 1));
  EXPECT(inferred->elementType == IdxElementI64);
}

static void testOtherReleases(void) {
  IdxGather gather = {.op = IDX_OP(Gather), .addressing = {.axis = 7}};
  const IdxBuffer operands[] = {matrix(table, 4, 2), indices(ids, 3)};
  gather.op.size = offsetof(IdxGather, addressing);
  EXPECT_OK(infer(&gather.op, operands, 2));
  gather.op.size = sizeof(gather) + 8;
  EXPECT_INVALID(infer(&gather.op, operands, 2), "the op's 'size' must be");
  gather.op = (IdxOp){0};
  EXPECT_INVALID(infer(&gather.op, operands, 2), "the op's 'kind' must be");
}

static void testBadDescriptions(void) {
  IdxGather gather = {.op = IDX_OP(Gather), .addressing = {.outOfBounds = 4}};
  IdxBuffer operands[] = {matrix(table, 4, 2), matrix(table, 4, 2)};
  EXPECT_INVALID(infer(&gather.op, operands, 2), "'outOfBounds' must be");
  gather.addressing.outOfBounds = IdxOutOfBoundsDrop;
  EXPECT_INVALID(infer(&gather.op, NULL, 0), "'gather' needs more operands");
  EXPECT_INVALID(infer(&gather.op, operands, 1), "indices must hold an array");
  gather.op.operandNames = (const char *[]){"weight", "ids"};
  EXPECT_TYPE_ERROR(infer(&gather.op, operands, 2),
                    "'ids' must hold integers, but holds float32");
  gather.op.operandNames = (const char *[]){"weight", NULL};
  EXPECT_INVALID(infer(&gather.op, operands, 2), "the name of operand #1");
  gather.op.operandNames = NULL;

  IdxStridedSliceGrad grad = {IDX_OP(StridedSliceGrad), {2, {4, 2}}, NULL, 0};
  EXPECT_INVALID(infer(&grad.op, operands, 2), "takes 1 of the 2 operands");
  grad.numSlices = 3;
  EXPECT_INVALID(infer(&grad.op, operands, 1), "'slices' must not be null");
  grad.slices = (IdxSlice[3]){{0}};
  EXPECT_ERROR(infer(&grad.op, operands, 1), IdxStatusIndexError,
               "at most the 2 axes of x, but names 3");
  grad.xShape.rank = 9;
  EXPECT_SHAPE_ERROR(infer(&grad.op, operands, 1),
                     "'xShape' must have a rank from 0 to 8, but has 9");

  operands[1].elementType = 99;
  EXPECT_TYPE_ERROR(infer(&gather.op, operands, 2),
                    "operand #1 must have an IdxElementType, but has 99");
}

static void testNamesStayText(void) {
  const char *names[] = {"\")} %d {0}", "ids"};
  IdxGather gather = {.op = IDX_OP(Gather)};
  gather.op.operandNames = names;
  const IdxBuffer operands[] = {matrix(table, 4, 2), indices(ids, 3)};
  EXPECT_INVALID(run(&gather.op, operands, 2, matrix(table, 3, 2)),
                 "must not overlap argument '\")} %d {0}'");
}

/// Returns the status of an expression of a float, a bool and then `last`.
static IdxStatus inferWith(IdxTerm last) {
  const IdxTerm terms[] = {{.kind = IdxTermRead, .elementType = IdxElementF32},
                           {.kind = IdxTermEq, .elementType = IdxElementI1},
                           last};
  const IdxFusedMap map = {IDX_OP(FusedMap), {terms, 3}, {2, {4, 2}}};
  const IdxBuffer operands[] = {matrix(table, 4, 2), matrix(table, 4, 2),
                                indices(ids, 3)};
  return infer(&map.op, operands, last.kind == IdxTermGather ? 3 : 1);
}

static void testBadExpressions(void) {
#define TERM(name, element, ...)                                               \
  (IdxTerm){                                                                   \
      .kind = IdxTerm##name, .elementType = IdxElement##element, __VA_ARGS__}
  EXPECT_OK(inferWith(TERM(Where, F16, .arguments = {1, 0, 0})));
  EXPECT(inferred->elementType == IdxElementF16);
  EXPECT_INVALID(inferWith((IdxTerm){.kind = -1}), "must have an IdxTermKind");
  EXPECT_TYPE_ERROR(inferWith((IdxTerm){.elementType = -1}),
                    "term #2 must have an IdxElementType");
  EXPECT_INVALID(inferWith(TERM(Neg, F32, .arguments = {2})),
                 "term #2 must take earlier terms, but takes #2");
  EXPECT_TYPE_ERROR(inferWith(TERM(Read, U8, .real = 0)), "be bool, int32,");
  EXPECT_TYPE_ERROR(inferWith(TERM(Constant, F32, .real = 1)),
                    "must be float64 or int64, but is float32");
  EXPECT_TYPE_ERROR(inferWith(TERM(Add, I64, .arguments = {0, 1})),
                    "but is int64 of float32 and bool");
  EXPECT_TYPE_ERROR(inferWith(TERM(Where, F32, .arguments = {0, 0, 0})),
                    "a bool as its first argument");
  EXPECT_TYPE_ERROR(inferWith(TERM(Lt, I1, .arguments = {0, 1})),
                    "compare integers or floats");
  EXPECT_TYPE_ERROR(inferWith(TERM(And, I1, .arguments = {1, 0})),
                    "as must its arguments");
  EXPECT_INVALID(inferWith(TERM(Read, F32, .real = 0)), "needs more operands");
  EXPECT_TYPE_ERROR(inferWith(TERM(Gather, F64, .numIndices = 1)),
                    "'inputs[1]' must have the element type float64");
  EXPECT_SHAPE_ERROR(inferWith(TERM(Gather, F32, .numIndices = 1)),
                     "the gather from 'inputs[1]' must have the shape (4, 2)");
#undef TERM

  IdxFusedMap map = {.op = IDX_OP(FusedMap)};
  EXPECT_INVALID(infer(&map.op, NULL, 0), "must read an operand");
  map.expression.numTerms = 1;
  EXPECT_INVALID(infer(&map.op, NULL, 0), "'terms' must not be null");
}

static void testBadCalls(bool hasScratchQuery) {
  const IdxGather gather = {.op = IDX_OP(Gather)};
  const IdxOp *op = &gather.op;
  const IdxBuffer operands[] = {matrix(table, 4, 2), indices(ids, 3)};
  size_t count = 0;
  EXPECT_INVALID(idxOpInferResults(op, operands, 2, NULL, &count),
                 "'gather' has 1 results, but there is room for 0");
  EXPECT(count == 1);
  EXPECT_INVALID(idxOpInferResults(op, operands, 2, NULL, &count), "'results'");
  EXPECT_INVALID(idxOpInferResults(op, operands, 2, inferred, NULL),
                 "'numResults'");
  EXPECT_INVALID(infer(NULL, operands, 2), "'op' must not be null");
  EXPECT_INVALID(infer(op, NULL, 2), "'operands'");

  IdxCall call;
  EXPECT_INVALID(idxCallCreate(op, operands, 2, context, NULL, NULL), "'call'");
  EXPECT_INVALID(idxCallCreate(op, operands, 2, NULL, NULL, &call),
                 "'context'");
  EXPECT_INVALID(idxCallCreate(op, NULL, 2, context, NULL, &call),
                 "'operands'");
  EXPECT_INVALID(idxCallCreate(NULL, operands, 2, context, NULL, &call),
                 "'op'");
  EXPECT(!call && !idxCallGetNumResults(NULL) && !idxCallGetProgram(NULL));
  idxCallDestroy(NULL);

  float rows[6];
  IdxBuffer result = matrix(rows, 3, 2);
  EXPECT_OK(idxCallCreate(op, operands, 2, context, NULL, &call));
  EXPECT(idxCallGetNumResults(call) == 1 && !idxCallGetResult(call, 1));
  size_t scratch = 1;
  IdxStatus status =
      idxCallGetScratchSize(call, context, operands, 2, &result, 1, &scratch);
  EXPECT(hasScratchQuery ? status == IdxStatusOk && scratch == 0
                         : status == IdxStatusInvalidArgument);
  EXPECT_INVALID(idxCallRun(NULL, context, operands, 2, &result, 1), "'call'");
  EXPECT_INVALID(idxCallRun(call, NULL, operands, 2, &result, 1), "'context'");
  EXPECT_INVALID(idxCallRun(call, context, NULL, 2, &result, 1), "'operands'");
  EXPECT_INVALID(idxCallRun(call, context, operands, 2, NULL, 1), "'results'");
  EXPECT_INVALID(idxCallRun(call, context, operands, 1, &result, 1),
                 "has 2 operands and 1 results, but got 1 and 1");
  result.rank = -1;
  EXPECT_SHAPE_ERROR(idxCallRun(call, context, operands, 2, &result, 1),
                     "'rows' must have rank 2, but has -1");
  result.elementType = IdxElementI32;
  EXPECT_TYPE_ERROR(idxCallRun(call, context, operands, 2, &result, 1),
                    "'rows' must have the element type float32");
  EXPECT_INVALID(
      idxCallRun(call, context, operands, 2, idxCallGetResult(call, 0), 1),
      "must have data that is aligned");
  idxCallDestroy(call);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  EXPECT_OK(idxContextCreate(argv[1], 0, &context));
  testZerosAreSafeDefaults();
  testScatterInPlace();
  testScatterReduce();
  testSegments();
  testSoftmax();
  testSums();
  testSizesThatDifferBecomeDynamic();
  testSymbols();
  testAnOrderHoldsEveryRow();
  testOtherReleases();
  testBadDescriptions();
  testNamesStayText();
  testBadExpressions();
  testBadCalls(/*hasScratchQuery=*/strcmp(argv[1], "cpu") != 0);
  idxContextDestroy(context);
  return 0;
}
