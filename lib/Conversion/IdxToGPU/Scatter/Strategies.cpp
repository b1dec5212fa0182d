//===- Strategies.cpp - Choosing and planning a scatter's strategy --------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The thresholds come from the benchmark's sweep on an H100; see
// docs/scatter.md. Changing one can change the bits of a result.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Strategies.h"

#include "ABI/RuntimeABI.h"
#include "Conversion/IdxToGPU/Kernel/Summation.h"
#include "Conversion/IdxToGPU/Scatter/Promises.h"
#include "Conversion/IdxToGPU/Scatter/Record.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

using Update = ScatterDescription::Update;

/// Up to this many scalars, a row is narrow: a sort costs more than its data.
static constexpr int64_t kNarrowColumns = 8;

static Bool atMost(Int value, Int limit) { return !ult(limit, value); }

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

/// Returns the bytes of the updates of one outer index.
static Int getSlabBytes(const ScatterDescription &scatter) {
  return scatter.numPositions * scatter.numInner * scatter.scalarBytes;
}

Int kernels::getOutersPerTile(const ScatterDescription &scatter) {
  constexpr int64_t kTileBytes = 16 << 10;
  Int perOuter = umax(scatter.numPositions, scatter.numRows) *
                 scatter.numInner * scatter.scalarBytes;
  return umin(umax(udiv(kTileBytes, umax(perOuter, 1)), 1), scatter.numOuter);
}

unsigned kernels::getWordBits(const ScatterDescription &scatter,
                              unsigned indexBits) {
  auto fits = [](Int count) {
    return count.getConstant().value_or(INT64_MAX) <= kMax32BitBound;
  };
  return fits(scatter.numPositions) && fits(scatter.numRows) ? 32 : indexBits;
}

BinFormat::BinFormat(FloatType type, Int numTerms)
    : fractionBits(type.getFPMantissaWidth() - 1),
      bias(APFloat::semanticsMaxExponent(type.getFloatSemantics())),
      specialExponent(2 * bias + 1) {
  // A term is below 2^(fractionBits + width), so no sum reaches 2^62, which
  // leaves room for carries.
  width = 62 - fractionBits - getBitsBelow(numTerms);
  numFinite = ceilDiv(specialExponent - 1, width);
}

//===----------------------------------------------------------------------===//
// The choice
//===----------------------------------------------------------------------===//

StringRef kernels::findLack(Strategy strategy, Type scalarType,
                            bool isRelaxed) {
  bool isFloat = isa<FloatType>(scalarType);
  unsigned bits = scalarType.getIntOrFloatBitWidth();
  // Integer sums have no order to keep, but narrow ones have no instruction.
  if ((strategy == Strategy::Atomic || strategy == Strategy::Cached) &&
      (isFloat ? !isRelaxed : bits < 32))
    return "32- or 64-bit integers, or floats and 'relaxed'";
  if (strategy == Strategy::Binned && (!isFloat || bits > 32))
    return "floats of at most 32 bits";
  return "";
}

namespace {
class Chooser {
public:
  explicit Chooser(const ScatterDescription &scatter)
      : scatter(scatter), positions(scatter.numPositions),
        rows(scatter.numRows), columns(scatter.numColumns),
        startsAsZeros(scatter.update == Update::AddToZeros),
        isNarrow(atMost(columns, kNarrowColumns)) {}

  /// Returns the candidate for `strategy`, which applies wherever it can.
  Candidate get(Strategy strategy) const {
    switch (strategy) {
    case Strategy::Scan:
      return {strategy, true, startsAsZeros};
    case Strategy::Binned:
      // Bins are then at least 8 exponents wide, and all have 32-bit offsets.
      return {strategy,
              atMost(positions, INT32_MAX) & atMost(rows * columns, 1 << 22),
              true};
    case Strategy::Staged:
      return {strategy, atMost(getSlabBytes(scatter), idxrt::kMaxSharedBytes),
              true};
    case Strategy::Sorted:
      return {strategy, true, sortedGoesByRows()};
    default:
      return {strategy, true};
    }
  }

