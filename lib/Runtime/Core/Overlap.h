//===- Overlap.h - Whether strided arrays share memory --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The answers are exact for views that slicing and transposing make. The
// general problem is NP-hard, so strides that take too long to decide count as
// overlap. A buffer's span must fit in 63 bits.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_OVERLAP_H
#define IDX_LIB_RUNTIME_CORE_OVERLAP_H

#include "idx-c/Buffer.h"

namespace idxrt {

/// Returns whether some byte belongs to an element of both buffers.
bool mayOverlap(const IdxBuffer &first, const IdxBuffer &second);

/// Returns whether two elements of `buffer` have one address.
bool mayOverlapItself(const IdxBuffer &buffer);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_OVERLAP_H
