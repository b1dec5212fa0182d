//===- Device.h - What a target provides to the runtime -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CORE_DEVICE_H
#define IDX_LIB_RUNTIME_CORE_DEVICE_H

#include "ABI/RuntimeABI.h"
#include "Runtime/Core/Error.h"

#include <memory>
#include <optional>

namespace idxrt {

enum class Target { Cpu, Cuda, CudaSim, Xpu, XpuSim, Reference };

inline bool isHost(Target target) {
  return target == Target::Cpu || target == Target::Reference;
}

inline bool isXpu(Target target) {
  return target == Target::Xpu || target == Target::XpuSim;
}

/// Returns the name that users know it by.
const char *getName(Target target);

/// The arguments of `idxrtSortRows`.
struct SortRows {
  const void *keys;
  const void *values;
  void *sortedKeys;
  void *sortedValues;
  int64_t count;
  int64_t keySize;
  int64_t valueSize;
  int64_t bits;
  void *zeros;
  int64_t numZeros;
  int64_t numRuns;
  bool mayReuse;

  char *getState() const {
    return static_cast<char *>(zeros) + numZeros * keySize - kSortStateBytes;
  }

  /// Calls `body` with a key and a value, for their types.
  template <typename Body>
  auto withTypes(Body body) const {
    if (keySize == sizeof(uint64_t))
      return body(uint64_t{}, uint64_t{});
    if (valueSize == sizeof(uint64_t))
      return body(uint32_t{}, uint64_t{});
    return body(uint32_t{}, uint32_t{});
  }
};

/// The arguments of `idxrtNonZero`.
struct NonZero {
  const uint8_t *flags;
  int64_t *list;
  int64_t count;
};

/// The arguments of `idxrtLaunch`.
struct Launch {
  const void *image;
  void **library;
  const char *name;
  void **kernel;
  int64_t blocks;
  int64_t threads;
  int64_t sharedBytes;
  /// Whether the kernel itself waits for the one ahead of it in the stream.
  bool startsEarly;
  void **parameters;
};

/// Temporary memory of a library call. As in CUB, a call with null `memory`
/// only sets `size`.
struct Workspace {
  void *memory = nullptr;
  size_t size = 0;
};

/// Memory, copies and library calls on one device, in the order of a stream.
class Device {
public:
  virtual ~Device() = default;

  /// Makes this the calling thread's device, until `leave`.
  virtual Error enter() { return {}; }
  virtual void leave() {}

  /// The default allocator.
  virtual Error allocate(size_t size, void *stream, void *&memory) = 0;
  virtual Error deallocate(void *memory, size_t size, void *stream) = 0;
  /// Sees the memory that a call is about to fill, whoever allocated it.
  virtual void prepare(void *memory, size_t size) {}
  /// Implements `idxContextTrim`.
  virtual Error trim(size_t keptBytes, void *stream) { return {}; }

  virtual Error clear(void *device, size_t size, void *stream) = 0;
  virtual Error copyToDevice(void *device, const void *host, size_t size,
                             void *stream) = 0;
  /// Like `copyToDevice`, from memory that lasts only as long as a program.
  virtual Error uploadConstant(void *device, const void *constant, size_t size,
                               void *stream) {
    return copyToDevice(device, constant, size, stream);
  }
  /// Waits for the copy, and so for all that was queued before it.
  virtual Error copyToHost(void *host, const void *device, size_t size,
                           void *stream) = 0;

  /// Waits for all that is queued.
  virtual Error wait(void *stream) { return {}; }

  /// Implement `idxContextSetMark` and `idxContextQueryMark`.
  virtual Error setMark(void *stream) { return wait(stream); }
  virtual Error queryMark(bool &isReached) {
    isReached = true;
    return {};
  }

  /// Returns the device's address of the status record, which starts as zeros,
  /// or null if the device runs no kernels of ours.
  virtual StatusRecord *getStatus() = 0;

  /// Returns the word of host memory that a kernel sets when it claims the
  /// status record, or null if there is no such record.
  virtual int64_t *getAlarm() { return nullptr; }

  /// Reads the status record and clears it, without waiting for any stream.
  virtual Error takeStatus(StatusRecord &record) { return {}; }

  /// Implements `idxContextAssertNoError`.
  virtual Error assertNoError(void *stream) { return {}; }

  virtual Error run(const SortRows &sort, Workspace &workspace,
                    void *stream) = 0;
  virtual Error run(const NonZero &nonZero, Workspace &workspace,
                    void *stream) = 0;
  virtual Error launch(const Launch &launch, void *stream) = 0;
};

} // namespace idxrt

#endif // IDX_LIB_RUNTIME_CORE_DEVICE_H
