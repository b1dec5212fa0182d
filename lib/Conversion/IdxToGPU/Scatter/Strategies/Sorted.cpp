//===- Sorted.cpp - Sums of sorted runs, for wide rows --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// After a stable sort, one thread owns a vector of one row: it adds up the
// row's run and writes once. So that a long run does not hold up its owner, the
// ranks are cut into windows of 64, those into windows of 64 windows, and so
// on. Each window that lies within one run is summed beforehand, and an owner
// adds at most 126 terms of each level.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
#include "Conversion/IdxToGPU/Scatter/RankedUpdates.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// A window has 2^6 terms. That is part of the order of a sum.
static constexpr int64_t kWindowBits = 6;
static constexpr int64_t kWindowSize = int64_t{1} << kWindowBits;

/// Returns how many slots hold the totals of the windows of all levels.
static Int countWindows(Int numPositions) {
  return udiv(numPositions, kWindowSize - 1);
}

namespace {
struct KernelPlan : Plan {
  /// How many terms a thread loads at a time. The order stays the same.
  int64_t termsInFlight = kBatchSize;
};

/// The terms of level 0 are the updates in sorted order, and those of level `l`
/// the totals of the windows of level `l - 1`. A level is named by its *shift*:
/// one of its terms stands for 2^shift ranks.
struct SortedPlan {
  SortedPlan(StringRef name, const ScatterDescription &scatter, Bool goesByRows,
             const PlannerOptions &options)
      : shiftLimit(getBitsBelow(scatter.numPositions + 1)),
        numWindows(countWindows(scatter.numPositions)),
        numScalars(countSlots(scatter, goesByRows) * scatter.numColumns),
        wide{startPlan(name, scatter, scatter.vectorRules, options)},
        heads(wide),
        deep{startScalarPlan(name, scatter, options), /*termsInFlight=*/16} {
    const DeviceInfo &device = options.device;
    heads.limitBlocks(device.getGrid(/*waves=*/16, heads.threads));
    hasWindows = ult(kWindowBits, shiftLimit);
    int64_t threadsAtOnce =
        device.getGrid(/*waves=*/1, deep.threads) * deep.threads;
    hasFewOwners = hasWindows & ult(numScalars, threadsAtOnce / 4);
  }

  /// Returns the plan of the owners' kernel, as far as the extents tell.
  const KernelPlan &getOwners(Bool goesByRows) const {
    if (hasFewOwners.is(true))
      return deep;
    return goesByRows.is(false) ? heads : wide;
  }

  /// The levels are those whose shift is below this.
  Int shiftLimit;
  Int numWindows;
  /// How many have an owner.
  Int numScalars;
  /// For the windows of the updates, and for owners that go by rows.
  KernelPlan wide;
  /// For owners that go by positions. Most have little to do, less than it
  /// takes to start a block, so their grid is limited.
  KernelPlan heads;
  /// For the upper levels and few owners. With few threads at work, only loads
  /// in flight can hide their latency, so they give up their vectors for those.
  KernelPlan deep;
  Bool hasWindows = false;
  Bool hasFewOwners = false;
};

class SortedEmitter {
public:
  explicit SortedEmitter(const ScatterJob &job)
      : job(job), scatter(job.scatter), b(job.lowering.b),
        plan(job.plan.strategy, scatter, job.goesByRows, job.lowering.options),
        updates(job), order(updates.getOrder()) {}

  void emit() {
    if (!plan.hasWindows.is(false))
      totals = Buffer::allocate(b, scatter.getAccumulatorType(),
                                plan.numWindows * scatter.numColumns);
    emitIf(plan.hasWindows, [&] { emitWindows(); });
    emitIf(
        plan.hasFewOwners,
        [&] { launchOwners("few_owners", plan.deep, job.goesByRows); },
        [&] {
          emitIf(
              job.goesByRows,
              [&] { launchOwners("owners", plan.wide, /*goesByRows=*/true); },
              [&] {
                launchOwners("owners", plan.heads, /*goesByRows=*/false);
              });
        });
    if (totals.memref)
      totals.free(b);
  }

private:
  void launch(StringRef name, const KernelPlan &kernelPlan, Int numSlots,
              function_ref<void(Kernel &)> body) {
    termsInFlight = kernelPlan.termsInFlight;
    job.lowering.launchWidest(name, kernelPlan, job.indexBits,
                              numSlots * scatter.numColumns, body);
  }

