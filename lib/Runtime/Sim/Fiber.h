//===- Fiber.h - A function with a stack of its own -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_SIM_FIBER_H
#define IDX_LIB_RUNTIME_SIM_FIBER_H

#include <csetjmp>
#include <memory>
#include <ucontext.h>

namespace idxrt {

class Fiber {
public:
  /// `body` never returns.
  explicit Fiber(void (*body)()) : body(body) {}

  /// Runs the body until it calls `yield`.
  void resume();
  void yield();

private:
  static constexpr size_t kStackBytes = 64 << 10;

  /// Makes the stack, and a `context` that runs the body on it.
  void prepare(ucontext_t &context);

  void (*body)();
  /// Null until it starts.
  std::unique_ptr<char[]> stack;
#ifdef __SANITIZE_ADDRESS__
  ucontext_t own{};
  ucontext_t caller{};
#else
  std::jmp_buf own{};
  std::jmp_buf caller{};
#endif
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_SIM_FIBER_H
