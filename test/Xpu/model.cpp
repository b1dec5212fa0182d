//===- model.cpp - Tests of the model of XDNN -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bridge's tests mean something only if the model computes the right values
// and can fail in each way that it claims to.
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

int main() {
  ctx = api::create_context();
  testValues();
  testRefusals();
  testRuntime();
  api::destroy_context(ctx);
  check(idxXpuModelCountLive() == 0);
}
