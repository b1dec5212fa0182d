//===- LaunchShape.h - How a kernel shares out its work -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_LAUNCHSHAPE_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_LAUNCHSHAPE_H

#include "Conversion/Kernels/Build/Space.h"

#include <cstdint>
#include <optional>

namespace mlir::idx::kernels {

/// What the caches keep together, and a warp can access at once.
inline constexpr int64_t kLineBytes = 128;

/// Four loads in flight on each thread hide the latency of device memory.
inline constexpr unsigned kBatchSize = 4;

/// One compiled form of a kernel.
struct Variant {
  unsigned indexBits;
  unsigned lanes;
  /// How many items a thread has in flight, if not as many as its shape says.
  std::optional<unsigned> batchSize = std::nullopt;
};

struct LaunchShape {
  int64_t getItemsPerTile() const {
    return itemsAreTiles ? 1 : int64_t{threads} * batchSize;
  }

  /// Returns the shape in which `variant` is launched.
  LaunchShape specialize(Variant variant) const {
    LaunchShape shape = *this;
    shape.batchSize = variant.batchSize.value_or(batchSize);
    return shape;
  }

  unsigned threads = 256;
  /// How many items a thread has in flight.
  unsigned batchSize = 1;
  /// Whether the threads of a block work together on each item.
  bool itemsAreTiles = false;
  /// How many blocks must fit on a multiprocessor, which limits their
  /// registers.
  std::optional<unsigned> minResidentBlocks;
  int64_t maxBlocks = 1;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_LAUNCHSHAPE_H
