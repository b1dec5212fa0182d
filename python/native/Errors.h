//===- Errors.h - Failures as Python exceptions ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_PYTHON_NATIVE_ERRORS_H
#define IDX_PYTHON_NATIVE_ERRORS_H

#include "idx-c/Runtime.h"

#include <nanobind/nanobind.h>

#include <string>

namespace idxpy {

namespace nb = nanobind;

/// Returns `text`, which need not be UTF-8, as a Python string.
nb::str decode(std::string_view text);

[[noreturn]] void raise(nb::handle type, std::string_view message);

/// The outcome of a call of the C API, kept apart from later ones.
struct Outcome {
  Outcome(IdxStatus status = IdxStatusOk)
      : status(status), message(status ? idxGetLastError() : "") {}

  /// Raises the exception that stands for a failure.
  void check() const;

  /// Keeps the first of two failures.
  void add(const Outcome &later) {
    if (!status)
      *this = later;
  }

  IdxStatus status;
  std::string message;
  /// The exception has this as `is_of_earlier_call`, if it is set.
  bool isOfEarlierCall = false;
};

inline void check(IdxStatus status) { Outcome(status).check(); }

/// Returns what `action` does, and lets other threads run meanwhile.
template <typename Action>
auto withoutGIL(Action action) {
  nb::gil_scoped_release release;
  return action();
}

} // namespace idxpy

#endif // IDX_PYTHON_NATIVE_ERRORS_H