  SmallVector<Candidate> choose() const {
    SmallVector<Candidate> candidates;
    auto offer = [&](Strategy strategy, Bool pays) {
      candidates.push_back(get(strategy));
      candidates.back().applies =
          candidates.back().applies & pays & allows(strategy);
    };
    Bool isPrepared = scatter.order.has_value();
    Bool needsSort = !isPrepared & !scatter.hasSortedRows;
    // An atomic on a lone 16-bit float is a compare-and-swap loop.
    bool isWord = scatter.scalarBytes >= 4;
    Bool hasAtomics = Bool(allows(Strategy::Atomic)) &
                      (isWord | isMultipleOf(scatter.numInner, 2));
    Bool takesAtomics = hasAtomics & !isPrepared & !sortingBeatsAtomics();

    offer(Strategy::Scan,
          (startsAsZeros | !hasAtomics) & !isPrepared & isSmall());
    offer(Strategy::Staged, stagingPays() & (isLarge() | !hasAtomics));
    offer(Strategy::Binned,
          needsSort & binsBeatSorting() & (binsBeatAtomics() | !hasAtomics));
    offer(Strategy::Cached,
          !isPrepared & isWord &
              (isNarrow | (takesAtomics & atMost(columns, 32))));
    offer(Strategy::Atomic, takesAtomics);
    offer(Strategy::Sorted, true);
    return candidates;
  }

private:
  bool allows(Strategy strategy) const {
    return findLack(strategy, scatter.getScalarType(), scatter.isRelaxed)
        .empty();
  }

  Int getRowBytes() const { return scatter.numInner * scatter.scalarBytes; }

  /// Whether every owner can look at every index sooner than a sort finishes.
  Bool isSmall() const {
    Int owners = startsAsZeros ? rows : positions;
    return atMost(positions, 256) &
           atMost(owners * columns, udiv(1 << 26, umax(positions, 1)));
  }

  /// Whether atomics take longer than the launches of a sort.
  Bool isLarge() const {
    int64_t bytes = scatter.hasSortedRows ? 16 << 20 : 64 << 20;
    return atMost(bytes, positions * columns * scatter.scalarBytes);
  }

  /// Each block walks all the rows, so they must not far outnumber the updates.
  Bool stagingPays() const {
    return ult(getRowBytes(), kSectorBytes) & atMost(64, scatter.numOuter) &
           atMost(rows, positions * (startsAsZeros ? 32 : 4));
  }

  /// The bins of every element are cleared and read, and each scalar of the
  /// updates takes an atomic.
  Bool binsBeatSorting() const {
    Int elements = rows * columns;
    Bool isFew = atMost(elements, umin(positions, 1 << 15));
    return (isNarrow & (isFew | atMost(elements * 4, positions))) |
           (isFew & atMost(positions * columns, 1 << 20));
  }

  /// On few elements, atomics queue up, and those on integers least.
  Bool binsBeatAtomics() const {
    return atMost(columns, 4) & atMost(rows * columns, 1 << 16) &
           atMost(1 << 20, positions);
  }

  Bool sortingBeatsAtomics() const {
    // Atomics on one address take turns.
    Bool isContended = atMost(rows * 8192, positions);
    Bool writesLess = atMost(rows * 2, positions) | startsAsZeros;
    return isContended | (isLarge() & writesLess & ult(128, getRowBytes()));
  }

  /// A thread for each row pays if enough of them have updates.
  Bool sortedGoesByRows() const {
    return startsAsZeros ? atMost(rows, positions * 4)
                         : atMost(rows * 2, positions);
  }

  const ScatterDescription &scatter;
  Int positions;
  Int rows;
  Int columns;
  bool startsAsZeros;
  Bool isNarrow;
};
} // namespace

SmallVector<Candidate>
kernels::chooseStrategies(const ScatterDescription &scatter,
                          const PlannerOptions &options) {
  if (scatter.update == Update::Store ||
      (scatter.hasUniqueRows && !options.scatterStrategy))
    return {{Strategy::Direct, true}};
  Chooser chooser(scatter);
  if (options.scatterStrategy)
    return {chooser.get(*options.scatterStrategy),
            chooser.get(Strategy::Sorted)};
  return chooser.choose();
}

//===----------------------------------------------------------------------===//
// Plans
//===----------------------------------------------------------------------===//

/// Returns the scratch for each position that lets `Sorted` read its updates in
/// order: the sort's payloads, before and after, and any copies.
static unsigned countRankingBytes(const ScatterDescription &scatter,
                                  unsigned indexBits) {
  unsigned payload = scatter.numColumns.is(1) ? scatter.scalarBytes : 1;
  unsigned copies = 0;
  if (std::optional<Record> record = Record::get(scatter, indexBits))
    payload = llvm::bit_ceil(record->getBytes());
  else
    for (const Access *array : scatter.positionArrays)
      copies += array->buffer.getScalarBytes();
  if (scatter.order || scatter.hasSortedRows)
    return copies;
  return 2 * std::max(payload, getWordBits(scatter, indexBits) / 8) + copies;
}

