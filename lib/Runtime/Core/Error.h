//===- Error.h - The runtime's error type ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_ERROR_H
#define IDX_LIB_RUNTIME_CORE_ERROR_H

#include "idx-c/Runtime.h"

#include <string>

namespace idxrt {

/// A failure, or success if default-constructed. It converts to true on
/// failure, like `llvm::Error`.
struct [[nodiscard]] Error {
  IdxStatus status = IdxStatusOk;
  std::string message;

  explicit operator bool() const { return status != IdxStatusOk; }
};

/// Hands `error` to a user of the C API: keeps the message for
/// `idxGetLastError` and returns the status.
IdxStatus publish(Error error);

/// Publishes that the parameter `name` of a C API function is null.
IdxStatus publishNull(const char *name);

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_ERROR_H
