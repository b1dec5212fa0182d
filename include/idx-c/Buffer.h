//===- Buffer.h - Arrays, as calls take them ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_C_BUFFER_H
#define IDX_C_BUFFER_H

#include "idx-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define IDX_MAX_RANK 8

/// Element types. `i1` takes one byte, 0 or 1. Signless integers are the signed
/// ones here, and `index` is `IdxElementI64`.
typedef enum IdxElementType {
  IdxElementI1 = 0,
  IdxElementI8 = 1,
  IdxElementI16 = 2,
  IdxElementI32 = 3,
  IdxElementI64 = 4,
  IdxElementU8 = 5,
  IdxElementU16 = 6,
  IdxElementU32 = 7,
  IdxElementU64 = 8,
  IdxElementF16 = 9,
  IdxElementBF16 = 10,
  IdxElementF32 = 11,
  IdxElementF64 = 12,
  IdxElementComplexF32 = 13,
  IdxElementComplexF64 = 14,
  IdxElementF8E5M2 = 15,
  IdxElementF8E4M3 = 16,
  IdxElementF8E4M3FN = 17,
  IdxElementF8E5M2FNUZ = 18,
  IdxElementF8E4M3FNUZ = 19,
  IdxElementF8E4M3B11FNUZ = 20,
  IdxElementF8E3M4 = 21,
  IdxElementF8E8M0FNU = 22,
} IdxElementType;

/// Returns the type's name in MLIR, such as "ui8", or null if it is no type.
IDX_CAPI_EXPORTED const char *idxElementTypeGetName(int32_t elementType);

/// Returns the bytes that one element takes, or 0 if it is no type.
IDX_CAPI_EXPORTED size_t idxElementTypeGetSize(int32_t elementType);

/// A strided array in the memory of a context's device. A scalar argument is a
/// buffer of rank 0 in host memory.
typedef struct IdxBuffer {
  /// The element whose coordinates are all 0, aligned to its size (a complex
  /// number to that of its parts). May be null if the buffer is empty.
  void *data;
  /// An `IdxElementType`.
  int32_t elementType;
  int32_t rank;
  int64_t shape[IDX_MAX_RANK];
  /// In elements. May be negative, and 0 in a buffer that is only read.
  int64_t strides[IDX_MAX_RANK];
  /// In a result, the memory to pass to `idxContextFree`, once even if several
  /// results share it; null if the result lies in an argument. Ignored in an
  /// argument.
  void *allocation;
} IdxBuffer;

#ifdef __cplusplus
}
#endif

#endif // IDX_C_BUFFER_H
