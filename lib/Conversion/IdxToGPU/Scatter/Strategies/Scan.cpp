//===- Scan.cpp - A small scatter in one launch ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Where launches would take longer than the work, blocks share nothing. Each
// owns a *part* of the rows in a *slice* of the columns. It looks at every
// index, sorts those of its part in shared memory, and adds up their runs. A
// long run is cut into *pieces*, which different threads add up.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/BlockSort.h"
#include "Conversion/IdxToGPU/Kernel/Search.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

// These numbers are part of the order of a sum, so none is the device's.

/// The positions that a block sorts at a time. If its part has more, it takes
/// several *rounds*, and each adds to the destination.
static constexpr int64_t kCapacity = 4096;
static constexpr int64_t kMostTotals = 96;
static constexpr int64_t kEnoughBlocks = 128;

/// Narrow slices give a hot row to more blocks, and all blocks more to sort.
static Int getSliceBytes(const ScatterDescription &scatter) {
  return select(ule(scatter.numPositions, 8192), 2, 1) * kLineBytes;
}

static unsigned getTotalBytes(const ScatterDescription &scatter) {
  return std::max(scatter.getAccumulatorType().getIntOrFloatBitWidth() / 8, 4U);
}

namespace {
/// A *key* has 32 bits: a row's number within its part, then a position.
struct ScanLayout {
  ScanLayout(const ScatterDescription &scatter, Bool goesByRows)
      : positionBits(getBitsBelow(umax(scatter.numPositions, 1))),
        sliceWidth(umin(scatter.numColumns,
                        udiv(getSliceBytes(scatter), getTotalBytes(scatter)))),
        numSlices(ceilDiv(scatter.numColumns, umax(sliceWidth, 1))) {
    Int work =
        umax(scatter.numPositions, select(goesByRows, scatter.numRows, 0));
    Int toFillDevice =
        umin(ceilDiv(work, 8), udiv(kEnoughBlocks, umax(numSlices, 1)));
    Int parts =
        umax(toFillDevice, ceilDiv(scatter.numPositions, kCapacity / 4));
    Int rows = umax(scatter.numRows, 1);
    Int keyBits = getBitsBelow(rows) + positionBits;
    partBits =
        umax(getBitsBelow(umax(umin(parts, rows), 1)), umax(keyBits, 32) - 32);
    numBlocks = numSlices << partBits;
  }

  Int positionBits;
  Int sliceWidth;
  Int numSlices;
  Int partBits;
  Int numBlocks;
};

class ScanBlock {
public:
  ScanBlock(Kernel &kernel, const ScatterJob &job, const ScanLayout &layout,
            bool takesRounds)
      : kernel(kernel), b(kernel.getBuilder()), job(job), scatter(job.scatter),
        layout(layout), takesRounds(takesRounds),
        capacity(
            std::min(scatter.numPositions.getConstant().value_or(kCapacity),
                     kCapacity)) {
    words = kernel.allocateShared(b.getI32Type(), getSortRoom(capacity));
    counters = kernel.allocateShared(b.getI32Type(), kNumCounters);
    longRuns = kernel.allocateShared(b.getI32Type(), kMostTotals / 2);
    totals = kernel.allocateShared(
        scatter.getAccumulatorType(),
        kernel.onHost([&] { return layout.sliceWidth * kMostTotals; }));
  }

  void emit(Int block) {
    part = getLowBits(block, layout.partBits);
    firstColumn = lshr(block, layout.partBits) * layout.sliceWidth;
    emitIf(job.goesByRows & scatter.startsAsZeros, [&] { fill(); });
    Int count = scatter.numPositions;
    if (!takesRounds)
      return combine(list(0, count), /*isFirst=*/true);

    auto tryRound = [&](ArrayRef<Int> state) {
      Int first = state[0], span = state[1];
      Int numKeys = list(first, umin(span, count - first));
      Bool fits = ule(numKeys, kCapacity);
      emitIf(fits, [&] { combine(numKeys, /*isFirst=*/first == 0); });
      Int overload = select(fits, 1, udiv(numKeys, kCapacity * 3 / 4) + 1);
      return SmallVector<Int>{select(fits, first + span, first),
                              udiv(span, overload)};
    };
    emitWhile(
        b, kernel.getIndexType(), {0, count},
        [&](ArrayRef<Int> state) { return ult(state[0], count); }, tryRound);
  }

private:
  enum Counter { kNumKeys, kNumPieces, kNumLongRuns, kNumTotals, kNumCounters };

