//===- BucketLayout.h - Deals elements out to buckets ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETLAYOUT_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETLAYOUT_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"
#include "Conversion/Kernels/Describe/ScatterDescription.h"

namespace mlir::idx::kernels {

struct BucketLayout {
  static constexpr int64_t kThreads = 1024;
  static constexpr int64_t kUpdatesPerThread = 8;
  static constexpr int64_t kTileSize = kThreads * kUpdatesPerThread;
  static constexpr int64_t kBucketsPerWave = 256;

  explicit BucketLayout(const ScatterDescription &scatter);

  /// Returns whether the kernels' shared memory and arithmetic suffice.
  Bool fits() const;
  Int countScratchBytes(unsigned scalarBytes) const;

  /// Returns the bucket of `element`, and its number within that.
  std::pair<Int, Int> locate(Kernel &kernel, Int element) const;
  Int getElement(Int bucket, Int inBucket) const;

  Int numUpdates;
  Int numElements;
  Int numTiles;
  Int numBuckets;
  /// The elements of each. The last may lie past the destination's.
  Int bucketSize;
  /// The most updates of a bucket that is not crowded. It grows with the size,
  /// so that the bins of the crowded take less memory than their updates.
  Int mostUpdates;
  Int mostCrowded;
  /// How many tiles the threads of a block read before they wait for each
  /// other, and how many buckets the blocks sum before they do.
  Int stretch;
  Int bucketsPerLaunch;
};

/// The crowded buckets, numbered in any order.
class CrowdedBuckets {
public:
  CrowdedBuckets(ImplicitLocOpBuilder &b, const BucketLayout &layout);
  ~CrowdedBuckets() { words.free(b); }

  Int getCount(Kernel &kernel) const { return kernel.loadInt(words, 0); }
  Int getBucket(Kernel &kernel, Int number) const {
    return kernel.loadInt(words, 1 + numBuckets + number);
  }
  /// The number of another bucket is not below the count.
  Int getNumber(Kernel &kernel, Int bucket) const {
    return kernel.loadInt(words, 1 + bucket);
  }

  void clear(Kernel &kernel) const { kernel.storeInt(words, 0, 0); }

  /// One thread calls this for each bucket, in a kernel after `clear`.
  void note(Kernel &kernel, Int bucket, Bool isCrowded) const;

private:
  ImplicitLocOpBuilder &b;
  Int numBuckets;
  Buffer words;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_BUCKETLAYOUT_H
