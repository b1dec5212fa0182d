//===- CallError.h - Why a call is refused --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_CALLERROR_H
#define IDX_LIB_FRONTEND_CALLERROR_H

#include "idx-c/Runtime.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::idx::frontend {

using llvm::Error;
using llvm::Expected;

/// A failure with the status that the C API returns for it. The front end
/// makes no other errors.
class CallError : public llvm::ErrorInfo<CallError> {
public:
  CallError(IdxStatus status, std::string text)
      : status(status), text(std::move(text)) {}

  IdxStatus getStatus() const { return status; }
  void log(llvm::raw_ostream &os) const override { os << text; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  // NOLINTNEXTLINE(readability-identifier-naming): `ErrorInfo` names it.
  static inline char ID = 0;

private:
  IdxStatus status;
  std::string text;
};

/// Returns a `CallError` whose message `llvm::formatv` makes.
template <typename... Values>
Error refuse(IdxStatus status, const char *format, Values &&...values) {
  return llvm::make_error<CallError>(
      status, llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// Returns a shape as NumPy shows it, such as "(2,)" or "(?, 3)".
inline std::string formatTuple(llvm::ArrayRef<int64_t> shape) {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : ", ") +
            (extent < 0 ? "?" : std::to_string(extent));
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_CALLERROR_H