  /// A piece with its terms and its total, or a long run with its totals.
  struct Entry {
    static Entry unpack(Int word) {
      return {lshr(word, 20), getLowBits(lshr(word, 10), 10),
              getLowBits(word, 10)};
    }
    Int pack() const { return (rank << 20) | (size << 10) | total; }

    Int rank;
    Int size;
    /// For a piece that is a whole run, this is past the totals.
    Int total;
  };

  static Int getLowBits(Int number, Int bits) {
    return number & ((1 << bits) - 1);
  }

  /// Neighbouring rows, and those at any stride, go to different parts. The
  /// low bits of a row are those of its part, scrambled by its others.
  Int getLowBitsOfRow(Int rowInPart) const {
    constexpr int64_t kGoldenRatio = 0x9e3779b1;
    Int hash = rowInPart.castTo(b.getI32Type()) * kGoldenRatio;
    return getLowBits(part ^ lshr(hash, 16).castTo(kernel.getIndexType()),
                      layout.partBits);
  }

  Int getRow(Int rowInPart) const {
    return (rowInPart << layout.partBits) | getLowBitsOfRow(rowInPart);
  }

  /// Shares `[count, the slice's vectors]` among the threads.
  void forEachVector(Int count, function_ref<void(Place, Int inSlice)> body) {
    unsigned lanes = kernel.getLanes();
    Int perSlot = kernel.onHost([&] { return udiv(layout.sliceWidth, lanes); });
    kernel.forEachInBlock(count * perSlot, [&](Int item) {
      auto [slot, vector] = kernel.divide(item, perSlot);
      Int inSlice = vector * lanes, column = firstColumn + inSlice;
      Place place = scatter.getColumn(kernel, column).at(slot);
      emitIf(ult(column, scatter.numColumns), [&] { body(place, inSlice); });
    });
  }

  void fill() {
    Int count = kernel.onHost(
        [&] { return lshr(scatter.numRows - 1, layout.partBits) + 1; });
    forEachVector(count, [&](Place place, Int) {
      Int row = getRow(place.slot);
      emitIf(ult(row, scatter.numRows), [&] {
        kernel.store(scatter.dest.getTable(),
                     scatter.getDestOffset(kernel, place.at(row)),
                     kernel.getZero(scatter.getScalarType()));
      });
    });
  }

  /// Lists the part's keys among `count` positions from `first` on, in any
  /// order, and as far as they fit. Returns how many there are.
  Int list(Int first, Int count) {
    kernel.barrier();
    kernel.clearInBlock(counters, 0, kNumCounters);
    kernel.barrier();
    kernel.forEachPaddedBatchInBlock(count, [&](ArrayRef<Item> batch) {
      auto positions = llvm::map_to_vector(
          batch, [&](const Item &item) { return first + item.first; });
      SmallVector<Target> rows = scatter.indices.getRows(kernel, positions);
      for (size_t slot : llvm::seq(batch.size())) {
        Int row = rows[slot].offset, rowInPart = lshr(row, layout.partBits);
        Bool isOwn =
            getLowBits(row, layout.partBits) == getLowBitsOfRow(rowInPart);
        emitIf(batch[slot].isActive & rows[slot].isValid & isOwn, [&] {
          Int place = kernel.fetchAndAdd(counters, kNumKeys, 1);
          emitIf(ult(place, kCapacity), [&] {
            kernel.storeInt(words, place,
                            (rowInPart << layout.positionBits) |
                                positions[slot]);
          });
        });
      }
    });
    kernel.barrier();
    return kernel.loadInt(counters, kNumKeys);
  }

  Int getRowInPart(Int rank) const {
    return lshr(kernel.loadInt(words, sorted + rank), layout.positionBits);
  }

  Bool hasRow(Int rank, Int rowInPart, Int numKeys) const {
    Bool exists = ult(rank, numKeys);
    return exists & (getRowInPart(select(exists, rank, 0)) == rowInPart);
  }

