//===- Staging.h - Copies of host arrays on a device ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_STAGING_H
#define IDX_PYTHON_NATIVE_STAGING_H

#include "Framework.h"

#include <vector>

namespace idxpy {

/// The bytes from the first to just past the last element of a buffer.
struct Span {
  explicit Span(const IdxBuffer &buffer);

  size_t size() const { return end - begin; }
  bool contains(const void *address) const {
    return begin <= address && address < end;
  }

  char *begin = nullptr;
  char *end = nullptr;
};

/// Strides, misalignment and overlap all survive the copy, so the library sees
/// the layout that the caller made.
class Staging {
public:
  explicit Staging(IdxContext context) : context(context) {}
  ~Staging() { release(); }
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;

  /// Copies `arrays` to the device, and points `buffers` at the copies.
  Outcome upload(const std::vector<Array> &arrays,
                 std::vector<IdxBuffer> &buffers);

  /// Copies what `device` now holds back to `host`.
  Outcome download(const IdxBuffer &host, const IdxBuffer &device) const;

  /// Frees the copies.
  Outcome release();

private:
  IdxContext context;
  std::vector<void *> blocks;
};

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_STAGING_H
