//===- Attributes.h - The op that a custom call stands for ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_XLA_ATTRIBUTES_H
#define IDX_PYTHON_NATIVE_XLA_ATTRIBUTES_H

#include "Xla/Ffi.h"
#include "idx-c/Ops.h"

#include <string>
#include <vector>

namespace idxpy::xla {

/// Returns the element type, shape and memory of a dense array of XLA. Its
/// element type is -1 if idx has no such array.
IdxBuffer describe(const Buffer &buffer);

/// Returns bytes that are equal for calls with equal attributes and shapes.
std::string makeKey(const Frame &frame);

/// The description that python/idx/jax/_ffi.py wrote into a call's attributes.
/// Each is an array of `i64`, and one that is missing counts as zeros.
class Description {
public:
  explicit Description(const Frame &frame);
  Description(const Description &) = delete;

  const IdxOp *get() const { return op; }

private:
  IdxGather gather{};
  IdxScatterReduce scatter{};
  IdxSegmentIds segmentIds{};
  IdxShape zeros{};
  std::vector<IdxTerm> terms;
  const IdxOp *op = nullptr;
};

} // namespace idxpy::xla

#endif // IDX_PYTHON_NATIVE_XLA_ATTRIBUTES_H
