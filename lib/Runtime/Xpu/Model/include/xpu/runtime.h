//===- runtime.h - The model of the XPU runtime ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Stands in for the vendor's header of this name. The inline namespace lets the
// model share a binary with the real library.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_H
#define IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_H

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
inline namespace idx_xpu_model {

/// Any value names a stream.
using XPUStream = void *;

enum XPUMemcpyKind {
  XPU_DEVICE_TO_HOST = 0,
  XPU_HOST_TO_DEVICE = 1,
  XPU_DEVICE_TO_DEVICE = 2,
};

/// The functions below return the failures negated.
enum {
  XPU_SUCCESS = 0,
  XPUERR_NOMEM = 705,
  XPUERR_INVALID_PARAM = 707,
  XPUERR_KEXCEPTION = 714,
};

int xpu_device_count(int *count);
int xpu_current_device(int *device);
int xpu_set_device(int device);

/// None of these three waits for queued work.
int xpu_malloc(void **memory, uint64_t bytes);
int xpu_free(void *memory);
int xpu_memcpy(void *dst, const void *src, uint64_t bytes, XPUMemcpyKind kind);

/// Runs the work on `stream`. What follows a failure is dropped.
int xpu_wait(XPUStream stream = nullptr);

/// Takes a code of either sign.
const char *xpu_strerror(int code);

} // namespace idx_xpu_model
// NOLINTEND(readability-identifier-naming)

#endif // IDX_LIB_RUNTIME_XPU_MODEL_INCLUDE_XPU_RUNTIME_H
