//===- Arguments.h - What a compiled function takes -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_ARGUMENTS_H
#define IDX_LIB_RUNTIME_CORE_ARGUMENTS_H

#include "Runtime/Core/Error.h"
#include "idx-c/Program.h"

#include <array>

namespace idxrt {

inline constexpr size_t kMaxNameLength = 62;

/// An object file holds these as their bytes.
struct Parameter {
  IdxValueType type;
  /// The offset that a memref's layout fixes, or else 0.
  int64_t offset;
  /// Whether a memref's strides follow from its shape.
  bool isDense;
  /// For messages: that of the argument's location in quotes, or its number.
  char name[kMaxNameLength + 1];
};

struct Prototype {
  const char *name;
  const Parameter *parameters;
  size_t numParameters;
  const IdxValueType *results;
  size_t numResults;
};

/// Fails unless `arguments` fit `prototype`, and what is written overlaps
/// nothing.
Error checkArguments(const Prototype &prototype, const IdxBuffer *arguments,
                     size_t numArguments);

/// Returns `error` as one of the argument `position`.
Error blameArgument(const Prototype &prototype, size_t position,
                    const Error &error);

/// Computes the bytes of a dense array. A failure's message lacks its subject.
Error computeArraySize(int64_t elementSize, int64_t rank, const int64_t *shape,
                       int64_t &size);

bool isEmpty(const IdxBuffer &buffer);

/// Returns whether a step is ever taken along `axis`.
bool strideMatters(const IdxBuffer &buffer, int axis);

std::array<int64_t, IDX_MAX_RANK> getDenseStrides(const IdxBuffer &buffer);

/// Returns whether the elements of `buffer` lie in row-major order, unspaced.
bool isDense(const IdxBuffer &buffer);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_ARGUMENTS_H
