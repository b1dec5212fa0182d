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

#include "mlir/IR/Types.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace mlir::idx::kernels {

struct Description;
struct MapDescription;
struct RowsDescription;
struct SumDescription;
struct VectorRules;

/// The highest bound for which kernels compute in 32 bits. The spare bit lets
/// counters step past their end.
inline constexpr int64_t kMax32BitBound = INT32_MAX;

/// What memory moves at once. Rows shorter than this waste the rest.
inline constexpr int64_t kSectorBytes = 32;

/// Four loads in flight on each thread hide the latency of device memory.
inline constexpr unsigned kBatchSize = 4;

enum class Strategy {
  /// Each thread writes its own elements.
  Map,
  /// A gather from rows that a block keeps in shared memory.
  StagedRows,
  /// Only looks for bad indices.
  Check,
  /// Partial sums with vectors along the outputs, or along the terms.
  SumColumns,
  SumRows,
  // The strategies of a scatter; each is explained in its file in Scatter/.
  Direct,
  Atomic,
  Cached,
  Scan,
  Binned,
  Staged,
  Sorted,
};

StringRef getName(Strategy strategy);

/// One compiled form of a kernel.
struct Variant {
  unsigned indexBits;
  unsigned lanes;
  /// How many items a thread has in flight, if not as many as the plan says.
  std::optional<unsigned> batchSize = std::nullopt;
};

struct PlannerOptions {
  unsigned getMostLanes(unsigned scalarBytes) const {
    return std::max(maxVectorBytes / scalarBytes, 1U);
  }

  std::optional<Strategy> scatterStrategy;
  unsigned maxVectorBytes;
  unsigned minIndexBits;
  int64_t maxBlocks;
  bool checksUnique;
};

struct Plan {
  int64_t getItemsPerTile() const {
    return itemsAreTiles ? 1 : int64_t{threads} * batchSize;
  }

  /// Returns the plan with the launch shape of `variant`.
  Plan specialize(Variant variant) const {
    Plan plan = *this;
    plan.batchSize = variant.batchSize.value_or(batchSize);
    return plan;
  }

  /// Keeps only the first variant and those that always apply, since each one
  /// costs compile time.
  void dropMiddleVariants();

  /// Prints the plan for `description`, with `?` for what is dynamic.
  std::string str(const Description &description) const;

  Strategy strategy = Strategy::Map;
  /// In order of preference. The last one always applies.
  SmallVector<Variant> variants;
  /// What the variants with vectors depend on.
  const VectorRules *vectorRules = nullptr;
  unsigned threads = 256;
  /// How many items a thread has in flight.
  unsigned batchSize = 1;
  /// Whether the threads of a block work together on each item.
  bool itemsAreTiles = false;
  /// Whether narrow vectors are joined into the widest before they are stored.
  bool joinsStores = false;
  /// How many blocks must fit on a multiprocessor, which limits their
  /// registers.
  std::optional<unsigned> minResidentBlocks;
  int64_t maxBlocks = 1;
  /// The scalars or tiles of the main kernel, if that is static.
  std::optional<int64_t> amount;
  /// Without the workspace of a sort, if it is static.
  std::optional<int64_t> scratchBytes = 0;
};

Plan makePlan(const MapDescription &map, const PlannerOptions &options);
Plan makePlan(const SumDescription &sum, const PlannerOptions &options);
Plan makePlan(const RowsDescription &rows, const PlannerOptions &options);

/// Returns a plan with the variants that `description` may need, to be refined.
Plan startPlan(Strategy strategy, const Description &description,
               const VectorRules &rules, const PlannerOptions &options);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_PLAN_PLAN_H