  Int getRunLength(Int head, Int numKeys) const {
    Int row = getRowInPart(head);
    return findEnd(kernel, head,
                   [&](Int rank) { return hasRow(rank, row, numKeys); }) -
           head;
  }

  SmallVector<Value> readUpdates(Place column, ArrayRef<Int> ranks) const {
    return scatter.readUpdates(
        kernel, llvm::map_to_vector(ranks, [&](Int rank) {
          return column.at(getLowBits(kernel.loadInt(words, sorted + rank),
                                      layout.positionBits));
        }));
  }

  Value getIdentity() const {
    return scatter.combiner.getIdentity(
        b, kernel.getDataType(scatter.getAccumulatorType()));
  }

  /// Returns the first of `count` places that a counter hands out.
  Int reserve(Counter counter, Int count) {
    return kernel.fetchAndAdd(counters, counter, count)
        .castTo(kernel.getIndexType());
  }

  /// Lists the pieces from `pieces` on, and the long runs, in any order.
  void listPieces(Int numKeys, Int pieces) {
    // A long run has less than twice its share of the totals.
    Int longest = umax(ceilDiv(numKeys, kMostTotals / 2),
                       select(ule(scatter.numPositions, 2048), 8, 16));
    auto cut = [&](Int head, Int length) {
      Int count = ceilDiv(length, longest);
      Int first = reserve(kNumPieces, count),
          total = reserve(kNumTotals, count);
      kernel.storeInt(longRuns, reserve(kNumLongRuns, 1),
                      Entry{head, count, total}.pack());
      emitFor(b, kernel.getIndexType(), 0, count, 1, [&](Int piece) {
        Int done = piece * longest;
        kernel.storeInt(
            words, pieces + first + piece,
            Entry{head + done, umin(length - done, longest), total + piece}
                .pack());
      });
    };
    auto addRun = [&](Int head, Int length) {
      kernel.storeInt(words, pieces + reserve(kNumPieces, 1),
                      Entry{head, length, kMostTotals}.pack());
    };
    kernel.forEachInBlock(numKeys, [&](Int rank) {
      emitIf(!hasRow(rank - 1, getRowInPart(rank), numKeys), [&] {
        Int length = getRunLength(rank, numKeys);
        if (scatter.combiner.overwrites())
          return addRun(rank + length - 1, 1);
        emitIf(
            ult(longest, length), [&] { cut(rank, length); },
            [&] { addRun(rank, length); });
      });
    });
  }

  /// Combines the updates of the listed keys with the destination.
  void combine(Int numKeys, Bool isFirst) {
    sorted = sortInBlock(kernel, words, numKeys, capacity);
    Int pieces = udiv(words.size, 2) - sorted;
    listPieces(numKeys, pieces);
    kernel.barrier();

    auto apply = [&](Place column, Int rank, function_ref<Value()> getTotal) {
      Place owner = column.at(getRow(getRowInPart(rank)));
      Int count = scatter.combiner.isMean() ? getRunLength(rank, numKeys) : 1;
      scatter.apply(kernel, scatter.getDestOffset(kernel, owner), count,
                    isFirst, getTotal);
    };
    auto combinePiece = [&](Place place, Int inSlice) {
      Entry piece = Entry::unpack(kernel.loadInt(words, pieces + place.slot));
      auto getTotal = [&](int64_t termsInFlight) {
        auto read = [&](ArrayRef<Int> ranks) {
          return readUpdates(place, ranks);
        };
        if (scatter.combiner.overwrites())
          return read(piece.rank).front();
        return combineTerms(kernel, scatter.combiner, getIdentity(), piece.rank,
                            1, piece.rank + piece.size, read, termsInFlight);
      };
      emitIf(
          piece.total == kMostTotals,
          [&] {
            apply(place, piece.rank, [&] { return getTotal(kBatchSize); });
          },
          [&] {
            kernel.store(totals, piece.total * layout.sliceWidth + inSlice,
                         getTotal(2 * kBatchSize));
          });
    };
    auto combineLongRun = [&](Place place, Int inSlice) {
      Entry run = Entry::unpack(kernel.loadInt(longRuns, place.slot));
      auto read = [&](ArrayRef<Int> numbers) {
        return llvm::map_to_vector(numbers, [&](Int number) {
          return kernel.load(totals, number * layout.sliceWidth + inSlice,
                             kernel.getLanes());
        });
      };
      apply(place, run.rank, [&] {
        return combineTerms(kernel, scatter.combiner, getIdentity(), run.total,
                            1, run.total + run.size, read);
      });
    };
    forEachVector(kernel.loadInt(counters, kNumPieces), combinePiece);
    kernel.barrier();
    forEachVector(kernel.loadInt(counters, kNumLongRuns), combineLongRun);
  }

