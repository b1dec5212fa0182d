//===- Contexts.cpp - The model's contexts and guards ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime/Xpu/Model/Control.h"
#include "Runtime/Xpu/Model/Machine.h"

#include <list>

using namespace idxrt::xpu;
using namespace idxrt::xpu::model;

static constexpr size_t kL3Capacity = 64 << 10;

namespace {
struct ContextState final : api::Context {
  Arch arch = Arch::KL3;
  size_t l3Bytes = 0;
  /// The youngest is last.
  std::list<const api::ctx_guard *> guards;
};
} // namespace

static ContextState &getState(api::Context *context) {
  return static_cast<ContextState &>(*context);
}

void model::setArch(api::Context *context, Arch arch) {
  getState(context).arch = arch;
}

api::Device api::Context::dev() const {
  Arch arch = static_cast<const ContextState *>(this)->arch;
  return Device(arch == Arch::KL2 ? kXPU2 : kXPU3);
}

// They differ, so that a size computed for one does not do for the other.
int api::Context::ncluster() const { return dev().type() == kXPU2 ? 8 : 12; }

api::Context *api::create_context() {
  LockedMachine machine;
  if (machine->hooks.shouldFail("create_context"))
    return nullptr;
  Context *context = new ContextState;
  machine->contexts.insert(context);
  return context;
}

void api::destroy_context(Context *ctx) {
  LockedMachine machine;
  if (machine->contexts.count(ctx) == 0) {
    machine->streams.enqueueFailure(nullptr,
                                    "a context that is not live was destroyed");
    return;
  }
  // It stays alive, so that the guard can still die safely.
  if (!getState(ctx).guards.empty()) {
    machine->streams.enqueueFailure(ctx->get_stream(),
                                    "a context was destroyed before its guard");
    return;
  }
  machine->contexts.erase(ctx);
  delete &getState(ctx);
}

api::ctx_guard::ctx_guard(Context *ctx) : ctx(ctx) {
  LockedMachine machine;
  getState(ctx).guards.push_back(this);
  ++machine->numGuards;
}

api::ctx_guard::~ctx_guard() {
  LockedMachine machine;
  ContextState &state = getState(ctx);
  if (state.guards.back() != this)
    machine->streams.enqueueFailure(ctx->get_stream(),
                                    "a guard died before a younger one");
  state.guards.remove(this);
  state.l3Bytes -= l3Bytes;
  for (void *memory : allocations)
    machine->memory.release(memory);
  --machine->numGuards;
}

static void *refuse(const char *complaint) {
  complain(complaint);
  return nullptr;
}

void *api::ctx_guard::allocate(size_t count, size_t elementSize) {
  LockedMachine machine;
  if (machine->hooks.shouldFail("alloc_l3_or_gm"))
    return nullptr;
  ContextState &state = getState(ctx);
  if (state.guards.back() != this)
    return refuse("a younger guard is alive");
  if (count == 0)
    return refuse("the size is zero");
  if (count > Memory::kCapacity / elementSize)
    return refuse("the device is full");

  size_t size = count * elementSize;
  bool fitsL3 = size <= kL3Capacity - state.l3Bytes;
  void *memory =
      machine->memory.allocate(size, fitsL3 ? Pool::GuardL3 : Pool::GuardMain);
  if (!memory)
    return refuse("the device is full");
  if (fitsL3) {
    state.l3Bytes += size;
    l3Bytes += size;
  }
  allocations.push_back(memory);
  return memory;
}
