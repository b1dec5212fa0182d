//===- Context.h - The state behind an IdxContext -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_CONTEXT_H
#define IDX_LIB_RUNTIME_CORE_CONTEXT_H

#include "Runtime/Core/Device.h"

#include <map>
#include <unordered_map>
#include <vector>

namespace idxrt {

/// Returns `format` with each `%d` or `%u` replaced by the next of `values`.
std::string formatMessage(std::string_view format, const int64_t *values);

class ScratchMeter;

/// A device with a stream and an allocator. It owns what it allocates, so that
/// a run that stops half-way leaks nothing.
class Context {
public:
  Context(Target target, std::unique_ptr<Device> device)
      : target(target), device(std::move(device)) {}
  ~Context();

  /// Returns the context of the calling thread's innermost run, or null.
  static Context *getRunning();

  Target getTarget() const { return target; }
  Device &getDevice() { return *device; }
  void *getStream() const { return stream; }
  void setStream(void *newStream) { stream = newStream; }
  void setAllocator(std::optional<IdxAllocator> newAllocator) {
    allocator = newAllocator;
  }

  /// Calls `action`, which returns an `Error`, with the device current.
  template <typename Action>
  Error onDevice(Action action) {
    if (Error error = device->enter())
      return error;
    Error error = action();
    device->leave();
    return error;
  }

  Error allocate(size_t size, void *&memory);
  Error allocateOnHost(size_t size, void *&memory);
  Error free(void *memory);
  bool owns(void *memory) const { return allocations.count(memory) != 0; }

  /// Waits, then returns and clears what kernels reported.
  Error synchronize();

  /// Implement `idxContextHasError` and `idxContextTakeError`.
  bool hasError() const;
  Error takeError();

  /// Implements `idxContextRun`.
  Error run(void (*body)(void *), void *userData);

  /// Like `run`, but allocates and launches nothing, and gets the most memory
  /// that `body` would hold at one time, apart from what it does not free.
  Error measure(void (*body)(void *), void *userData, size_t &peak);
  bool isMeasuring() const { return meter != nullptr; }

  /// Makes the current run fail, unless `error` is success. The first error is
  /// the one that the run returns.
  void fail(Error error);

  /// Like `fail`, and also keeps the run from doing any more work.
  void stop(Error error);
  bool hasStopped() const { return stopped; }

  /// Returns the number by which a kernel reports `format`. The context keeps
  /// the text, as the program may be gone when the report is read.
  int64_t intern(IdxStatus status, std::string_view format);

private:
  struct Allocation {
    size_t size;
    /// Where it came from, if not from the device's default allocator.
    std::optional<IdxAllocator> allocator;
    /// How many allocations came before it.
    uint64_t serial;
  };

  Error allocateFrom(std::optional<IdxAllocator> source, const char *place,
                     size_t size, void *&memory);
  void freeAllSince(uint64_t serial);

  Target target;
  std::unique_ptr<Device> device;
  void *stream = nullptr;
  std::optional<IdxAllocator> allocator;

  std::unordered_map<void *, Allocation> allocations;
  uint64_t nextSerial = 0;
  /// Stands in for the allocator during `measure`.
  ScratchMeter *meter = nullptr;

  std::map<std::string, int64_t, std::less<>> messageNumbers;
  /// By number; each holds a format in place of a message.
  std::vector<Error> messages;

  Error runError;
  bool isRunning = false;
  bool stopped = false;
};

inline Context *unwrap(IdxContext context) {
  return reinterpret_cast<Context *>(context);
}

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_CONTEXT_H