  Kernel &kernel;
  ImplicitLocOpBuilder &b;
  const ScatterJob &job;
  const ScatterDescription &scatter;
  const ScanLayout &layout;
  bool takesRounds;
  int64_t capacity;
  /// Two halves: one gets the sorted keys, and the other their pieces.
  Buffer words;
  Buffer counters;
  Buffer longRuns;
  /// `[kMostTotals, sliceWidth]`.
  Buffer totals;
  Int part;
  Int firstColumn;
  /// Where in `words` the sorted keys start.
  Int sorted;
};

class ScanStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "scan"; }

  /// Each round would round a sum that must be rounded once.
  Bool canRun(const ScatterDescription &scatter) const override {
    bool mayTakeRounds =
        !scatter.roundsSum && !scatter.combiner.needsCounts() &&
        scatter.getAccumulatorType() == scatter.getScalarType();
    return ule(scatter.numPositions, mayTakeRounds ? 1 << 16 : kCapacity) &
           ule(scatter.numRows, kMax32BitBound) &
           ule(ScanLayout(scatter, goesByRows(scatter)).numBlocks,
               kMax32BitBound);
  }

  /// Blocks must be able to look at every index sooner than a sort ends, and
  /// they move data more slowly than the kernels after a sort.
  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    ScanLayout layout(scatter, goesByRows(scatter));
    Int bytes = scatter.numPositions * scatter.numOuter *
                umax(getRowBytes(scatter), kSectorBytes);
    Bool isSmall = ule(layout.numBlocks, 1024) & ule(bytes, 16 << 20) &
                   ule(layout.numBlocks * scatter.numPositions, 7 << 20) &
                   ule(scatter.numPositions, 56 << 10);
    return isSmall & !scatter.order &
           (scatter.startsAsZeros | !hasFastAtomics(scatter, device));
  }

  /// Beyond this, a fill of its own is the faster.
  Bool goesByRows(const ScatterDescription &scatter) const override {
    Int bytes = scatter.numRows * scatter.numOuter *
                umax(getRowBytes(scatter), kSectorBytes);
    return ule(bytes, 16 << 20) & scatter.startsAsZeros;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Plan plan = startPlan(getName(), scatter, scatter.vectorRules, options);
    plan.dropMiddleVariants();
    plan.itemsAreTiles = true;
    plan.amount =
        ScanLayout(scatter, goesByRows(scatter)).numBlocks.getConstant();
    fitToIndices(plan, scatter, ule(scatter.numPositions, kCapacity).is(true));
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    ScanLayout layout(job.scatter, job.goesByRows);
    auto launch = [&](bool areFew) {
      Plan plan = job.plan;
      fitToIndices(plan, job.scatter, areFew);
      auto body = [&](Kernel &kernel) {
        ScanBlock block(kernel, job, layout, /*takesRounds=*/!areFew);
        kernel.forEachTile([&](Int number) { block.emit(number); });
      };
      job.lowering.launchWidest("scan", plan, job.indexBits, layout.numBlocks,
                                body);
    };
    emitIf(
        ule(job.scatter.numPositions, kCapacity), [&] { launch(true); },
        [&] { launch(false); });
  }

  /// Idle threads and padding take as long as work does.
  static void fitToIndices(Plan &plan, const ScatterDescription &scatter,
                           bool areFew) {
    std::optional<int64_t> count = scatter.numPositions.getConstant();
    plan.threads = areFew && count.value_or(0) <= 2048 ? 512 : 1024;
    plan.batchSize =
        count ? std::clamp<int64_t>(*count / plan.threads, 1, 8) : kBatchSize;
  }
};
} // namespace

const ScatterStrategy &kernels::getScanStrategy() {
  static const ScanStrategy strategy;
  return strategy;
}
