//===- Sorted.cpp - Sums of sorted runs, for wide rows --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// After a stable sort, one thread owns a vector of one row: it adds up the
// row's run and writes once. The ranks are cut into windows, those into
// windows of windows, and so on, so an owner adds less than two windows' worth
// of terms on each level.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
#include "Conversion/IdxToGPU/Scatter/RankedUpdates.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// Terms are added in fours, so that fewer roundings pile up in a total.
static constexpr int64_t kGroupSize = 4;

/// Returns the logarithm of the terms in a window, which is part of the order
/// of a sum. Small windows shorten the longest chain of loads, but their totals
/// take more memory.
static Int chooseWindowBits(const ScatterDescription &scatter) {
  Int bytes = scatter.numPositions * scatter.numColumns * scatter.scalarBytes;
  Int meanRun = udiv(scatter.numPositions, umax(scatter.numRows, 1));
  // Runs about as long as a window leave half of both kernels' threads idle.
  Bool outlastsLongChains = ult(32, meanRun) & ule(int64_t{2} << 30, bytes);
  return select(ule(bytes, 48 << 20), 4,
                select(ult(256, meanRun), 5, select(outlastsLongChains, 8, 6)));
}

/// Returns how much of a row owners take at a time.
static Int chooseSliceWidth(const ScatterDescription &scatter, Int numScalars,
                            const DeviceInfo &device) {
  if (scatter.gathers.tableBytes.is(0))
    return scatter.numInner;
  Int bytes = chooseSliceBytes(getRowBytes(scatter),
                               scatter.numPositions * scatter.numOuter,
                               scatter.gathers.tableBytes, device);
  // Padding the last slice must not overflow a kernel's arithmetic.
  return select(ule(numScalars, kMax32BitBound / 2),
                udiv(bytes, scatter.scalarBytes), scatter.numInner);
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
      : windowBits(chooseWindowBits(scatter)), windowSize(1 << windowBits),
        shiftLimit(getBitsBelow(scatter.numPositions + 1)),
        numWindows(udiv(scatter.numPositions, windowSize - 1)),
        numUpperWindows(
            udiv(lshr(scatter.numPositions, windowBits), windowSize - 1)),
        numScalars(countSlots(scatter, goesByRows) * scatter.numColumns),
        sliceWidth(chooseSliceWidth(scatter, numScalars, options.device)),
        numSlices(scatter.gathers.tableBytes.is(0)
                      ? 1
                      : ceilDiv(scatter.numInner, sliceWidth)),
        wide{startPlan(name, scatter, scatter.vectorRules, options,
                       getMostScalars(scatter))},
        heads(wide),
        deep{startScalarPlan(name, scatter, options, getMostScalars(scatter)),
             /*termsInFlight=*/16} {
    const DeviceInfo &device = options.device;
    heads.limitBlocks(device.getGrid(/*waves=*/16, heads.threads));
    hasWindows = ult(windowBits, shiftLimit) & !scatter.combiner.overwrites();
    int64_t threadsAtOnce =
        device.getGrid(/*waves=*/1, deep.threads) * deep.threads;
    hasFewOwners = hasWindows & ult(numScalars, threadsAtOnce / 4);
  }

  /// Gathered updates are never numbered, and may be far more than any array.
  Int getMostScalars(const ScatterDescription &scatter) const {
    return umax(numScalars, numWindows * scatter.numColumns * 2);
  }

  /// Returns the plan of the owners' kernel, as far as the extents tell.
  const KernelPlan &getOwners(Bool goesByRows) const {
    if (hasFewOwners.is(true))
      return deep;
    return goesByRows.is(false) ? heads : wide;
  }

  Int windowBits;
  Int windowSize;
  /// The levels are those whose shift is below this.
  Int shiftLimit;
  /// The slots for the totals of all levels.
  Int numWindows;
  /// Those above level 1. Each counts its terms that are ready, by column.
  Int numUpperWindows;
  /// How many have an owner.
  Int numScalars;
  Int sliceWidth;
  Int numSlices;
  /// For the windows, and for owners that go by rows.
  KernelPlan wide;
  /// For owners that go by positions. Most have little to do, less than it
  /// takes to start a block, so their grid is limited.
  KernelPlan heads;
  /// For few owners. With few threads at work, only loads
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
        updates(job, plan.numUpperWindows * scatter.numColumns),
        order(updates.getOrder()) {}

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
              [&] {
                launchOwners("owners", planRowOwners(), /*goesByRows=*/true);
              },
              [&] {
                launchOwners("owners", plan.heads, /*goesByRows=*/false);
              });
        });
    if (totals.memref)
      totals.free(b);
  }

