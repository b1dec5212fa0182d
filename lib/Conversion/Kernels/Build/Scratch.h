//===- Scratch.h - Several buffers in one allocation ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_BUILD_SCRATCH_H
#define IDX_LIB_CONVERSION_KERNELS_BUILD_SCRATCH_H

#include "Conversion/Kernels/Build/Space.h"

namespace mlir::idx::kernels {

/// A framework's allocator takes about as long as a launch, so buffers that
/// live equally long share one call of it.
class Scratch {
public:
  explicit Scratch(ImplicitLocOpBuilder &b) : b(b) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  /// Frees the buffers.
  ~Scratch();

  /// Has `allocate` set `buffer`, unless `size` is known to be 0.
  void request(Buffer &buffer, Type scalarType, Int size);
  void allocate();

private:
  struct Request {
    Buffer &buffer;
    Type scalarType;
    Int size;
    Int firstByte;
  };

  ImplicitLocOpBuilder &b;
  SmallVector<Request> requests;
  Int numBytes;
  Buffer bytes;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_BUILD_SCRATCH_H
