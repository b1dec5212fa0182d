//===- Stack.cpp - Runs code that may recurse without limit ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `llvm::thread` will not do: it ends the process if it gets no stack, and its
// stack cannot be inspected afterwards.
//
//===----------------------------------------------------------------------===//

#include "Support/Stack.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ProgramStack.h"

#include <pthread.h>
#include <sys/mman.h>

using namespace llvm;

/// Room for thread-local variables, which lie on top of the stack.
static constexpr size_t kHeadroom = 8 << 20;
/// More than any one frame, so that a recursion cannot step over it.
static constexpr size_t kTripwireBytes = 16 << 10;

namespace {
struct Task {
  static void *run(void *argument) {
    auto &task = *static_cast<Task *>(argument);
    task.top = getStackPointer();
    task.work();
    return nullptr;
  }

  function_ref<void()> work;
  uintptr_t top = 0;
};
} // namespace

/// Pages take memory only once they are touched, and are zeros until then.
static MutableArrayRef<char> mapStack(size_t size) {
  void *start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED)
    return {};
  // An overflow must not reach other memory.
  mprotect(start, kTripwireBytes, PROT_NONE);
  return {static_cast<char *>(start), size};
}

static std::error_code runOn(MutableArrayRef<char> stack, Task &task) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  pthread_t thread;
  int code = pthread_create(&thread, &attributes, Task::run, &task);
  pthread_attr_destroy(&attributes);
  return {code ? code : pthread_join(thread, nullptr), std::generic_category()};
}

Expected<bool> mlir::idx::runWithinStack(size_t limit, size_t reserve,
                                         function_ref<void()> work) {
  MutableArrayRef<char> stack;
  // Backing off steeply leaves room for the heap under a limit on memory.
  for (; (stack = mapStack(kHeadroom + limit + reserve)).empty(); reserve /= 16)
    if (reserve == 0)
      return errorCodeToError(errnoAsErrorCode());
  scope_exit unmap([&] { munmap(stack.data(), stack.size()); });

  Task task{work};
  if (std::error_code code = runOn(stack, task))
    return errorCodeToError(code);
  size_t top = task.top - reinterpret_cast<uintptr_t>(stack.data());
  return all_of(stack.take_front(top - limit).take_back(kTripwireBytes),
                [](char byte) { return byte == 0; });
}
