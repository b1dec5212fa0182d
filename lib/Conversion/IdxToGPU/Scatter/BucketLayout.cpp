//===- BucketLayout.cpp - Deals elements out to buckets -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/BucketLayout.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Elements are dealt out this many at a time, so that a busy range of rows is
/// spread over the buckets, and stores still coalesce.
static constexpr int64_t kDealBits = 5;

/// With these, both kernels fit in the shared memory of every chip.
static constexpr int64_t kMostBucketSize = 5056;
static constexpr int64_t kMostBuckets = 3840;

BucketLayout::BucketLayout(const ScatterDescription &scatter)
    : numUpdates(scatter.numPositions * scatter.numColumns),
      numElements(scatter.numRows * scatter.numColumns),
      numTiles(ceilDiv(numUpdates, kTileSize)),
      numBuckets(alignTo(umax(ceilDiv(numElements, kMostBucketSize), 1),
                         kBucketsPerWave)),
      bucketSize(ceilDiv(numElements, numBuckets << kDealBits) << kDealBits),
      mostUpdates(umax(udiv(numUpdates, 128), umax(bucketSize * 32, 1 << 15))),
      mostCrowded(udiv(numUpdates, mostUpdates + 1)) {
  // Short pieces share sectors with those of other buckets. Over this many
  // tiles, their readers drift further apart than the cache reaches.
  Bool keepsPace = ule(1 << 14, numTiles) & ult(kBucketsPerWave, numBuckets);
  stretch = select(keepsPace, 2048, numTiles);
  bucketsPerLaunch = select(keepsPace, kBucketsPerWave, numBuckets);
}

Bool BucketLayout::fits() const {
  return ule(numBuckets, kMostBuckets) &
         ule(numUpdates, kMax32BitBound - kTileSize);
}

Int BucketLayout::countScratchBytes(unsigned scalarBytes) const {
  Int words = numTiles * (numBuckets + 1) + 1 + numBuckets + mostCrowded;
  return numTiles * kTileSize * (sizeof(uint16_t) + scalarBytes) +
         words * sizeof(uint32_t) +
         kBucketsPerWave * bucketSize * sizeof(double);
}

std::pair<Int, Int> BucketLayout::locate(Kernel &kernel, Int element) const {
  auto [deal, bucket] = kernel.divide(lshr(element, kDealBits), numBuckets);
  return {bucket, (deal << kDealBits) | urem(element, 1 << kDealBits)};
}

Int BucketLayout::getElement(Int bucket, Int inBucket) const {
  return ((lshr(inBucket, kDealBits) * numBuckets + bucket) << kDealBits) |
         urem(inBucket, 1 << kDealBits);
}

CrowdedBuckets::CrowdedBuckets(ImplicitLocOpBuilder &b,
                               const BucketLayout &layout)
    : b(b), numBuckets(layout.numBuckets),
      words(Buffer::allocate(b, b.getI32Type(),
                             1 + numBuckets + layout.mostCrowded)) {}

void CrowdedBuckets::note(Kernel &kernel, Int bucket, Bool isCrowded) const {
  emitIf(
      isCrowded,
      [&] {
        Int number = kernel.fetchAndAdd(words, 0, 1);
        kernel.storeInt(words, 1 + bucket, number);
        kernel.storeInt(words, 1 + numBuckets + number, bucket);
      },
      [&] { kernel.storeInt(words, 1 + bucket, numBuckets); });
}