/// Fills in the sizes of a plan for static extents, where formulas fold.
static void addSizes(Plan &plan, const ScatterDescription &scatter,
                     bool goesByRows) {
  Int positions = scatter.numPositions, rows = scatter.numRows;
  Int columns = scatter.numColumns;
  Int amount = (goesByRows ? rows : positions) * columns;
  // A sort has the rows before and after.
  bool sorts = !scatter.order && !scatter.hasSortedRows;
  Int words = scatter.order ? 0 : positions * (sorts ? 2 : 1);
  words = words + (goesByRows ? rows * 2 : 0);
  unsigned indexBits = plan.variants.back().indexBits;
  Int wordBytes = getWordBits(scatter, indexBits) / 8;
  Type wide = getAccumulatorType(scatter.getScalarType());

  Int scratch = 0;
  if (plan.strategy == Strategy::Sorted) {
    scratch =
        words * wordBytes + positions * countRankingBytes(scatter, indexBits) +
        countWindows(positions) * columns * (wide.getIntOrFloatBitWidth() / 8);
  } else if (plan.strategy == Strategy::Staged) {
    amount = ceilDiv(scatter.numOuter, getOutersPerTile(scatter));
    // Each position has a rank, and is the payload of any sort.
    scratch = (words + positions * (sorts ? 3 : 1)) * wordBytes;
  } else if (plan.strategy == Strategy::Binned) {
    BinFormat bins(cast<FloatType>(scatter.getScalarType()), positions);
    scratch = amount * (bins.numFinite + 1) * 8;
    amount = positions * columns;
  }
  if (scatter.order)
    scratch =
        scratch +
        select(takesChecksum(scatter, goesByRows && needsOrder(plan.strategy)),
               2 * wordBytes, 0);
  plan.amount = amount.getConstant();
  plan.scratchBytes = scratch.getConstant();
}

static void chooseLaunchShape(Plan &plan, const ScatterDescription &scatter,
                              const Candidate &candidate) {
  auto limitBlocks = [&](int64_t limit) {
    plan.maxBlocks = std::min(plan.maxBlocks, limit);
  };
  switch (plan.strategy) {
  case Strategy::Cached:
  case Strategy::Binned:
    plan.threads = 512;
    plan.batchSize = 2;
    // Few blocks flush a hot row less often; many even out scattered atomics.
    limitBlocks(scatter.numColumns.is(1) ? 8192 : 2048);
    break;
  case Strategy::Staged:
    // Shared memory limits the blocks at work, so each needs more threads.
    plan.threads = 512;
    plan.batchSize = kBatchSize;
    plan.minResidentBlocks = 4;
    plan.itemsAreTiles = true;
    break;
  case Strategy::Sorted:
    if (candidate.goesByRows.is(false))
      limitBlocks(kMaxBlocksOfHeads);
    break;
  case Strategy::Scan:
    break;
  default:
    plan.batchSize = kBatchSize;
  }
}

Plan kernels::makePlan(const ScatterDescription &scatter,
                       const Candidate &candidate,
                       const PlannerOptions &options) {
  Strategy strategy = candidate.strategy;
  PlannerOptions allowed = options;
  if (strategy == Strategy::Cached || strategy == Strategy::Binned)
    allowed.maxVectorBytes = 1;
  Plan plan = startPlan(strategy, scatter,
                        strategy == Strategy::Staged ? scatter.sourceRules
                                                     : scatter.vectorRules,
                        allowed);
  if (strategy == Strategy::Scan || strategy == Strategy::Staged)
    plan.dropMiddleVariants();
  chooseLaunchShape(plan, scatter, candidate);

  Int extents[] = {scatter.numPositions, scatter.numRows, scatter.numOuter,
                   scatter.numInner};
  if (llvm::all_of(extents, [](Int extent) { return !extent.getValue(); })) {
    addSizes(plan, scatter, candidate.goesByRows.is(true));
  } else {
    plan.amount = std::nullopt;
    if (scatter.order ||
        llvm::is_contained(
            {Strategy::Sorted, Strategy::Staged, Strategy::Binned}, strategy))
      plan.scratchBytes = std::nullopt;
  }
  return plan;
}
