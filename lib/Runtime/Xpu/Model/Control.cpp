//===- Control.cpp - Complaints and the hooks for tests -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Control.h"

#include "Runtime/Xpu/Model/Machine.h"

#include <utility>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

static thread_local Complaint latestComplaint;

void model::complain(Complaint complaint) {
  latestComplaint = std::move(complaint);
}

std::string model::takeComplaint() {
  return std::exchange(latestComplaint, {});
}

void idxXpuModelFailCall(int64_t n) {
  LockedMachine machine;
  machine->hooks.callsUntilFailure = n;
  if (n >= 0)
    machine->hooks.failedCall = "";
}

const char *idxXpuModelGetFailedCall() {
  return LockedMachine()->hooks.failedCall;
}

void idxXpuModelStartTrace() {
  LockedMachine machine;
  machine->hooks.isTracing = true;
  machine->hooks.trace.clear();
}

const char *idxXpuModelTakeTrace() {
  LockedMachine machine;
  Hooks &hooks = machine->hooks;
  hooks.isTracing = false;
  hooks.takenTrace = std::exchange(hooks.trace, {});
  return hooks.takenTrace.c_str();
}

int64_t idxXpuModelCountLive() {
  LockedMachine machine;
  return machine->memory.countLive() + machine->numGuards +
         machine->contexts.size();
}
