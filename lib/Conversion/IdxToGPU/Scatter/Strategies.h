//===- Strategies.h - Choosing and planning a scatter's strategy ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGIES_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGIES_H

#include "Conversion/IdxToGPU/Scatter/ScatterDescription.h"

namespace mlir::idx::kernels {

inline constexpr Strategy kForcibleStrategies[] = {
    Strategy::Sorted, Strategy::Staged, Strategy::Binned,
    Strategy::Scan,   Strategy::Atomic, Strategy::Cached};

/// Returns what `strategy` needs and such an op lacks; empty if nothing.
StringRef findLack(Strategy strategy, Type scalarType, bool isRelaxed);

struct Candidate {
  Strategy strategy;
  Bool applies;
  /// Whether threads work through the rows, and so write all of a destination
  /// of zeros. Otherwise they work through the positions, and rows without
  /// updates cost nothing.
  Bool goesByRows = false;
};

/// Returns the strategies in order of preference; the first that applies is
/// taken, and the last always does. The conditions are formulas of the extents
/// alone, so that strides and alignment cannot change the order of a sum.
SmallVector<Candidate> chooseStrategies(const ScatterDescription &scatter,
                                        const PlannerOptions &options);

Plan makePlan(const ScatterDescription &scatter, const Candidate &candidate,
              const PlannerOptions &options);

//===----------------------------------------------------------------------===//
// Sizes that the planner and the emitters share
//===----------------------------------------------------------------------===//

/// `Sorted` sums long runs in windows of 2^6 terms. It is part of the order.
inline constexpr int64_t kWindowBits = 6;
inline constexpr int64_t kWindowSize = int64_t{1} << kWindowBits;

/// Returns how many slots hold the sums of the windows of all levels.
inline Int countWindows(Int numPositions) {
  return udiv(numPositions, kWindowSize - 1);
}

/// Limits the grid of a `Sorted` that does not go by rows. Most of its threads
/// have little to do, less than it takes to start a block.
inline constexpr int64_t kMaxBlocksOfHeads = 16384;

/// Returns how many outer indices a block of `Staged` takes.
Int getOutersPerTile(const ScatterDescription &scatter);

/// Returns the width in which kernels of `indexBits` keep rows and positions.
unsigned getWordBits(const ScatterDescription &scatter, unsigned indexBits);

/// How `Binned` splits the range of a float type into 64-bit integers.
struct BinFormat {
  BinFormat(FloatType type, Int numTerms);

  int64_t fractionBits;
  int64_t bias;
  /// The exponent field of infinities and NaNs.
  int64_t specialExponent;
  /// How many exponents share a bin.
  Int width;
  /// The bins of finite numbers. One more counts the infinities.
  Int numFinite;
};

/// Returns whether `strategy` goes through an `Order`, which checks the promise
/// that spares it a sort.
inline bool needsOrder(Strategy strategy) {
  return strategy == Strategy::Sorted || strategy == Strategy::Staged;
}

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGIES_H
