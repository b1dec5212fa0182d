//===- Exit.cpp - Keeps daemon threads out of an exit ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Exit.h"

#include "Errors.h"

#include <unistd.h>

using namespace idxpy;

// The GIL guards these. Scopes nest when a call compiles.
static int numScopes = 0;
static thread_local int numOwnScopes = 0;
static bool isExiting = false;
static thread_local bool isExitingThread = false;

CallScope::CallScope() {
  if (isExiting && !isExitingThread && numOwnScopes == 0) {
    PyEval_SaveThread();
    for (;;)
      pause();
  }
  ++numScopes;
  ++numOwnScopes;
}

CallScope::~CallScope() {
  --numScopes;
  --numOwnScopes;
}

void idxpy::finishCalls() {
  isExiting = isExitingThread = true;
  while (numScopes != numOwnScopes)
    withoutGIL([] { usleep(1000); });
}

void idxpy::forgetOtherThreads() { numScopes = numOwnScopes; }
