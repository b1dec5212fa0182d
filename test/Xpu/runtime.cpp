//===- runtime.cpp - Memory, streams, guards and hooks --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Checks.h"

#include <optional>
#include <thread>

static void testMemory() {
  int count = 0, device = -1;
  succeeds(xpu_device_count(&count));
  succeeds(xpu_current_device(&device));
  check(count == 1 && device == 0);
  succeeds(xpu_set_device(0));
  refused(xpu_set_device(1), "no device 1");
  check(std::strcmp(xpu_strerror(-XPUERR_NOMEM), "out of memory") == 0);

  Ints x{1, 2, 3}, y(3);
  int host[4] = {};
  check(reinterpret_cast<uintptr_t>(y + 0) % 64 == 0);
  y.holds({-1, -1, -1});
  succeeds(xpu_memcpy(y, x + 1, 8, XPU_DEVICE_TO_DEVICE));
  y.holds({2, 3, -1});
  refused(xpu_memcpy(x, x + 1, 8, XPU_DEVICE_TO_DEVICE), "overlaps");
  refused(xpu_memcpy(host, x, 16, XPU_DEVICE_TO_HOST), "'src' runs past");
  refused(xpu_memcpy(host, x, 4, XPU_HOST_TO_DEVICE), "not in device memory");
  refused(xpu_memcpy(y, x, 4, XPU_DEVICE_TO_HOST), "not in host memory");
  refused(xpu_memcpy(host, x, 0, XPU_DEVICE_TO_HOST), "zero");

  // No host maps an address with any of these bits.
  check(reinterpret_cast<uintptr_t>(x + 0) >> 48 != 0);

  void *stale, *memory;
  refused(xpu_malloc(&stale, 0), "zero");
  succeeds(xpu_malloc(&stale, 4));
  succeeds(xpu_free(stale));
  Ints later(1);
  refused(xpu_free(stale), "not a live result");
  refused(xpu_free(x + 1), "not a live result");
  invalid(api::copy<int>(ctx, static_cast<int *>(stale), y, 1),
          "'x' is not in a live allocation");

  Array<int8_t> big(3 * kGiB), next(3 * kGiB);
  check(reinterpret_cast<uintptr_t>(next + 0) % (4 * kGiB) <= kGiB);
  fails(xpu_malloc(&memory, 10 * kGiB), -XPUERR_NOMEM, "full");
  Array<int8_t> rest(9 * kGiB);
}

static void testQueues() {
  Ints x{1}, y{2};
  int host = 0;
  ctx->set_stream(&host);
  succeeds(api::copy<int>(ctx, x, y, 1));
  ctx->set_stream(nullptr);
  succeeds(xpu_wait());
  refused(xpu_memcpy(&host, y, 4, XPU_DEVICE_TO_HOST), "a queued copy");
  refused(xpu_memcpy(x, &host, 4, XPU_HOST_TO_DEVICE), "a queued copy");
  succeeds(xpu_wait(&host));
  y.holds({1});

  int code = api::copy<int>(ctx, Ints{3}, y, 1);
  faults(code, "'x' of copy was freed before the wait");
}

static void testGuards() {
  int64_t live = idxXpuModelCountLive();
  {
    api::ctx_guard guard(ctx);
    int *scratch = guard.alloc_l3_or_gm<int>(2);
    check(idxXpuModelCountLive() == live + 2);
    invalid(api::constant<int>(ctx, scratch, 3, 0), "runs past");
    refused(xpu_free(scratch), "not a live result");
    check(!guard.alloc_l3_or_gm<int>(0));
    check(!guard.alloc_l3_or_gm<int>(SIZE_MAX / 4 + 2));
    succeeds(api::constant<int>(ctx, scratch, 2, 0));
  }
  faults(0, "freed before the wait");
  {
    // L3 is apart from main memory, and small.
    Array<int8_t> everything(16 * kGiB);
    api::ctx_guard guard(ctx);
    check(guard.alloc_l3_or_gm<int8_t>(64 << 10) != nullptr);
    check(!guard.alloc_l3_or_gm<int8_t>(1));
  }

  std::optional<api::ctx_guard> older(ctx), younger(ctx);
  check(!older->alloc_l3_or_gm<int>(1));
  check(younger->alloc_l3_or_gm<int>(1 << 20) != nullptr);
  older.reset();
  faults(0, "died before a younger one");
  api::destroy_context(ctx);
  faults(0, "destroyed before its guard");
  younger.reset();
  check(idxXpuModelCountLive() == live);
}

static void testHooks() {
  auto failed = [](const char *name) {
    return std::strcmp(idxXpuModelGetFailedCall(), name) == 0;
  };
  Ints x{1};
  api::ctx_guard guard(ctx);
  idxXpuModelStartTrace();
  idxXpuModelFailCall(1);
  succeeds(api::constant<int>(ctx, x, 1, 2));
  check(failed(""));
  fails(xpu_wait(), -XPUERR_KEXCEPTION, "injected");
  succeeds(xpu_wait());
  check(failed("xpu_wait"));
  check(std::strcmp(idxXpuModelTakeTrace(), "constant xpu_wait xpu_wait") == 0);
  x.holds({1});
  check(*idxXpuModelTakeTrace() == 0);

  void *memory;
  int64_t live = idxXpuModelCountLive();
  idxXpuModelFailCall(0);
  fails(api::constant<int>(ctx, x, 1, 2), api::RUNTIME_ERROR, "injected");
  idxXpuModelFailCall(0);
  check(!api::create_context() && failed("create_context"));
  idxXpuModelFailCall(0);
  check(!guard.alloc_l3_or_gm<int>(1) && failed("alloc_l3_or_gm"));
  idxXpuModelFailCall(0);
  fails(xpu_malloc(&memory, 1), -XPUERR_NOMEM, "injected");
  idxXpuModelFailCall(1);
  succeeds(xpu_malloc(&memory, 1));
  refused(xpu_free(memory), "injected");
  check(idxXpuModelCountLive() == live);
  idxXpuModelFailCall(0);
  idxXpuModelFailCall(-1);
  succeeds(xpu_wait());
}

static void testThreads() {
  auto work = [](int device) {
    api::Context *own = api::create_context();
    own->set_stream(own);
    for (int i = 0; i < 1000; ++i) {
      Ints x(1);
      succeeds(api::constant<int>(own, x, 1, i));
      int code = xpu_set_device(device);
      succeeds(xpu_wait(own));
      refused(code, std::to_string(device).c_str());
      x.holds({i});
    }
    api::destroy_context(own);
  };
  std::thread other(work, 1);
  work(2);
  other.join();
}

void testRuntime() {
  testMemory();
  testQueues();
  testGuards();
  testHooks();
  testThreads();
}
