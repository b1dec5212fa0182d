//===- Arguments.h - Checking and passing a call's buffers ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiled code takes and returns *words* of 8 bytes: one for a scalar, and for
// an array the fields of its memref descriptor.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_ARGUMENTS_H
#define IDX_LIB_CAPI_ARGUMENTS_H

#include "Runtime/Error.h"
#include "Signature.h"

namespace mlir::idx {

/// Fails unless `arguments` fit `signature`, and what is written overlaps
/// nothing.
idxrt::Error checkArguments(const Signature &signature,
                            ArrayRef<IdxBuffer> arguments);

/// Returns whether the elements of `buffer` lie in row-major order, unspaced.
bool isDense(const IdxBuffer &buffer);

void appendWords(const Parameter &parameter, const IdxBuffer &argument,
                 SmallVectorImpl<int64_t> &words);

/// Returns how many words a result of this type takes.
size_t getNumWords(const IdxValueType &type);

IdxBuffer readResult(const IdxValueType &type, const int64_t *words);

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_ARGUMENTS_H
