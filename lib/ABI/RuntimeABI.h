//===- RuntimeABI.h - What generated code calls ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each function acts on the context of the enclosing `idxContextRun`. Once that
// run has stopped, for a shape error or a failure of the device, they do
// nothing.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_ABI_RUNTIMEABI_H
#define IDX_LIB_ABI_RUNTIMEABI_H

#include "idx-c/Runtime.h"

namespace idxrt {

/// Object files hold this. Raise it with any change to what compiled code calls
/// or holds: here, in `Invocation.h`, `Arguments.h` or `XpuFunctions.def`.
/// Code from an embedded pipeline checks no version, so a released function
/// keeps its signature, and another form of it takes another name.
inline constexpr int64_t kABIVersion = 3;

struct CompiledFunction;

/// Where kernels report an error. The thread that counts `claims` up from 0
/// writes the rest, and sets the device's alarm.
struct StatusRecord {
  static constexpr int kNumValues = 3;

  int64_t claims;
  int64_t message;
  int64_t values[kNumValues];
};

/// Runs one thread of a simulated kernel.
using SimulatedKernel = void (*)(int64_t block, int64_t thread, int64_t blocks,
                                 int64_t threads, void **parameters);

/// Runs one task of a kernel on a CPU.
using TaskFunction = void (*)(int64_t number, void **parameters);

/// The shared memory that a block can have on every chip.
inline constexpr int kMaxSharedBytes = 64 << 10;

/// The zeros through which the blocks of a sort take turns.
inline constexpr int kSortStateBytes = 8;

/// Ends the name of each global that holds a loaded image, for `idxrtUnload`.
inline constexpr char kLibrarySuffix[] = "_library";

} // namespace idxrt

extern "C" {

/// Starts a run of `function`. Each of `operands` points to a scalar argument,
/// or to the `IdxBuffer` of another argument or of a result.
IDX_CAPI_EXPORTED IdxStatus idxrtCall(const idxrt::CompiledFunction *function,
                                      IdxContext context,
                                      void *const *operands);

/// Returns whether the run has stopped, so that the caller must return.
IDX_CAPI_EXPORTED int32_t idxrtHasStopped(void);

/// Allocates an array, or stops the run.
IDX_CAPI_EXPORTED void *idxrtAllocate(int64_t elementSize, int64_t rank,
                                      const int64_t *shape);
IDX_CAPI_EXPORTED void *idxrtAllocateOnHost(int64_t elementSize, int64_t rank,
                                            const int64_t *shape);
IDX_CAPI_EXPORTED void idxrtFree(void *memory);

IDX_CAPI_EXPORTED void idxrtShapeError(const char *format,
                                       const int64_t *values);
IDX_CAPI_EXPORTED void idxrtIndexError(const char *format,
                                       const int64_t *values);
IDX_CAPI_EXPORTED void *idxrtGetStatus(void);
IDX_CAPI_EXPORTED void *idxrtGetAlarm(void);
IDX_CAPI_EXPORTED int64_t idxrtInternMessage(const char *format,
                                             int64_t isShapeError);

/// See `idx_rt.sort_rows`. `values` may be null, and `numZeros` counts keys.
IDX_CAPI_EXPORTED void idxrtSortRows(const void *keys, const void *values,
                                     void *sortedKeys, void *sortedValues,
                                     int64_t count, int64_t keySize,
                                     int64_t valueSize, int64_t bits,
                                     void *zeros, int64_t numZeros,
                                     int64_t numRuns, int64_t mayReuse);
IDX_CAPI_EXPORTED void idxrtNonZero(const uint8_t *flags, int64_t *list,
                                    int64_t count);
IDX_CAPI_EXPORTED void idxrtClear(void *device, int64_t size);
IDX_CAPI_EXPORTED void idxrtUpload(const void *host, void *device,
                                   int64_t size);

/// Launches the kernel `name` of `image`. `library` and `kernel` start out null
/// and cache what is loaded.
IDX_CAPI_EXPORTED void idxrtLaunch(const void *image, void **library,
                                   const char *name, void **kernel,
                                   int64_t blocks, int64_t threads,
                                   int64_t sharedBytes, int64_t startsEarly,
                                   void **parameters);

/// Gives up what `idxrtLaunch` left in `library`. Needs no context.
IDX_CAPI_EXPORTED void idxrtUnload(void *library);

IDX_CAPI_EXPORTED void idxrtRunTasks(idxrt::TaskFunction task, int64_t count,
                                     void **parameters);

IDX_CAPI_EXPORTED void idxrtSimulate(idxrt::SimulatedKernel kernel,
                                     const char *name, int64_t blocks,
                                     int64_t threads, int64_t sharedBytes,
                                     int64_t isCooperative, void **parameters);

// LLVM holds a bf16 in a float at times, and calls these to get it back. Many
// systems' libraries lack them. The result is the low half of a float register.

IDX_CAPI_EXPORTED float idxrtFloatToBFloat(float value) __asm__("__truncsfbf2");
IDX_CAPI_EXPORTED float
idxrtDoubleToBFloat(double value) __asm__("__truncdfbf2");

// Simulated kernels call these.

IDX_CAPI_EXPORTED void idxrtBarrier(void);
IDX_CAPI_EXPORTED int32_t idxrtClaim(int64_t number);
IDX_CAPI_EXPORTED void *idxrtGetSharedMemory(int64_t *size);
IDX_CAPI_EXPORTED int32_t idxrtCheckAccess(const void *base, int64_t size,
                                           int64_t elementSize, int64_t index,
                                           int64_t count, int64_t alignment);
}

#endif // IDX_LIB_ABI_RUNTIMEABI_H
