//===- Fiber.cpp - A function with a stack of its own ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `swapcontext` makes a system call, which takes longer than a simulated thread
// does between two barriers. So a context only starts a fiber.
//
//===----------------------------------------------------------------------===//

// The fortified `_longjmp` refuses to change stacks.
#undef _FORTIFY_SOURCE

#include "Runtime/Sim/Fiber.h"

using namespace idxrt;

void Fiber::prepare(ucontext_t &context) {
  stack.reset(new char[kStackBytes]);
  getcontext(&context);
  context.uc_stack.ss_sp = stack.get();
  context.uc_stack.ss_size = kStackBytes;
  context.uc_link = nullptr;
  makecontext(&context, body, 0);
}

// AddressSanitizer takes a `_longjmp` to unwind one stack.
#ifdef __SANITIZE_ADDRESS__

void Fiber::resume() {
  if (!stack)
    prepare(own);
  swapcontext(&caller, &own);
}

void Fiber::yield() { swapcontext(&own, &caller); }

#else

void Fiber::resume() {
  if (_setjmp(caller))
    return;
  if (stack)
    _longjmp(own, 1);
  ucontext_t context;
  prepare(context);
  setcontext(&context);
}

void Fiber::yield() {
  if (!_setjmp(own))
    _longjmp(caller, 1);
}

#endif
