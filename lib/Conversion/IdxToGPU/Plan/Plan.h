//===- Plan.h - How a description is to be run ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Planning goes by what is constant in a description, and emits nothing. What
// is known only at run time leaves several variants, among which the host code
// picks. A plan covers a strategy's main kernels; its emitter may launch scalar
// helpers beside them.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_PLAN_PLAN_H
#define IDX_LIB_CONVERSION_IDXTOGPU_PLAN_PLAN_H

#include "Conversion/Common/DeviceInfo.h"
#include "Conversion/IdxToGPU/Kernel/LaunchShape.h"
#include "Conversion/Kernels/Describe/Description.h"

namespace mlir::idx::kernels {

struct PlannerOptions {
  unsigned getMostLanes(unsigned scalarBytes) const {
    return std::max(maxVectorBytes / scalarBytes, 1U);
  }

  DeviceInfo device;
  /// The name of the strategy that scatters must take; empty for any.
  StringRef scatterStrategy;
  unsigned maxVectorBytes;
  unsigned minIndexBits;
  int64_t maxBlocks;
  bool checksUnique;
  bool reusesSorts;
};

struct Plan : LaunchShape {
  /// Keeps only the first variant and those that always apply, since each one
  /// costs compile time.
  void dropMiddleVariants();

  void limitBlocks(int64_t most) { maxBlocks = std::min(maxBlocks, most); }

  /// Asks for `wanted` resident blocks, or for as many as `device` holds.
  void keepResident(int64_t wanted, const DeviceInfo &device) {
    minResidentBlocks = std::min(wanted, device.getResidentBlocks(threads));
  }

  /// Prints the plan for `description`, with `?` for what is dynamic.
  std::string str(const Description &description) const;

  StringRef strategy;
  /// In order of preference. The last one always applies.
  SmallVector<Variant> variants;
  /// What those with 32-bit arithmetic depend on.
  SmallVector<Int> bounds;
  /// What the variants with vectors depend on.
  const VectorRules *vectorRules = nullptr;
  /// Whether narrow vectors are joined into the widest before they are stored.
  bool joinsStores = false;
  /// The scalars or tiles of the main kernel, if that is static.
  std::optional<int64_t> amount;
  /// Without the workspace of a sort, if it is static.
  std::optional<int64_t> scratchBytes = 0;
};

Plan makePlan(const MapDescription &map, const PlannerOptions &options);
Plan makePlan(const SumDescription &sum, const PlannerOptions &options);
Plan makePlan(const RowsDescription &rows, const PlannerOptions &options);

/// Returns a plan with the variants that `description` may need, to be refined.
/// `mostScalars` bounds what the kernels number, if that is not the whole
/// space.
Plan startPlan(StringRef strategy, const Description &description,
               const VectorRules &rules, const PlannerOptions &options,
               std::optional<Int> mostScalars = std::nullopt);

/// Like `startPlan`, for a kernel without vectors.
Plan startScalarPlan(StringRef strategy, const Description &description,
                     const PlannerOptions &options,
                     std::optional<Int> mostScalars = std::nullopt);

/// Returns how much of each of `numReads` gathered rows to take at a time. A
/// kernel that finishes that *slice* of all before the next finds the same
/// slice of the tables in the cache. It is all of a row, or whole lines.
Int chooseSliceBytes(Int rowBytes, Int numReads, Int tableBytes,
                     const DeviceInfo &device);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_PLAN_PLAN_H
