//===- Contexts.h - The contexts in which calls run -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A context holds the errors that its kernels found. So that an error reaches
// whoever waits for the work, a context belongs to a stream and not to a
// thread: PyTorch runs a backward pass on a thread of its own. A CUDA graph can
// be replayed on any stream, so captured calls have contexts of their own,
// whose errors go to the next call on their GPU.
//
// The GIL guards all that is here.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_CONTEXTS_H
#define IDX_PYTHON_NATIVE_CONTEXTS_H

#include "Framework.h"

#include <exception>
#include <memory>
#include <thread>
#include <unordered_map>

namespace idxpy {

/// The element types and shapes of results, by their size in bytes.
using ResultForms = std::unordered_map<size_t, IdxBuffer>;

struct Context {
  IdxContext handle = nullptr;
  /// The thread that has it on lease, if any.
  std::thread::id holder;

  /// Where scratch and results come from, unless it is null.
  Framework *lender = nullptr;
  int device = 0;
  /// A block of one of these sizes is most likely a result, so the lender makes
  /// it in that form, which saves a view. Null if there are none.
  const ResultForms *resultForms = nullptr;
  /// What the lender gave, by address.
  std::unordered_map<void *, Array> blocks;
  /// What the lender raised.
  std::exception_ptr failure;
};

struct Pool;

/// The sole use of a context. Contexts are reused, and never destroyed, since a
/// CUDA graph may hold on to one's status word.
class Lease {
public:
  /// For work that is waited for before the lease ends. `device` is a GPU or
  /// `kOnHost`. A `lender` gives the memory.
  Lease(const std::string &target, int device, Framework *lender = nullptr);

  /// For work on the current stream of a framework, and in its memory. Raises
  /// an error that earlier work on that stream is known to have found.
  Lease(Framework &framework, int device);

  ~Lease();
  Lease(const Lease &) = delete;
  Lease &operator=(const Lease &) = delete;

  Context *operator->() const { return context; }

private:
  std::shared_ptr<Pool> pool;
  Context *context;
};

/// Waits for the streams that this thread has used or has as its current ones,
/// and for XLA's, and raises an error that was found on them or in a graph.
void synchronize();

/// Raises an error that was found on any stream. It waits only briefly, as a
/// call may be queued behind work that never ends.
void synchronizeAtExit();

/// In a forked child, forgets the streams, which it cannot use.
void forgetStreams();

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_CONTEXTS_H