private:
  /// Only other threads can hide an owner's wait for its run, so a plain one
  /// gets just the registers that it needs.
  KernelPlan planRowOwners() const {
    KernelPlan owners = plan.wide;
    if (scatter.readsOneArray && job.indexBits == 32)
      owners.keepResident(plan.numScalars.getConstant() ? 8 : 6,
                          job.lowering.options.device);
    return owners;
  }

  /// Calls `body` with each vector of `numSlots` rows, slice by slice.
  void launch(StringRef name, const KernelPlan &kernelPlan, Int numSlots,
              function_ref<void(Kernel &, Place)> body) {
    termsInFlight = kernelPlan.termsInFlight;
    Shape extents{scatter.numOuter, plan.numSlices, numSlots, plan.sliceWidth};
    auto emitKernel = [&](Kernel &kernel) {
      kernel.forEachItem([&](Int flat) {
        Shape at = kernel.delinearize(flat, extents);
        Place place{at[0], at[2], at[1] * plan.sliceWidth + at[3]};
        emitIf(plan.numSlices.is(1) ? true : ult(place.inner, scatter.numInner),
               [&] { body(kernel, place); });
      });
    };
    job.lowering.launchWidest(name, kernelPlan, job.indexBits, product(extents),
                              emitKernel);
  }

  void launchOwners(StringRef name, const KernelPlan &kernelPlan,
                    Bool goesByRows) {
    launch(
        name, kernelPlan, countSlots(scatter, goesByRows),
        [&](Kernel &kernel, Place place) { own(kernel, place, goesByRows); });
  }

  Value getIdentity(Kernel &kernel) const {
    return scatter.combiner.getIdentity(
        b, kernel.getDataType(scatter.getAccumulatorType()));
  }

  /// Returns the first slot of the level that stands for 2^shift of `numTerms`.
  Int getFirstSlot(Kernel &kernel, Int numTerms, Int shift) const {
    // Each level has over `ratio` times the terms of the next, so none overlap.
    Int ratio = kernel.onHost([&] { return plan.windowSize - 1; });
    Int skipped = numTerms - lshr(numTerms, shift - plan.windowBits);
    return kernel.divide(skipped.castTo(kernel.getIndexType()), ratio).first;
  }

  /// Returns where a term of a level above 0 is kept.
  Int getTotalOffset(Kernel &kernel, Place term, Int shift) const {
    Int first = getFirstSlot(kernel, scatter.numPositions, shift);
    return scatter.getNumber(term.at(first + term.slot), plan.numWindows);
  }

  SmallVector<Value> readTerms(Kernel &kernel, Place column, Int shift,
                               ArrayRef<Int> terms) const {
    if (shift.is(0))
      return updates.read(kernel, column, terms);
    return llvm::map_to_vector(terms, [&](Int term) {
      return kernel.load(totals, getTotalOffset(kernel, column.at(term), shift),
                         kernel.getLanes());
    });
  }

  Bool liesWithinRun(Kernel &kernel, Int window, Int shift) const {
    Int row = order.getRow(kernel, window << shift);
    Int lastRow = order.getRow(kernel, ((window + 1) << shift) - 1);
    return (row == lastRow) & ult(row, scatter.numRows);
  }

  void combineWindow(Kernel &kernel, Place window, Int shift) const {
    Int first = window.slot * plan.windowSize;
    auto read = [&](ArrayRef<Int> terms) {
      return readTerms(kernel, window, shift - plan.windowBits, terms);
    };
    Value total =
        combineTerms(kernel, scatter.combiner, getIdentity(kernel), first, 1,
                     first + plan.windowSize, read, termsInFlight, kGroupSize);
    kernel.store(totals, getTotalOffset(kernel, window, shift), total);
  }

  /// Notes that a term of `window` is ready. Returns whether all now are, which
  /// takes one that lies within a run.
  Bool completes(Kernel &kernel, Place window, Int shift) const {
    Int first =
        getFirstSlot(kernel, lshr(scatter.numPositions, plan.windowBits),
                     shift - plan.windowBits);
    auto count = [&] {
      kernel.fence();
      Int ready =
          order.count(kernel, scatter.getNumber(window.at(first + window.slot),
                                                plan.numUpperWindows));
      Bool isLast = ready == plan.windowSize - 1;
      emitIf(isLast, [&] { kernel.fence(); });
      return isLast;
    };
    return emitAnd(ult(shift, plan.shiftLimit), [&] {
      return emitAnd(ult(window.slot, lshr(scatter.numPositions, shift)), [&] {
        return emitAnd(liesWithinRun(kernel, window.slot, shift), count);
      });
    });
  }

  /// for each window of level 1 that lies within one run:
  ///   totals[window] = the total of its terms
  ///   do the same for each window above it that this completes
  void emitWindows() {
    Int count = lshr(scatter.numPositions, plan.windowBits);
    auto climb = [&](Kernel &kernel, Place lowest) {
      auto getWindow = [&](Int shift) {
        return lowest.at(lshr(lowest.slot, shift - plan.windowBits));
      };
      emitWhile(
          b, kernel.getIndexType(), 2 * plan.windowBits,
          [&](Int shift) { return completes(kernel, getWindow(shift), shift); },
          [&](Int shift) {
            combineWindow(kernel, getWindow(shift), shift);
            return shift + plan.windowBits;
          });
    };
    launch("windows", plan.wide, count, [&](Kernel &kernel, Place window) {
      emitIf(liesWithinRun(kernel, window.slot, plan.windowBits), [&] {
        combineWindow(kernel, window, plan.windowBits);
        if (!plan.numUpperWindows.is(0))
          climb(kernel, window);
      });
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
    Run windows = getTermsWithin(terms, plan.windowBits);
    Int firstCovered = windows.begin * plan.windowSize;
    Int numCovered = (windows.end - windows.begin) * plan.windowSize;
    auto read = [&](ArrayRef<Int> numbers) {
      return readTerms(
          kernel, column, shift, llvm::map_to_vector(numbers, [&](Int term) {
            return select(ult(term, firstCovered), term, term + numCovered);
          }));
    };
    return combineTerms(kernel, scatter.combiner, total, terms.begin, 1,
                        terms.end - numCovered, read, termsInFlight,
                        kGroupSize);
  }

  Value combineRun(Kernel &kernel, Place column, Run run) const {
    if (scatter.combiner.overwrites())
      return emitGuarded(
          run.begin != run.end,
          [&] { return updates.read(kernel, column, run.end - 1).front(); },
          getIdentity(kernel));
    Value total = combineUncovered(kernel, getIdentity(kernel), column, 0, run);
    if (!totals.memref)
      return total;
    auto combineLevel = [&](Int shift, Value partial) {
      return combineUncovered(kernel, partial, column, shift,
                              getTermsWithin(run, shift));
    };
    return emitGuarded(
        !ult(run.end - run.begin, plan.windowSize),
        [&] {
          return emitFold(b, kernel.getIndexType(), plan.windowBits,
                          plan.shiftLimit, plan.windowBits, total,
                          combineLevel);
        },
        total);
  }

  /// If `place` is a row, or a rank that heads a run:
  ///   dest[row] += the sum of its run
  void own(Kernel &kernel, Place place, Bool goesByRows) const {
    Type type = kernel.getIndexType();
    auto pack = [&](Int row, Run run) {
      return SmallVector<Value>{row.materialize(b, type),
                                run.begin.materialize(b, type),
                                run.end.materialize(b, type)};
    };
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
                    run.end - run.begin,
                    [&] { return combineRun(kernel, owner, run); });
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
    plan.scratchBytes =
        (RankedUpdates::countScratchBytes(
             scatter, plan, byRows, sorted.numUpperWindows * scatter.numColumns,
             options.device) +
         select(sorted.hasWindows, sorted.numWindows, 0) * scatter.numColumns *
             totalBytes)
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
