//===- Running.h - Runs compiled code on the arrays of a call -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `compute` gets the arrays' buffers, without the GIL, and returns a status.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_RUNNING_H
#define IDX_PYTHON_NATIVE_RUNNING_H

#include "Contexts.h"
#include "Staging.h"

namespace idxpy {

inline std::vector<IdxBuffer> getBuffers(const std::vector<Array> &arrays) {
  std::vector<IdxBuffer> buffers;
  buffers.reserve(arrays.size());
  for (const Array &array : arrays)
    buffers.push_back(array.buffer);
  return buffers;
}

/// Runs on copies in `staging`, unless `target` is the host, and waits.
template <typename Compute>
void runOnHostArrays(const std::vector<Array> &arrays, const Lease &lease,
                     std::string_view target, Staging &staging,
                     Compute compute) {
  std::vector<IdxBuffer> buffers = getBuffers(arrays);
  bool isStaged = target != "cpu" && target != "reference";
  withoutGIL([&] {
    Outcome first = isStaged ? staging.upload(arrays, buffers) : Outcome();
    if (first.status)
      return first;
    // A failed call may have queued work too: its writes must show, and its
    // device error must not be left for the next call.
    first.add(compute(buffers));
    first.add(idxContextSynchronize(lease->handle));
    for (size_t position = 0; isStaged && position < arrays.size(); ++position)
      if (arrays[position].isWritten)
        first.add(staging.download(arrays[position].buffer, buffers[position]));
    return first;
  }).check();
}

/// Waits only if `framework` has no streams.
template <typename Compute>
void runOnDeviceArrays(const std::vector<Array> &arrays, const Lease &lease,
                       const Framework &framework, Compute compute) {
  Outcome outcome = withoutGIL([&] {
    Outcome called = compute(getBuffers(arrays));
    if (!framework.hasStreams())
      called.add(idxContextSynchronize(lease->handle));
    return called;
  });
  if (lease->failure)
    std::rethrow_exception(lease->failure);
  outcome.check();
}

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_RUNNING_H
