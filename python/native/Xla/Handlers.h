//===- Handlers.h - idx's ops as custom calls of XLA ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// XLA calls these on threads of its own, so they use nothing of Python.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_XLA_HANDLERS_H
#define IDX_PYTHON_NATIVE_XLA_HANDLERS_H

#include "Errors.h"

namespace idxpy::xla {

/// Returns the first error that a call on a GPU has found, and clears them all.
/// With `waits`, it first waits for XLA's streams.
Outcome takeErrors(bool waits);

/// In a forked child, forgets the streams and the threads that it lacks.
void forgetStreams();

/// Adds `get_xla_handlers` to `module`.
void bindHandlers(nb::module_ &module);

} // namespace idxpy::xla

#endif // IDX_PYTHON_NATIVE_XLA_HANDLERS_H
