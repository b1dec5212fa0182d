//===- CudaMain.cu - Runs host.mlir with no idx runtime -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(cudaError_t result) {
  if (result == cudaSuccess)
    return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::abort();
}

// What upstream's lowering calls. Debian's MLIR comes without these.
extern "C" {
cudaLibrary_t mgpuModuleLoadJIT(const void *ptx, int /*level*/) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr,
                            nullptr, 0));
  return library;
}

void mgpuModuleUnload(cudaLibrary_t /*library*/) {}

cudaKernel_t mgpuModuleGetFunction(cudaLibrary_t library, const char *name) {
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, name));
  return kernel;
}

void mgpuLaunchKernel(cudaKernel_t kernel, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, cudaStream_t stream,
                      void **parameters) {
  check(cudaKernelSetAttributeForDevice(
      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sharedBytes,
      /*device=*/0));
  check(cudaLaunchKernel(kernel, dim3(gridX, gridY, gridZ),
                         dim3(blockX, blockY, blockZ), parameters, sharedBytes,
                         stream));
}

cudaStream_t mgpuStreamCreate() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void mgpuStreamSynchronize(cudaStream_t stream) {
  check(cudaStreamSynchronize(stream));
}
void mgpuStreamDestroy(cudaStream_t stream) {
  check(cudaStreamDestroy(stream));
}

void *mgpuMemAlloc(uint64_t size, cudaStream_t stream) {
  void *memory = nullptr;
  check(cudaMallocAsync(&memory, size, stream));
  return memory;
}

void mgpuMemFree(void *memory, cudaStream_t stream) {
  check(cudaFreeAsync(memory, stream));
}
}

namespace {
template <typename Element, int Rank>
struct MemRef {
  Element *allocated;
  Element *aligned;
  int64_t offset;
  int64_t shape[Rank];
  int64_t strides[Rank];
};
} // namespace

using Integers = MemRef<int64_t, 1>;
using Rows = MemRef<float, 2>;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void _mlir_ciface_step(Integers *, Rows *, Rows *, Integers *);

template <typename Element>
static Element *upload(const std::vector<Element> &host) {
  Element *device = nullptr;
  check(cudaMalloc(&device, host.size() * sizeof(Element)));
  check(cudaMemcpy(device, host.data(), host.size() * sizeof(Element),
                   cudaMemcpyDefault));
  return device;
}

template <typename Element>
static void download(const Element *device, std::vector<Element> &host) {
  check(cudaMemcpy(host.data(), device, host.size() * sizeof(Element),
                   cudaMemcpyDefault));
}

int main() {
  constexpr int64_t kCount = 300000, kNumSums = 5000, kWidth = 32,
                    kBadId = 7777;
  std::vector<int64_t> ids(kCount), terms(kBadId + 1), status(5);
  for (int64_t position = 1; position < kCount; ++position)
    ++terms[ids[position] = position * position % kNumSums];
  ids[0] = kBadId;
  std::vector<float> rows(kCount * kWidth);

  Integers idsRef{nullptr, upload(ids), 0, {kCount}, {1}};
  Integers statusRef{nullptr, upload(status), 0, {5}, {1}};
  Rows rowsRef{nullptr, upload(rows), 0, {kCount, kWidth}, {kWidth, 1}};
  Rows sumsRef{nullptr, upload(rows), 0, {kNumSums, kWidth}, {kWidth, 1}};
  check(cudaDeviceSynchronize());
  _mlir_ciface_step(&idsRef, &rowsRef, &sumsRef, &statusRef);
  download(rowsRef.aligned, rows);
  download(statusRef.aligned, status);

  int numWrong = 0;
  for (int64_t flat = 0; flat < kCount * kWidth; ++flat)
    numWrong += rows[flat] != static_cast<float>(-terms[ids[flat / kWidth]] *
                                                 (flat % kWidth));
  std::printf("%d wrong; failed: %d, at the index %d\n", numWrong,
              status[0] != 0, static_cast<int>(status[2]));
}
