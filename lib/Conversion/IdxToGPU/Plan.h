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
// picks. Emitters follow the plan and never overrule it.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_PLAN_H
#define IDX_LIB_CONVERSION_IDXTOGPU_PLAN_H

#include "mlir/IR/Types.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace mlir::idx::kernels {

struct Description;
struct MapDescription;
struct RowsDescription;
struct ScatterDescription;
struct SumDescription;

/// The highest bound for which kernels compute in 32 bits. The spare bit lets
/// counters step past their end.
inline constexpr int64_t kMax32BitBound = INT32_MAX;

enum class Strategy {
  /// Each thread writes its own elements.
  Map,
  /// Only looks for bad indices.
  Check,
  /// Partial sums with vectors along the outputs, or along the terms.
  SumColumns,
  SumRows,
  /// A scatter whose updates cannot conflict.
  Direct,
  Atomic,
  /// Sorts by row; the thread at the head of each run sums it.
  Sorted,
};

/// One compiled form of a kernel.
struct Variant {
  unsigned indexBits;
  unsigned lanes;
};

struct PlannerOptions {
  std::optional<Strategy> scatterStrategy;
  unsigned maxVectorBytes;
  unsigned minIndexBits;
  int64_t maxBlocks;
};

struct Plan {
  int64_t getItemsPerBlock() const { return int64_t{threads} * batchSize; }

  /// Prints the plan for `description`, with `?` for what is dynamic.
  std::string str(const Description &description) const;

  Strategy strategy = Strategy::Map;
  /// In order of preference. The last one always applies.
  SmallVector<Variant> variants;
  unsigned threads = 256;
  /// How many items a thread has in flight.
  unsigned batchSize = 1;
  int64_t maxBlocks = 1;
  /// How many scalars the main kernel's grid covers, if that is static.
  std::optional<int64_t> gridScalars;
  /// Without the workspace of a sort, if it is static.
  std::optional<int64_t> scratchBytes = 0;
};

Plan makePlan(const MapDescription &map, const PlannerOptions &options);
Plan makePlan(const SumDescription &sum, const PlannerOptions &options);
Plan makePlan(const RowsDescription &rows, const PlannerOptions &options);
Plan makePlan(const ScatterDescription &scatter, const PlannerOptions &options);

/// Returns whether atomics may add scalars of this type.
bool allowsAtomics(Type scalarType, bool isRelaxed);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_PLAN_H
