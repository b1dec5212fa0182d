//===- Scratch.cpp - Several buffers in one allocation --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Build/Scratch.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// No two buffers share a line of a cache.
static constexpr int64_t kAlignment = 128;

Scratch::~Scratch() {
  if (bytes.memref)
    bytes.free(b);
}

void Scratch::request(Buffer &buffer, Type scalarType, Int size) {
  if (size.is(0))
    return;
  Int firstByte = alignTo(numBytes, kAlignment);
  requests.push_back({buffer, scalarType, size, firstByte});
  numBytes = firstByte + size * (scalarType.getIntOrFloatBitWidth() / 8);
}

void Scratch::allocate() {
  if (requests.empty())
    return;
  bytes = Buffer::allocate(b, b.getI8Type(), numBytes);
  for (const Request &request : requests)
    request.buffer =
        bytes.view(b, request.scalarType, request.firstByte, request.size);
}
