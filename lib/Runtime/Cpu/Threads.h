//===- Threads.h - Shares tasks among threads -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CPU_THREADS_H
#define IDX_LIB_RUNTIME_CPU_THREADS_H

#include "idx-c/Runtime.h"

#include <optional>

namespace idxrt {

/// The threads of a caller's pool, or else those of OpenMP.
class Threads {
public:
  int getCount() const;

  /// Calls `body` with each number below `count`, and waits for all. The
  /// calling thread takes part.
  template <typename Body>
  void forEach(int64_t count, const Body &body) const {
    if (count == 1)
      return body(0);
    share(
        count,
        [](const void *self, int64_t number) {
          (*static_cast<const Body *>(self))(number);
        },
        &body);
  }

  std::optional<IdxThreadPool> pool;

private:
  void share(int64_t count, void (*call)(const void *, int64_t),
             const void *body) const;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CPU_THREADS_H