  void launchOwners(StringRef name, const KernelPlan &kernelPlan,
                    Bool goesByRows) {
    Int numSlots = countSlots(scatter, goesByRows);
    launch(name, kernelPlan, numSlots, [&](Kernel &kernel) {
      emitOwnerKernel(kernel, numSlots, goesByRows);
    });
  }

  Value getIdentity(Kernel &kernel) const {
    return scatter.combiner.getIdentity(
        b, kernel.getDataType(scatter.getAccumulatorType()));
  }

  /// Returns where a term of a level above 0 is kept.
  Int getTotalOffset(Place term, Int shift) const {
    // Each level has at least 63 times the terms of the next, so none overlap.
    Int first = countWindows(scatter.numPositions -
                             lshr(scatter.numPositions, shift - kWindowBits));
    return scatter.getNumber(term.at(first + term.slot), plan.numWindows);
  }

  SmallVector<Value> readTerms(Kernel &kernel, Place column, Int shift,
                               ArrayRef<Int> terms) const {
    if (shift.is(0))
      return updates.read(kernel, column, terms);
    return llvm::map_to_vector(terms, [&](Int term) {
      return kernel.load(totals, getTotalOffset(column.at(term), shift),
                         kernel.getLanes());
    });
  }

  /// for each window that lies within one run:
  ///   totals[window] = the total of its terms
  void emitWindowKernel(Kernel &kernel, Int shift, Int count) const {
    kernel.forEachItem([&](Int flat) {
      Place window = scatter.getPlace(kernel, flat, count);
      Int row = order.getRow(kernel, window.slot << shift);
      Int lastRow = order.getRow(kernel, ((window.slot + 1) << shift) - 1);
      emitIf((row == lastRow) & ult(row, scatter.numRows), [&] {
        Int first = window.slot * kWindowSize;
        auto read = [&](ArrayRef<Int> terms) {
          return readTerms(kernel, window, shift - kWindowBits, terms);
        };
        Value total =
            combineTerms(kernel, scatter.combiner, getIdentity(kernel), first,
                         1, first + kWindowSize, read, termsInFlight);
        kernel.store(totals, getTotalOffset(window, shift), total);
      });
    });
  }

  void emitWindows() {
    auto launchLevel = [&](StringRef name, const KernelPlan &kernelPlan,
                           Int shift) {
      Int count = lshr(scatter.numPositions, shift);
      launch(name, kernelPlan, count,
             [&](Kernel &kernel) { emitWindowKernel(kernel, shift, count); });
    };
    launchLevel("windows", plan.wide, kWindowBits);
    emitIf(ult(2 * kWindowBits, plan.shiftLimit), [&] {
      emitFor(b, b.getIndexType(), 2 * kWindowBits, plan.shiftLimit,
              kWindowBits,
              [&](Int shift) { launchLevel("levels", plan.deep, shift); });
    });
  }

  /// Returns the terms of a level that lie wholly within `run`.
  static Run getTermsWithin(Run run, Int shift) {
    Int begin = lshr(run.begin + ((1 << shift) - 1), shift);
    return {begin, umax(begin, lshr(run.end, shift))};
  }

  /// Combines `total` with those of `terms` that no window of the next level
  /// covers.
  Value combineUncovered(Kernel &kernel, Value total, Place column, Int shift,
                         Run terms) const {
    Run windows = getTermsWithin(terms, kWindowBits);
    Int numCovered = (windows.end - windows.begin) * kWindowSize;
    auto read = [&](ArrayRef<Int> numbers) {
      return readTerms(kernel, column, shift,
                       llvm::map_to_vector(numbers, [&](Int term) {
                         return select(ult(term, windows.begin * kWindowSize),
                                       term, term + numCovered);
                       }));
    };
    return combineTerms(kernel, scatter.combiner, total, terms.begin, 1,
                        terms.end - numCovered, read, termsInFlight);
  }

