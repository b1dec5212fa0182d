//===- Program.h - C API to compile and call idx programs -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_C_PROGRAM_H
#define IDX_C_PROGRAM_H

#include "idx-c/Buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An extent, stride or offset that a function's type leaves open.
#define IDX_DYNAMIC INT64_MIN

typedef enum IdxValueKind {
  IdxValueScalar = 0,
  /// Takes a buffer with any strides.
  IdxValueTensor = 1,
  /// Takes a buffer whose strides fit the memref's layout.
  IdxValueMemRef = 2,
} IdxValueKind;

/// The type of an argument or result.
typedef struct IdxValueType {
  /// An `IdxValueKind`.
  int32_t kind;
  /// An `IdxElementType`.
  int32_t elementType;
  int32_t rank;
  /// Whether a call may write to this argument. A tensor is written only if it
  /// is marked `{bufferization.writable = true}`.
  bool isWritten;
  /// `IDX_DYNAMIC` where an extent is dynamic.
  int64_t shape[IDX_MAX_RANK];
  /// A memref's strides; `IDX_DYNAMIC` where they are not static.
  int64_t strides[IDX_MAX_RANK];
} IdxValueType;

/// How a function uses an argument as indices; enough to make up valid ones.
typedef struct IdxIndexUse {
  /// The least static extent that it addresses; `INT64_MAX` if there is none.
  int64_t staticBound;
  bool addressesDynamicExtent;
  bool isSorted;
  bool isUnique;
} IdxIndexUse;

/// A compiled module. Several threads may call it at once, each with a context
/// of its own.
typedef struct IdxOpaqueProgram *IdxProgram;

/// A public function of a program, valid as long as the program.
typedef struct IdxOpaqueFunction *IdxFunction;

/// Compiles `size` bytes of MLIR text or bytecode for `target`, as named for
/// `idxContextCreate`. `name` is the file name in messages. `options` are those
/// of the target's pipeline, such as "chip=sm_80 print-plan"; the chip or arch
/// defaults to that of the device. Both may be null. After a failure,
/// `idxGetLastError` has the diagnostics. On "cuda", each kernel is compiled by
/// the first call that launches it.
IDX_CAPI_EXPORTED IdxStatus idxProgramCompile(const char *source, size_t size,
                                              const char *name,
                                              const char *target,
                                              const char *options,
                                              IdxProgram *program);

/// Like `idxProgramCompile`, but keeps the compiled code in `directory`, and
/// takes it from there if the same build of idx has compiled the same before.
/// Processes may share the directory, which is created if need be. One that is
/// null, damaged or read-only only costs a compilation.
IDX_CAPI_EXPORTED IdxStatus idxProgramCompileWithCache(
    const char *source, size_t size, const char *name, const char *target,
    const char *options, const char *directory, IdxProgram *program);

/// Gets an object file of `size` bytes, the text of its C header, and the
/// compiler's warnings and remarks. All are valid until it returns.
typedef void (*IdxObjectVisitor)(const char *object, size_t size,
                                 const char *header, const char *diagnostics,
                                 void *userData);

/// Compiles ahead of time, for any processor of this machine's architecture,
/// and calls `visit` with the outcome. The public function `f` becomes the C
/// function `<prefix>_f`, which calls libidx-runtime. No device is needed,
/// so the chip or arch is the pipeline's default unless `options` name one.
IDX_CAPI_EXPORTED IdxStatus
idxCompileToObject(const char *source, size_t size, const char *name,
                   const char *target, const char *options, const char *prefix,
                   IdxObjectVisitor visit, void *userData);

/// Accepts null.
IDX_CAPI_EXPORTED void idxProgramDestroy(IdxProgram program);

/// Returns the warnings and remarks of the compilation, such as the plans.
IDX_CAPI_EXPORTED const char *idxProgramGetDiagnostics(IdxProgram program);

/// Returns how each op is run on "cuda" or "cuda-sim": a line for each plan,
/// after the place of its op.
IDX_CAPI_EXPORTED const char *idxProgramGetPlans(IdxProgram program);

/// Returns the kernels' PTX; empty unless they are compiled to PTX for "cuda".
/// The first call compiles all of them, and returns null if that fails.
IDX_CAPI_EXPORTED const char *idxProgramGetPTX(IdxProgram program);

/// Gets a pass's name and the IR after it, both valid until it returns.
typedef void (*IdxStageVisitor)(const char *pass, const char *ir,
                                void *userData);

/// Compiles the program again, and calls `visit` after each pass that changes
/// its IR.
IDX_CAPI_EXPORTED IdxStatus idxProgramVisitStages(IdxProgram program,
                                                  IdxStageVisitor visit,
                                                  void *userData);

IDX_CAPI_EXPORTED size_t idxProgramGetNumFunctions(IdxProgram program);

/// Returns null if `position` is out of range.
IDX_CAPI_EXPORTED IdxFunction idxProgramGetFunction(IdxProgram program,
                                                    size_t position);

/// Finds a function by name; a null `name` asks for the only one, or `main`.
IDX_CAPI_EXPORTED IdxStatus idxProgramLookupFunction(IdxProgram program,
                                                     const char *name,
                                                     IdxFunction *function);

IDX_CAPI_EXPORTED const char *idxFunctionGetName(IdxFunction function);
IDX_CAPI_EXPORTED size_t idxFunctionGetNumArguments(IdxFunction function);
IDX_CAPI_EXPORTED size_t idxFunctionGetNumResults(IdxFunction function);

/// Returns null if `position` is out of range.
IDX_CAPI_EXPORTED const IdxValueType *
idxFunctionGetArgumentType(IdxFunction function, size_t position);

/// Returns null if `position` is out of range.
IDX_CAPI_EXPORTED const IdxValueType *
idxFunctionGetResultType(IdxFunction function, size_t position);

/// Returns null unless the argument `position`, or a slice of it, is an index
/// operand of an op.
IDX_CAPI_EXPORTED const IdxIndexUse *
idxFunctionGetIndexUse(IdxFunction function, size_t position);

/// Queues a call on the context's stream and fills `results`, whose memory
/// comes from the context's allocator. An error that a kernel finds, such as a
/// bad index, is returned by the next `idxContextSynchronize`; on "cpu",
/// "reference" and XPU targets the call returns it. An argument that is written
/// must overlap neither itself nor another argument.
IDX_CAPI_EXPORTED IdxStatus idxFunctionCall(
    IdxFunction function, IdxContext context, const IdxBuffer *arguments,
    size_t numArguments, IdxBuffer *results, size_t numResults);

/// Gets the most bytes of scratch that the call would hold at one time, which
/// leaves out its results. Nothing is allocated, launched or read, except for
/// scalar arguments. Only "cuda" and "cuda-sim" have this query.
IDX_CAPI_EXPORTED IdxStatus idxFunctionGetScratchSize(
    IdxFunction function, IdxContext context, const IdxBuffer *arguments,
    size_t numArguments, size_t *size);

#ifdef __cplusplus
}
#endif

#endif // IDX_C_PROGRAM_H
