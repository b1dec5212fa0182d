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

#include <ucontext.h>

using namespace idxrt;

void Fiber::start() {
  stack.reset(new char[kStackBytes]);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack.get();
  context.uc_stack.ss_size = kStackBytes;
  context.uc_link = nullptr;
  makecontext(&context, body, 0);
  setcontext(&context);
}

void Fiber::resume() {
  if (_setjmp(caller))
    return;
  if (stack)
    _longjmp(own, 1);
  start();
}

void Fiber::yield() {
  if (!_setjmp(own))
    _longjmp(caller, 1);
}