  Value combineRun(Kernel &kernel, Place column, Run run) const {
    Value total = combineUncovered(kernel, getIdentity(kernel), column, 0, run);
    if (!totals.memref)
      return total;
    auto combineLevel = [&](Int shift, Value partial) {
      return combineUncovered(kernel, partial, column, shift,
                              getTermsWithin(run, shift));
    };
    return emitGuarded(
        !ult(run.end - run.begin, kWindowSize),
        [&] {
          return emitFold(b, kernel.getIndexType(), kWindowBits,
                          plan.shiftLimit, kWindowBits, total, combineLevel);
        },
        total);
  }

  /// for each row, or each rank that heads a run:
  ///   dest[row] += the sum of its run
  void emitOwnerKernel(Kernel &kernel, Int numSlots, Bool goesByRows) const {
    Type type = kernel.getIndexType();
    auto pack = [&](Int row, Run run) {
      return SmallVector<Value>{row.materialize(b, type),
                                run.begin.materialize(b, type),
                                run.end.materialize(b, type)};
    };
    kernel.forEachItem([&](Int flat) {
      Place place = scatter.getPlace(kernel, flat, numSlots);
      Int slot(b, place.slot.materialize(b, type));
      SmallVector<Value> owned = emitIfElse(
          goesByRows, [&] { return pack(slot, order.getRun(kernel, slot)); },
          [&] {
            Int row = order.getRow(kernel, slot);
            Value end = emitGuarded(
                order.isHead(kernel, slot, row),
                [&] { return order.findEnd(kernel, slot, row).getValue(); },
                slot.materialize(b, type));
            return pack(row, {slot, Int(b, end)});
          });
      Place owner = place.at(Int(b, owned[0]));
      Run run{Int(b, owned[1]), Int(b, owned[2])};

      Bool writesZeros = goesByRows & scatter.startsAsZeros;
      emitIf((run.begin != run.end) | writesZeros, [&] {
        scatter.apply(kernel, scatter.getDestOffset(kernel, owner),
                      [&] { return combineRun(kernel, owner, run); });
      });
    });
  }

  const ScatterJob &job;
  const ScatterDescription &scatter;
  ImplicitLocOpBuilder &b;
  SortedPlan plan;
  RankedUpdates updates;
  const Order &order;
  /// `[outer, numWindows, inner]`; null if there are known to be no windows.
  Buffer totals;
  /// That of the kernel which is being emitted.
  int64_t termsInFlight = 0;
};

class SortedStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "sorted"; }
  bool usesOrder() const override { return true; }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return true;
  }

  /// A thread for each row pays if enough of them have updates.
  Bool goesByRows(const ScatterDescription &scatter) const override {
    return scatter.startsAsZeros
               ? ule(scatter.numRows, scatter.numPositions * 4)
               : ule(scatter.numRows * 2, scatter.numPositions);
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Bool byRows = goesByRows(scatter);
    SortedPlan sorted(getName(), scatter, byRows, options);
    Plan plan = sorted.getOwners(byRows);
    plan.amount = sorted.numScalars.getConstant();
    Int totalBytes = scatter.getAccumulatorType().getIntOrFloatBitWidth() / 8;
    plan.scratchBytes = (RankedUpdates::countScratchBytes(scatter, plan, byRows,
                                                          options.device) +
                         select(sorted.hasWindows, sorted.numWindows, 0) *
                             scatter.numColumns * totalBytes)
                            .getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override { SortedEmitter(job).emit(); }
};
} // namespace

const ScatterStrategy &kernels::getSortedStrategy() {
  static const SortedStrategy strategy;
  return strategy;
}
