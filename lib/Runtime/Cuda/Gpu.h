//===- Gpu.h - What the contexts of one GPU share -------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_GPU_H
#define IDX_LIB_RUNTIME_CUDA_GPU_H

#include "Runtime/Cuda/RecentSorts.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>
#include <optional>

namespace idxrt::cuda {

/// Turns the result of the CUDA function `call` into an error.
Error check(cudaError_t result, const char *call);

#define RETURN_IF_FAILS(function, ...)                                         \
  if (Error error = cuda::check(function(__VA_ARGS__), #function))             \
  return error

/// Gets whether work that is queued on `stream` now would join a CUDA graph.
Error getIsCapturing(cudaStream_t stream, bool &isCapturing);

/// Calls `action` with a new stream, which waits for no other and is in no
/// capture, and then waits for that stream.
template <typename Action>
Error onOwnStream(Action action) {
  cudaStream_t stream = nullptr;
  RETURN_IF_FAILS(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  Error error = action(stream);
  if (!error)
    error = check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  RETURN_IF_FAILS(cudaStreamDestroy, stream);
  return error;
}

/// What a thread goes back to when it leaves a GPU.
struct ThreadState {
  /// Only if it was on another GPU, where it may have had none yet.
  std::optional<CUcontext> context;
  cudaStreamCaptureMode captureMode = cudaStreamCaptureModeRelaxed;
};

class Gpu {
public:
  /// Returns the GPU `ordinal`, which lasts as long as anyone holds it.
  static Error get(int ordinal, std::shared_ptr<Gpu> &gpu);

  explicit Gpu(int ordinal) : ordinal(ordinal) {}
  ~Gpu();
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;

  int getOrdinal() const { return ordinal; }

  /// Makes this the calling thread's GPU, and keeps the thread's calls of CUDA
  /// from ending a capture in which they take no part.
  Error enter(ThreadState &saved) const;
  static void leave(ThreadState saved);

  /// Calls `action`, which returns an `Error`, between `enter` and `leave`.
  template <typename Action>
  Error whileEntered(Action action) const {
    ThreadState saved;
    if (Error error = enter(saved))
      return error;
    Error error = action();
    leave(saved);
    return error;
  }

  // The default allocator. These need the GPU to be entered.

  Error allocate(size_t size, cudaStream_t stream, void *&memory) const;
  Error deallocate(void *memory, cudaStream_t stream) const;
  Error trim(size_t keptBytes, cudaStream_t stream) const;

  /// The first call allocates them. Without the memory for that, there are
  /// none.
  RecentSorts getRecentSorts(const GpuProperties &properties);

private:
  Error initialize();
  Error createPool();

  int ordinal;
  CUcontext primaryContext = nullptr;
  /// Null if the GPU has no pools, as some virtual ones do.
  cudaMemPool_t pool = nullptr;
  std::once_flag triedRecentSorts;
  RecentSorts recentSorts;
};

} // namespace idxrt::cuda

#endif // IDX_LIB_RUNTIME_CUDA_GPU_H
