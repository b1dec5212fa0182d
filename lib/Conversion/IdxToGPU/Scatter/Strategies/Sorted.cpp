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
#include "Conversion/IdxToGPU/Kernel/Summation.h"
#include "Conversion/IdxToGPU/Scatter/RankedUpdates.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// With few threads at work, only loads in flight can hide their latency. Such
/// kernels give up their vectors for a deeper batch; the order stays the same.
static constexpr int64_t kDeepBatchSize = 16;
static constexpr int64_t kFewScalars = 1 << 16;

namespace {
/// The terms of level 0 are the updates in sorted order, and those of level `l`
/// the sums of the windows of level `l - 1`. A level is named by its *shift*:
/// one of its terms stands for 2^shift ranks.
class SortedEmitter {
public:
  explicit SortedEmitter(const ScatterJob &job)
      : job(job), scatter(job.scatter), b(job.lowering.b), updates(job),
        order(updates.getOrder()),
        wideType(getAccumulatorType(scatter.getScalarType())),
        numWindows(countWindows(scatter.numPositions)),
        shiftLimit(getBitsBelow(scatter.numPositions + 1)) {}

  void emit() {
    Bool hasWindows = ult(kWindowBits, shiftLimit);
    if (!hasWindows.is(false))
      sums = Buffer::allocate(b, wideType, numWindows * scatter.numColumns);

    emitIf(hasWindows, [&] { emitWindows(); });
    Int numSlots = countSlots(job.goesByRows);
    Int amount = numSlots * scatter.numColumns;
    emitIf(
        hasWindows & ult(amount, kFewScalars),
        [&] {
          launchDeep("few_owners", amount, [&](Kernel &kernel) {
            emitOwnerKernel(kernel, numSlots, job.goesByRows);
          });
        },
        [&] {
          emitIf(
              job.goesByRows, [&] { launchOwners(/*goesByRows=*/true); },
              [&] { launchOwners(/*goesByRows=*/false); });
        });
    if (sums.memref)
      sums.free(b);
  }

private:
  Int countSlots(Bool goesByRows) const {
    return select(goesByRows, scatter.numRows, scatter.numPositions);
  }

  /// The two ways have a kernel each, since they need different grids.
  void launchOwners(bool goesByRows) const {
    Plan plan = job.plan;
    if (!goesByRows)
      plan.maxBlocks = std::min(plan.maxBlocks, kMaxBlocksOfHeads);
    Int numSlots = countSlots(goesByRows);
    job.lowering.launchWidest(
        "owners", plan, job.indexBits, numSlots * scatter.numColumns,
        [&](Kernel &kernel) { emitOwnerKernel(kernel, numSlots, goesByRows); });
  }

  void launchDeep(StringRef name, Int amount,
                  function_ref<void(Kernel &)> body) {
    llvm::SaveAndRestore deep(termsInFlight, kDeepBatchSize);
    job.launchScalar(name, amount, body);
  }

  /// Returns where a term of a level above 0 is kept.
  Int getSumOffset(Place term, Int shift) const {
    // Each level has at least 63 times the terms of the next, so none overlap.
    Int first = countWindows(scatter.numPositions -
                             lshr(scatter.numPositions, shift - kWindowBits));
    return scatter.getNumber(term.at(first + term.slot), numWindows);
  }

  SmallVector<Value> readTerms(Kernel &kernel, Place column, Int shift,
                               ArrayRef<Int> terms) const {
    if (shift.is(0))
      return updates.read(kernel, column, terms);
    return llvm::map_to_vector(terms, [&](Int term) {
      return kernel.load(sums, getSumOffset(column.at(term), shift),
                         kernel.getLanes());
    });
  }

  /// for each window that lies within one run:
  ///   sums[window] = the sum of its terms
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
        Value sum =
            addTerms(kernel, getNeutral(b, kernel.getDataType(wideType)), first,
                     1, first + kWindowSize, read, termsInFlight);
        kernel.store(sums, getSumOffset(window, shift), sum);
      });
    });
  }

  void emitWindows() {
    Int count = lshr(scatter.numPositions, kWindowBits);
    job.launch("windows", count * scatter.numColumns, [&](Kernel &kernel) {
      emitWindowKernel(kernel, kWindowBits, count);
    });
    emitIf(ult(2 * kWindowBits, shiftLimit), [&] {
      emitFor(b, b.getIndexType(), 2 * kWindowBits, shiftLimit, kWindowBits,
              [&](Int shift) {
                Int count = lshr(scatter.numPositions, shift);
                launchDeep("levels", count * scatter.numColumns,
                           [&](Kernel &kernel) {
                             emitWindowKernel(kernel, shift, count);
                           });
              });
    });
  }

  /// Returns the terms of a level that lie wholly within `run`.
  static Run getTermsWithin(Run run, Int shift) {
    Int begin = lshr(run.begin + ((1 << shift) - 1), shift);
    return {begin, umax(begin, lshr(run.end, shift))};
  }

  /// Adds those of `terms` that no window of the next level covers.
  Value addUncovered(Kernel &kernel, Value total, Place column, Int shift,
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
    return addTerms(kernel, total, terms.begin, 1, terms.end - numCovered, read,
                    termsInFlight);
  }

  Value sumRun(Kernel &kernel, Place column, Run run) const {
    Value total = addUncovered(
        kernel, getNeutral(b, kernel.getDataType(wideType)), column, 0, run);
    if (!sums.memref)
      return total;
    auto addLevel = [&](Int shift, Value sum) {
      return addUncovered(kernel, sum, column, shift,
                          getTermsWithin(run, shift));
    };
    return emitGuarded(
        !ult(run.end - run.begin, kWindowSize),
        [&] {
          return emitFold(b, kernel.getIndexType(), kWindowBits, shiftLimit,
                          kWindowBits, total, addLevel);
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

      Bool writesZeros = goesByRows & (scatter.update ==
                                       ScatterDescription::Update::AddToZeros);
      emitIf((run.begin != run.end) | writesZeros, [&] {
        scatter.apply(kernel, scatter.getDestOffset(kernel, owner),
                      [&] { return sumRun(kernel, owner, run); });
      });
    });
  }

  const ScatterJob &job;
  const ScatterDescription &scatter;
  ImplicitLocOpBuilder &b;
  RankedUpdates updates;
  const Order &order;
  Type wideType;
  Int numWindows;
  /// The levels are those whose shift is below this.
  Int shiftLimit;
  /// `[outer, numWindows, inner]`; null if there are known to be no windows.
  Buffer sums;
  int64_t termsInFlight = kBatchSize;
};
} // namespace

void kernels::emitSorted(const ScatterJob &job) { SortedEmitter(job).emit(); }
