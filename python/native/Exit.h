//===- Exit.h - Keeps daemon threads out of an exit -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An exiting interpreter unwinds the stack of a daemon thread that wants the
// GIL, and then destroys the compiler's globals. A call survives neither.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_EXIT_H
#define IDX_PYTHON_NATIVE_EXIT_H

namespace idxpy {

/// Lasts for a call from Python. After `finishCalls`, it never begins on
/// another thread than that one's.
struct CallScope {
  CallScope();
  ~CallScope();
  CallScope(const CallScope &) = delete;
  CallScope &operator=(const CallScope &) = delete;
};

/// Waits for the calls of other threads.
void finishCalls();

/// In a forked child, forgets the threads that did not come along.
void forgetOtherThreads();

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_EXIT_H
