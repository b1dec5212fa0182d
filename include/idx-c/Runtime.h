//===- Runtime.h - C API to the idx runtime -------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Contexts, memory and errors: all that compiled code needs in order to run.
// Nothing here depends on MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_C_RUNTIME_H
#define IDX_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define IDX_CAPI_EXPORTED __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// The outcome of a call. `idxGetLastError` describes every failure.
typedef enum IdxStatus {
  IdxStatusOk = 0,
  /// An index was out of range.
  IdxStatusIndexError = 1,
  /// Ranks or extents disagree, or a slice's step is 0.
  IdxStatusShapeError = 2,
  /// A buffer has the wrong element type.
  IdxStatusTypeError = 3,
  /// Any other misuse of the API.
  IdxStatusInvalidArgument = 4,
  /// The source does not parse, verify or lower.
  IdxStatusCompileError = 5,
  IdxStatusOutOfMemory = 6,
  /// The target needs a toolkit, driver or device that is missing.
  IdxStatusUnavailable = 7,
  /// The driver reported a failure, or a simulator found a fault.
  IdxStatusDeviceError = 8,
} IdxStatus;

/// Returns the message of the calling thread's latest failure. It is valid
/// until that thread's next failure.
IDX_CAPI_EXPORTED const char *idxGetLastError(void);

/// Where calls run: a device, a stream, an allocator and a status word. One
/// thread may use a context at a time.
typedef struct IdxOpaqueContext *IdxContext;

/// A source of device memory. Both functions are ordered on `stream`: memory is
/// handed back while the work that uses it is still queued there.
typedef struct IdxAllocator {
  /// Returns `size` > 0 bytes aligned to 16 or more, or null if there are none.
  void *(*allocate)(void *userData, size_t size, void *stream);
  void (*deallocate)(void *userData, void *memory, void *stream);
  void *userData;
} IdxAllocator;

/// Threads that a caller lends.
typedef struct IdxThreadPool {
  /// How many may work on a call, the calling one included.
  int numThreads;
  /// Has another thread run `work(argument)` once. That may be after the call
  /// has returned, which does not wait for it to start.
  void (*schedule)(void *userData, void (*work)(void *), void *argument);
  void *userData;
} IdxThreadPool;

/// Creates a context for `target`: "cpu", "cuda", "cuda-sim", "reference",
/// "xpu" or "xpu-sim". `device` is the ordinal of a GPU or XPU, and otherwise
/// 0.
IDX_CAPI_EXPORTED IdxStatus idxContextCreate(const char *target, int device,
                                             IdxContext *context);

/// Destroys a context and frees the memory that it still holds. Accepts null.
IDX_CAPI_EXPORTED void idxContextDestroy(IdxContext context);

/// Queues later work on `stream`, a `cudaStream_t` or `XPUStream`. Null, the
/// initial value, is the default stream.
IDX_CAPI_EXPORTED IdxStatus idxContextSetStream(IdxContext context,
                                                void *stream);

/// Takes later scratch and results from a copy of `allocator`. Null restores
/// the default. On CUDA that is a stream-ordered pool, which the contexts of a
/// GPU share, and which keeps freed memory up to an eighth of the GPU's.
IDX_CAPI_EXPORTED IdxStatus
idxContextSetAllocator(IdxContext context, const IdxAllocator *allocator);

/// Shares the later work of "cpu" with a copy of `pool`. Null restores the
/// default, OpenMP's threads. It does nothing on other targets.
IDX_CAPI_EXPORTED IdxStatus idxContextSetThreadPool(IdxContext context,
                                                    const IdxThreadPool *pool);

/// Waits for the stream, then returns and clears the error in the status word.
IDX_CAPI_EXPORTED IdxStatus idxContextSynchronize(IdxContext context);

/// Returns whether the status word is known to hold an error. It does not wait,
/// costs one load, and may be called while another thread uses the context.
IDX_CAPI_EXPORTED bool idxContextHasError(IdxContext context);

/// Returns and clears the error that `idxContextHasError` sees. It does not use
/// the stream, which may be capturing or gone.
IDX_CAPI_EXPORTED IdxStatus idxContextTakeError(IdxContext context);

/// Queues a device-side assertion that the status word holds no error, for a
/// caller that never asks. If it fails, the CUDA context is lost. It does
/// nothing on other targets.
IDX_CAPI_EXPORTED IdxStatus idxContextAssertNoError(IdxContext context);

/// Marks the end of the work that is now queued on the stream, in place of any
/// earlier mark. Does nothing in a capture, and waits on an XPU.
IDX_CAPI_EXPORTED IdxStatus idxContextSetMark(IdxContext context);

/// Gets whether the work before the mark is done. The stream may be gone.
IDX_CAPI_EXPORTED IdxStatus idxContextQueryMark(IdxContext context,
                                                bool *isReached);

/// Has the default allocator give freed memory back to the device, until it
/// holds `keptBytes`. It waits for the stream if it holds more.
IDX_CAPI_EXPORTED IdxStatus idxContextTrim(IdxContext context,
                                           size_t keptBytes);

/// Allocates device memory from the context's allocator.
IDX_CAPI_EXPORTED IdxStatus idxContextAllocate(IdxContext context, size_t size,
                                               void **memory);

/// Frees memory from `idxContextAllocate`, or a result's allocation. Accepts
/// null memory.
IDX_CAPI_EXPORTED IdxStatus idxContextFree(IdxContext context, void *memory);

/// Copies bytes to the device, in stream order.
IDX_CAPI_EXPORTED IdxStatus idxContextCopyToDevice(IdxContext context,
                                                   void *device,
                                                   const void *host,
                                                   size_t size);

/// Copies bytes from the device, in stream order, and waits for them.
IDX_CAPI_EXPORTED IdxStatus idxContextCopyToHost(IdxContext context, void *host,
                                                 const void *device,
                                                 size_t size);

/// Runs `body`, which may call functions lowered by an idx pipeline, with
/// `context` as their context. On failure their results are undefined and all
/// that they allocated is freed. `idxFunctionCall` does this itself.
IDX_CAPI_EXPORTED IdxStatus idxContextRun(IdxContext context,
                                          void (*body)(void *userData),
                                          void *userData);

/// Gets the ordinal of the calling thread's current GPU.
IDX_CAPI_EXPORTED IdxStatus idxCudaGetCurrentDevice(int *device);

typedef struct IdxStreamInfo {
  /// Unlike a handle, this is never that of another stream of the GPU. It is 0
  /// for the default stream, and in a capture.
  uint64_t id;
  bool isCapturing;
} IdxStreamInfo;

/// Describes a `cudaStream_t` of the GPU `device`.
IDX_CAPI_EXPORTED IdxStatus idxCudaDescribeStream(int device, void *stream,
                                                  IdxStreamInfo *info);

#ifdef __cplusplus
}
#endif

#endif // IDX_C_RUNTIME_H
