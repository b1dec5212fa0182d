//===- Ops.h - C API to call the ops without writing IR -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is a description and an array of operands, whose order the description
// lists, with those that may be absent in brackets. Zero is the safe default of
// every field:
//
//   IdxGather gather = {.op = IDX_OP(Gather), .addressing = {.axis = 1}};
//   IdxBuffer operands[] = {table, ids};
//   idxCallCreate(&gather.op, operands, 2, context, NULL, &call);
//   IdxBuffer rows = *idxCallGetResult(call, 0);
//   rows.data = memory;
//   idxCallRun(call, context, operands, 2, &rows, 1);
//
// Compiled programs keep working with later releases. Those add kinds, and add
// fields only past the present `sizeof` of a description; a field that lies
// beyond `IdxOp::size` counts as zero. The other structs never change.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_C_OPS_H
#define IDX_C_OPS_H

#include "idx-c/Program.h"

#ifdef __cplusplus
extern "C" {
#endif

//===----------------------------------------------------------------------===//
// Parts of descriptions
//===----------------------------------------------------------------------===//

typedef enum IdxOpKind {
  IdxOpGather = 1,
  IdxOpScatterAdd = 2,
  IdxOpSortIndices = 3,
  IdxOpIndexPutGrad = 4,
  IdxOpStridedSliceGrad = 5,
  IdxOpSelectGrad = 6,
  IdxOpFusedMap = 7,
  IdxOpFusedScatterAdd = 8,
  IdxOpScatterReduce = 9,
  IdxOpSegmentIds = 10,
  IdxOpSegmentReduce = 11,
  IdxOpEmbeddingBag = 12,
  IdxOpScatterSoftmax = 13,
  IdxOpScatterLogSumExp = 14,
  IdxOpCompactSum = 15,
  IdxOpFusedSum = 16,
} IdxOpKind;

/// The first field of every description.
typedef struct IdxOp {
  /// An `IdxOpKind`.
  int32_t kind;
  /// The size of the whole description.
  uint32_t size;
  /// What messages call each operand, or null for the names in this file.
  const char *const *operandNames;
} IdxOp;

/// Initializes the field `op` of the description `Idx<name>`.
#define IDX_OP(name) {IdxOp##name, sizeof(Idx##name), NULL}

typedef struct IdxShape {
  int32_t rank;
  int64_t extents[IDX_MAX_RANK];
} IdxShape;

/// What an index that is out of range does.
typedef enum IdxOutOfBounds {
  /// It reads 0 or adds nothing, and the call fails.
  IdxOutOfBoundsError = 0,
  /// It addresses the nearest element.
  IdxOutOfBoundsClamp = 1,
  /// It reads 0 or adds nothing.
  IdxOutOfBoundsDrop = 2,
  /// A promise that there is none. It is checked on "cpu" and "reference".
  IdxOutOfBoundsAssume = 3,
} IdxOutOfBounds;

/// How `K` index operands, which broadcast to a shape `I`, address a table. The
/// *addressed shape* is `table[:axis] + I[batchDims:] + table[axis + K:]`.
typedef struct IdxAddressing {
  /// The first addressed axis. A negative one counts from the end.
  int64_t axis;
  /// How many leading axes of the table and of `I` are paired.
  int64_t batchDims;
  /// An `IdxOutOfBounds`.
  int32_t outOfBounds;
  /// Whether one operand holds the `K`-tuples in its last dimension.
  bool packed;
  /// Whether a negative index is out of range, and does not count from the end.
  bool noWrap;
} IdxAddressing;

/// How several terms become one element; see `idx.scatter_reduce`.
typedef enum IdxReduction {
  IdxReductionSum = 0,
  IdxReductionMean = 1,
  IdxReductionProd = 2,
  IdxReductionMax = 3,
  IdxReductionMin = 4,
  IdxReductionLast = 5,
} IdxReduction;

/// What a scatter adds to, and where.
typedef struct IdxDestination {
  /// The shape of a table of zeros, or null for the operand `dest`.
  const IdxShape *zeros;
  /// Whether the result is the same buffer as `dest`, which spares a copy.
  bool inPlace;
  /// Whether the last operand is `order`: what `IdxSortIndices` gives for the
  /// same indices and addressing, which spares a sort.
  bool hasOrder;
} IdxDestination;

/// What is taken of one axis, by NumPy's rules. All zeros take all of it.
typedef struct IdxSlice {
  int64_t start;
  int64_t stop;
  /// 0 stands for 1.
  int64_t step;
  bool hasStart;
  bool hasStop;
  /// Whether only the element `start` is taken, and the axis dropped.
  bool isIndex;
} IdxSlice;

typedef enum IdxTermKind {
  // These take the next operands, which have the term's element type.

  /// One operand, which broadcasts.
  IdxTermRead = 0,
  /// A table and `numIndices` indices, as for `IdxGather`. In a scatter, none
  /// stands for its own, which spares a GPU reading them again.
  IdxTermGather = 1,
  /// One operand among zeros, as for `IdxStridedSliceGrad`.
  IdxTermSliceGrad = 2,

  /// `real` as `f64`, or `integer` as `i64`.
  IdxTermConstant = 3,

  // These give floats, and first convert their arguments to that type.

  IdxTermConvert = 4,
  IdxTermAbs = 5,
  IdxTermNeg = 6,
  IdxTermSqrt = 7,
  IdxTermRsqrt = 8,
  IdxTermAdd = 9,
  IdxTermSub = 10,
  IdxTermMul = 11,
  IdxTermDiv = 12,
  /// In this and the next, a NaN wins.
  IdxTermMaximum = 13,
  IdxTermMinimum = 14,
  /// Its first argument, an `i1`, picks the second or else the third.
  IdxTermWhere = 15,

  // These give `i1`, of two integers or of two floats that are computed in one
  // width. Only `IdxTermNe` holds of a NaN.

  IdxTermEq = 16,
  IdxTermNe = 17,
  IdxTermLt = 18,
  IdxTermLe = 19,
  IdxTermGt = 20,
  IdxTermGe = 21,

  // These take and give `i1`.

  IdxTermNot = 22,
  IdxTermAnd = 23,
  IdxTermOr = 24,

  // These are like `IdxTermAbs`. A GPU has only the first three for `f64`.

  IdxTermExp = 25,
  IdxTermLog = 26,
  IdxTermSigmoid = 27,
  IdxTermTanh = 28,
  IdxTermErf = 29,
  IdxTermSin = 30,
  IdxTermCos = 31,
  IdxTermPow = 32,
} IdxTermKind;

/// One step of an expression. It ignores the fields that its kind does not use.
typedef struct IdxTerm {
  /// An `IdxTermKind`.
  int32_t kind;
  /// An `IdxElementType`: `i1`, `i32`, `i64`, or a float of 16 bits or more.
  int32_t elementType;
  /// The positions of earlier terms.
  uint32_t arguments[3];
  uint32_t numIndices;
  IdxAddressing addressing;
  /// For the leading axes of the expression's value.
  const IdxSlice *slices;
  size_t numSlices;
  double real;
  int64_t integer;
} IdxTerm;

/// Element-wise code, whose value is that of the last term. 16-bit floats are
/// computed in 32 bits; only `IdxTermConvert` and the value round to them.
typedef struct IdxExpression {
  const IdxTerm *terms;
  size_t numTerms;
} IdxExpression;

//===----------------------------------------------------------------------===//
// Descriptions
//===----------------------------------------------------------------------===//

/// (x, index...) -> rows: the addressed elements of `x`.
typedef struct IdxGather {
  IdxOp op;
  IdxAddressing addressing;
} IdxGather;

/// ([dest], updates, index..., [order]) -> out: the destination plus `updates`,
/// which have the addressed shape. Duplicates sum, to the same bits on each
/// run.
typedef struct IdxScatterAdd {
  IdxOp op;
  IdxAddressing addressing;
  IdxDestination destination;
  /// A promise that the wrapped indices ascend. A false one is an index error.
  bool sorted;
  /// A promise that they differ. It is checked on every target but "cuda".
  bool unique;
  /// Lets the sum take any order, and round in the element type.
  bool relaxed;
} IdxScatterAdd;

/// (index...) -> order: the addressed rows in ascending order, then the
/// position of each. It holds `i32`, unless the known extents need `i64`.
typedef struct IdxSortIndices {
  IdxOp op;
  IdxAddressing addressing;
  /// That of the table.
  IdxShape shape;
} IdxSortIndices;

/// (out_grad, indices...) -> [x_grad], [value_grad]: the gradients of
/// `x[indices] = value`. An index of `i1` is a mask, as in NumPy.
typedef struct IdxIndexPutGrad {
  IdxOp op;
  IdxAddressing addressing;
  IdxShape valueShape;
  /// Whether the op was `x[indices] += value`.
  bool accumulate;
  bool skipXGrad;
  bool skipValueGrad;
} IdxIndexPutGrad;

/// (out_grad) -> x_grad: the gradient of `x[slices]`.
typedef struct IdxStridedSliceGrad {
  IdxOp op;
  IdxShape xShape;
  /// For the leading axes of `x`.
  const IdxSlice *slices;
  size_t numSlices;
} IdxStridedSliceGrad;

/// (out_grad, cond) -> [x_grad], [y_grad]: the gradients of `cond ? x : y`.
typedef struct IdxSelectGrad {
  IdxOp op;
  /// Null stands for the shape of `out_grad`.
  const IdxShape *xShape;
  const IdxShape *yShape;
  bool skipXGrad;
  bool skipYGrad;
} IdxSelectGrad;

/// (inputs...) -> out: an expression of `shape`, computed by one kernel.
typedef struct IdxFusedMap {
  IdxOp op;
  IdxExpression expression;
  IdxShape shape;
} IdxFusedMap;

/// (inputs..., [dest], index..., [order]) -> out: an `IdxScatterAdd` whose
/// updates are an expression, and are never stored.
typedef struct IdxFusedScatterAdd {
  IdxOp op;
  IdxExpression expression;
  IdxAddressing addressing;
  IdxDestination destination;
} IdxFusedScatterAdd;

/// (inputs...) -> out: an expression of `shape`, which is never stored, summed
/// down to `outShape`.
typedef struct IdxFusedSum {
  IdxOp op;
  IdxExpression expression;
  IdxShape shape;
  IdxShape outShape;
} IdxFusedSum;

/// ([dest], updates, index..., [order]) -> out, [arg]: an `IdxScatterAdd` with
/// any reduction. With an expression, the operands are those of
/// `IdxFusedScatterAdd`.
typedef struct IdxScatterReduce {
  IdxOp op;
  IdxAddressing addressing;
  IdxDestination destination;
  /// An `IdxReduction`.
  int32_t reduction;
  /// Whether the destination's value is kept only where no update arrives, and
  /// is no term.
  bool excludeSelf;
  /// Whether to give each winner's flat position in its batch of the indices,
  /// or else the number of those, as `i64`.
  bool hasArg;
  bool sorted;
  bool unique;
  bool relaxed;
  /// The updates, if it has terms.
  IdxExpression expression;
} IdxScatterReduce;

/// (offsets) -> ids: the segment of each position, as for `idx.segment_ids`.
typedef struct IdxSegmentIds {
  IdxOp op;
  int64_t numPositions;
} IdxSegmentIds;

/// (updates, offsets) -> out: the reduction of each segment along `axis`, or 0
/// for an empty one.
typedef struct IdxSegmentReduce {
  IdxOp op;
  int64_t axis;
  /// An `IdxReduction`.
  int32_t reduction;
} IdxSegmentReduce;

/// (table, ids, offsets, [weights]) -> out: an `IdxSegmentReduce` of the rows
/// `table[ids]`, each times its weight, which are never stored. No id wraps.
typedef struct IdxEmbeddingBag {
  IdxOp op;
  /// An `IdxReduction`.
  int32_t reduction;
  bool hasWeights;
  /// Whether the ids of `paddingRow` are left out. A negative one counts from
  /// the end.
  bool hasPadding;
  int64_t paddingRow;
} IdxEmbeddingBag;

/// (logits, index) -> out: the softmax of the logits that have equal indices,
/// which are below `size` and stand for the axes from `axis` on. Where all are
/// -inf, it is 0.
typedef struct IdxScatterSoftmax {
  IdxOp op;
  int64_t axis;
  int64_t size;
  /// Whether to give its logarithm.
  bool log;
} IdxScatterSoftmax;

/// (logits, index) -> out: for each of `size` rows, the logarithm of the sum of
/// the exponentials of its logits.
typedef struct IdxScatterLogSumExp {
  IdxOp op;
  int64_t axis;
  int64_t size;
} IdxScatterLogSumExp;

/// (index, updates) -> rows, sums, count: the distinct rows below `size` in
/// ascending order, their sums, and how many there are. Both arrays have
/// `min(len(index), size)` rows, and zeros after the first `count`.
typedef struct IdxCompactSum {
  IdxOp op;
  int64_t size;
} IdxCompactSum;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

/// Returns the type's name in NumPy, such as "uint8", or null if it is no type.
/// The messages of this file's functions use it.
IDX_CAPI_EXPORTED const char *idxElementTypeGetNumPyName(int32_t elementType);

/// Checks `op` with the element types and shapes of `operands`, and describes
/// its results as dense buffers without data. Nothing is compiled. `numResults`
/// says how many there is room for, and gets how many there are.
IDX_CAPI_EXPORTED IdxStatus idxOpInferResults(const IdxOp *op,
                                              const IdxBuffer *operands,
                                              size_t numOperands,
                                              IdxBuffer *results,
                                              size_t *numResults);

/// Is told that `extent`, of what messages call `name`, must equal `wanted`.
typedef void (*IdxEqualityVisitor)(const char *name, int64_t extent,
                                   int64_t wanted, void *userData);

/// Like `idxOpInferResults`, for a tracer. A negative extent, in an operand or
/// in `op`, is a symbol for one that is not known yet and that no broadcast
/// stretches. A result's extent is a number, a symbol that it copies, or else
/// `IDX_DYNAMIC`; its strides are 0. `visit`, which may be null, gets each
/// equality that the op needs of a symbol other than `IDX_DYNAMIC`.
IDX_CAPI_EXPORTED IdxStatus idxOpInferSymbolicResults(
    const IdxOp *op, const IdxBuffer *operands, size_t numOperands,
    IdxBuffer *results, size_t *numResults, IdxEqualityVisitor visit,
    void *userData);

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// An op that is compiled for operands of certain element types and shapes.
/// Several threads may run it at once, each with a context of its own.
typedef struct IdxOpaqueCall *IdxCall;

/// Checks `op` as `idxOpInferResults` does, and gets code for the target and
/// device of `context`. The call keeps no pointer to any argument.
///
/// Calls share their programs, which last until `idxCallForgetPrograms`. The
/// first call of a kind (options, element types and ranks) is compiled for its
/// exact sizes, and a later one with those that differ left dynamic.
/// `cacheDirectory` is as for `idxProgramCompileWithCache`.
IDX_CAPI_EXPORTED IdxStatus
idxCallCreate(const IdxOp *op, const IdxBuffer *operands, size_t numOperands,
              IdxContext context, const char *cacheDirectory, IdxCall *call);

/// Accepts null.
IDX_CAPI_EXPORTED void idxCallDestroy(IdxCall call);

/// Lets go of the programs that were compiled so far. Existing calls keep
/// theirs.
IDX_CAPI_EXPORTED void idxCallForgetPrograms(void);

IDX_CAPI_EXPORTED size_t idxCallGetNumResults(IdxCall call);

/// Returns a dense buffer without data, or null if `position` is out of range.
IDX_CAPI_EXPORTED const IdxBuffer *idxCallGetResult(IdxCall call,
                                                    size_t position);

/// Returns the program, to be inspected. It is valid as long as the call.
IDX_CAPI_EXPORTED IdxProgram idxCallGetProgram(IdxCall call);

/// Queues the op as `idxFunctionCall` does, to write into the memory of
/// `results`. All buffers must have the call's element types and shapes, and
/// may have any strides.
IDX_CAPI_EXPORTED IdxStatus idxCallRun(IdxCall call, IdxContext context,
                                       const IdxBuffer *operands,
                                       size_t numOperands,
                                       const IdxBuffer *results,
                                       size_t numResults);

/// Like `idxFunctionGetScratchSize`, for the same arguments as `idxCallRun`.
IDX_CAPI_EXPORTED IdxStatus idxCallGetScratchSize(
    IdxCall call, IdxContext context, const IdxBuffer *operands,
    size_t numOperands, const IdxBuffer *results, size_t numResults,
    size_t *size);

#ifdef __cplusplus
}
#endif

#endif // IDX_C_OPS_H
