//===- Scan.cpp - One kernel, for scatters with few indices ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where launches would take longer than the work, nothing is sorted: the owner
// of a row looks at every index, and adds the updates that are its own.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Returns the total of the updates to the row `owner.slot`.
static Value combineRow(Kernel &kernel, const ScatterDescription &scatter,
                        Place owner, Int firstPosition) {
  Value identity = scatter.combiner.getIdentity(
      kernel.getBuilder(), kernel.getDataType(scatter.getScalarType()));
  auto read = [&](ArrayRef<Int> positions) {
    SmallVector<Value> updates;
    for (auto [position, row] : llvm::zip_equal(
             positions, scatter.indices.getRows(kernel, positions))) {
      Place place = owner.at(position);
      updates.push_back(emitGuarded(
          row.isValid & (row.offset == owner.slot),
          [&] { return scatter.readUpdates(kernel, place).front(); },
          identity));
    }
    return updates;
  };
  return combineInBlocks(kernel, scatter.combiner,
                         kernel.getDataType(scatter.getAccumulatorType()),
                         firstPosition, scatter.numPositions, read);
}

/// Returns whether a position before `position` has the same `row`.
static Bool isRepeated(Kernel &kernel, const ScatterDescription &scatter,
                       Int position, Int row) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type type = kernel.getIndexType();
  auto read = [&](ArrayRef<Int> earlier) {
    return llvm::map_to_vector(
        scatter.indices.getRows(kernel, earlier), [&](const Target &other) {
          return select(other.isValid & (other.offset == row), 1, 0)
              .materialize(b, type);
        });
  };
  Value none = Int(0).materialize(b, type);
  return Int(b, combineTerms(kernel, Combiner::sum(), none, 0, 1, position,
                             read)) != 0;
}

/// for each row, or each position that is the first of its row:
///   dest[row] += the updates of the positions that have this row
static void emitScan(const ScatterJob &job) {
  const ScatterDescription &scatter = job.scatter;
  bool goesByRows = job.goesByRows.is(true);
  Int numSlots = countSlots(scatter, goesByRows);
  job.launch("scan", numSlots * scatter.numColumns, [&](Kernel &kernel) {
    auto updateRow = [&](Place owner, Int firstPosition) {
      scatter.apply(kernel, scatter.getDestOffset(kernel, owner), [&] {
        return combineRow(kernel, scatter, owner, firstPosition);
      });
    };
    kernel.forEachItem([&](Int flat) {
      Place place = scatter.getPlace(kernel, flat, numSlots);
      if (goesByRows)
        return updateRow(place, 0);
      Target row = scatter.indices.getRows(kernel, place.slot).front();
      emitIf(row.isValid & !isRepeated(kernel, scatter, place.slot, row.offset),
             [&] { updateRow(place.at(row.offset), place.slot); });
    });
  });
}

namespace {
class ScanStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "scan"; }

  /// Every owner must be able to look at every index sooner than a sort ends.
  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    Int positions = scatter.numPositions;
    Bool isSmall = ule(positions, 256) & ule(countScalars(scatter),
                                             udiv(1 << 26, umax(positions, 1)));
    return isSmall & !scatter.order &
           (scatter.startsAsZeros | !hasFastAtomics(scatter, device));
  }

  Bool goesByRows(const ScatterDescription &scatter) const override {
    return scatter.startsAsZeros;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Plan plan = startPlan(getName(), scatter, scatter.vectorRules, options);
    plan.dropMiddleVariants();
    plan.amount = countScalars(scatter).getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override { emitScan(job); }

  /// Returns how many scalars have a thread.
  Int countScalars(const ScatterDescription &scatter) const {
    return countSlots(scatter, goesByRows(scatter)) * scatter.numColumns;
  }
};
} // namespace

const ScatterStrategy &kernels::getScanStrategy() {
  static const ScanStrategy strategy;
  return strategy;
}
