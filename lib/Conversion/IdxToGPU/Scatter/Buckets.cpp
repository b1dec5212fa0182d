//===- Buckets.cpp - Exact sums in shared memory --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Buckets.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToGPU/Kernel/Search.h"
#include "Conversion/IdxToGPU/Scatter/BucketTiles.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kTileSize = BucketLayout::kTileSize;

/// A thread reads this many neighbouring updates of a piece at a time.
static constexpr int64_t kTermsPerThread = 2;

/// A sum has three limbs of 32 bits, the widest that shared memory adds.
static constexpr int64_t kNumLimbs = 3;

/// Gives each thread's word of `sums` the sum of `own` up to that thread, and
/// ends with a barrier.
static void scanInBlock(Kernel &kernel, const Buffer &sums, Int own) {
  Int thread = kernel.getThreadId();
  for (unsigned distance = 1;; distance *= 2) {
    kernel.storeInt(sums, thread, own);
    kernel.barrier();
    if (distance == kernel.getNumThreads())
      return;
    Int before = kernel.loadInt(sums, umax(thread, distance) - distance);
    own = own + select(ult(thread, distance), 0, before);
    kernel.barrier();
  }
}

namespace {
/// The limbs hold the terms of some 50 exponents exactly, which is all that
/// most data have. The block passes over its pieces once for each such *band*
/// that has terms, from the highest down. Infinities are a band of their own.
class BucketBlock {
public:
  BucketBlock(Kernel &kernel, const ExactSums &sums, const BucketTiles &tiles,
              const Buffer &totals)
      : kernel(kernel), b(kernel.getBuilder()), sums(sums), tiles(tiles),
        layout(tiles.layout), totals(totals),
        limbs(kernel.allocateShared(b.getI32Type(), kernel.onHost([&] {
          return layout.bucketSize * kNumLimbs;
        }))),
        counters(kernel.allocateShared(b.getI32Type(), kNumCounters)),
        steps(kernel.allocateShared(b.getI32Type(), kernel.getNumThreads())) {
    kernel.onHost([&] {
      Int meanSize = ceilDiv(kTileSize, layout.numBuckets);
      teamBits = umin(getBitsBelow(ceilDiv(meanSize, kTermsPerThread)), 3);
      stepSize = kTermsPerThread << teamBits;
      longestEven = meanSize * 2 + 64;
    });
  }

  /// Returns how many updates `bucket` has.
  Int count(Int bucket) {
    kernel.barrier();
    kernel.clearInBlock(counters, 0, kNumCounters);
    kernel.barrier();
    auto visit = [&](Int tile, ValueRange state) {
      Piece piece = getPiece(bucket, tile);
      Int top = kernel.loadInt(tiles.pieces, tiles.getTopOffset(tile));
      Int size = piece.end - piece.begin;
      return SmallVector<Value>{(Int(b, state[0]) + size).getValue(),
                                umax(Int(b, state[1]), size).getValue(),
                                umax(Int(b, state[2]), top).getValue()};
    };
    ResultRange own = forOwnTiles(/*numValues=*/3, visit);
    kernel.fetchAndAdd(counters, kNumUpdates, Int(b, own[0]));
    kernel.fetchAndMax(counters, kLongest, Int(b, own[1]));
    kernel.fetchAndMax(counters, kTop, Int(b, own[2]));
    kernel.barrier();
    return kernel.loadInt(counters, kNumUpdates);
  }

  /// Sums the bucket that was just counted.
  void sum(Int bucket) {
    Int width = kernel.onHost([&] {
      return umin(kNumLimbs * 32 - 1 - sums.fractionBits -
                      getBitsBelow(layout.mostUpdates + 1),
                  64);
    });
    Int highest = kernel.loadInt(counters, kTop);
    emitIf(isUneven(), [&] { numberSteps(bucket); });
    auto sumBand = [&](Int top) {
      Band band{select(top == sums.specialExponent, top,
                       umax(top, width) - width + 1),
                top};
      kernel.barrier();
      kernel.clearInBlock(limbs, 0, limbs.size);
      kernel.clearInBlock(counters, kTop, 1);
      kernel.barrier();
      emitIf(
          top == sums.specialExponent,
          [&] {
            addPieces(bucket, band, [&](Value value) {
              return sums.getSpecialAmount(kernel, value);
            });
          },
          [&] {
            addPieces(bucket, band, [&](Value value) {
              return sums.getAmount(kernel, value);
            });
          });
      kernel.barrier();
      Int next = kernel.loadInt(counters, kTop);
      finish(bucket, band, /*isFirst=*/top == highest, /*isLast=*/next == 0);
      return next;
    };
    emitWhile(
        b, kernel.getIndexType(), highest, [](Int top) { return top != 0; },
        sumBand);
  }

private:
  /// `kTop` is the highest exponent that has yet to be summed.
  enum Counter { kNumUpdates, kLongest, kTop, kNumCounters };

  using GetAmount = function_ref<Int(Value)>;
  using TermCallback = function_ref<void(Int key, Value)>;

  struct Piece {
    Int begin;
    Int end;
  };

  struct Band {
    Int bottom;
    Int top;
  };

  /// Folds values that start at 0 over this thread's share of the tiles.
  ResultRange
  forOwnTiles(unsigned numValues,
              function_ref<SmallVector<Value>(Int, ValueRange)> body) const {
    SmallVector<Value> zeros(numValues,
                             Int(0).materialize(b, kernel.getIndexType()));
    return emitLoop(b, kernel.getIndexType(), kernel.getThreadId(),
                    layout.numTiles, kernel.getNumThreads(), zeros, body);
  }

  Int loadPiece(Int bucket, Int tile) const {
    return kernel.loadInt(tiles.pieces, tiles.getPieceOffset(bucket, tile));
  }

  static Piece unpackPiece(Int tile, Int word) {
    Int begin = tile * kTileSize + urem(word, 1 << 16);
    return {begin, begin + lshr(word, 16)};
  }

  Piece getPiece(Int bucket, Int tile) const {
    return unpackPiece(tile, loadPiece(bucket, tile));
  }

  /// Sorted indices, for one, leave a few long pieces and many empty ones.
  Bool isUneven() const {
    return ult(longestEven, kernel.loadInt(counters, kLongest));
  }

  static Int alignDown(Int number) { return number & -kTermsPerThread; }

  Int countSteps(Piece piece) const {
    Int span = piece.end - alignDown(piece.begin);
    return select(piece.begin == piece.end, 0,
                  lshr(udiv(span - 1, kTermsPerThread), teamBits) + 1);
  }

  /// Adds the signed `amount` to a limb. Returns what is left for the next.
  Int addToLimb(Int offset, Int amount) const {
    Int low = amount.castTo(b.getI32Type());
    Int after = kernel.fetchAndAdd(limbs, offset, low) + low;
    return ashr(amount, 32) + select(ult(after, low), 1, 0);
  }

  void addTerm(Int key, Value value, Band band, GetAmount getAmount) const {
    Int exponent = sums.getExponent(kernel, value);
    Int shift = exponent - band.bottom;
    auto add = [&] {
      Int limb = lshr(shift, 5), offset = limb * layout.bucketSize + key;
      Int rest = getAmount(value) << urem(shift, 32).castTo(b.getI64Type());
      rest = addToLimb(offset + layout.bucketSize, addToLimb(offset, rest));
      emitIf((limb == 0) & (rest != 0),
             [&] { addToLimb(offset + layout.bucketSize * 2, rest); });
    };
    emitIf(ule(shift, band.top - band.bottom), add, [&] {
      emitIf(ult(exponent, band.bottom),
             [&] { kernel.fetchAndMax(counters, kTop, exponent); });
    });
  }

  /// Numbers the steps of all pieces, by the thread that owns their tile.
  void numberSteps(Int bucket) const {
    ResultRange own = forOwnTiles(1, [&](Int tile, ValueRange state) {
      return SmallVector<Value>{
          (Int(b, state[0]) + countSteps(getPiece(bucket, tile))).getValue()};
    });
    scanInBlock(kernel, steps, Int(b, own[0]));
  }

  /// Returns the tile that has the step `number`, and its steps before that.
  SmallVector<Int> findStep(Int bucket, Int number) const {
    auto countBefore = [&](Int thread) {
      return select(thread == 0, 0, kernel.loadInt(steps, umax(thread, 1) - 1));
    };
    Int thread =
        findLast(kernel, llvm::Log2_32(kernel.getNumThreads()),
                 [&](Int other) { return ule(countBefore(other), number); });
    auto countOwn = [&](Int tile) {
      return countSteps(getPiece(bucket, tile));
    };
    return emitWhile(
        b, kernel.getIndexType(), {thread, number - countBefore(thread)},
        [&](ArrayRef<Int> at) { return ule(countOwn(at[0]), at[1]); },
        [&](ArrayRef<Int> at) {
          return SmallVector<Int>{at[0] + kernel.getNumThreads(),
                                  at[1] - countOwn(at[0])};
        });
  }

  Int getTeam() const { return lshr(kernel.getThreadId(), teamBits); }

  /// Adds this thread's terms of the first step of `piece`. Returns the rest.
  Piece takeStep(Piece piece, TermCallback add) const {
    Int inTeam = kernel.getThreadId() & ((1 << teamBits) - 1);
    Int own = alignDown(piece.begin) + inTeam * kTermsPerThread;
    emitIf(ult(own, piece.end), [&] {
      Value keys = kernel.load(tiles.keys, own, kTermsPerThread);
      Value values = kernel.load(tiles.values, own, kTermsPerThread);
      for (unsigned lane : llvm::seq<unsigned>(kTermsPerThread))
        emitIf(ult(own + lane - piece.begin, piece.end - piece.begin), [&] {
          add(kernel.getIntLane(keys, lane), kernel.getLane(values, lane));
        });
    });
    return {alignDown(piece.begin) + stepSize, piece.end};
  }

  /// Neighbouring teams take neighbouring tiles, as do the other blocks at the
  /// time, so what one of them fetches serves others.
  void addEvenPieces(Int bucket, Int firstTile, Int endTile,
                     TermCallback add) const {
    Int numTeams =
        kernel.onHost([&] { return lshr(kernel.getNumThreads(), teamBits); });
    auto fetch = [&](Int tile) {
      return loadPiece(bucket, umin(tile, layout.numTiles - 1));
    };
    // The state is what is left of a piece, the next tile, and its piece.
    Int own = firstTile + getTeam();
    emitWhile(
        b, kernel.getIndexType(), {0, 0, own, fetch(own)},
        [&](ArrayRef<Int> at) {
          return ult(at[0], at[1]) | ult(at[2], endTile);
        },
        [&](ArrayRef<Int> at) {
          Bool goesOn = ult(at[0], at[1]);
          Piece next = unpackPiece(at[2], at[3]);
          Int tile = select(goesOn, at[2], at[2] + numTeams),
              word = fetch(tile);
          Piece rest = takeStep({select(goesOn, at[0], next.begin),
                                 select(goesOn, at[1], next.end)},
                                add);
          return SmallVector<Int>{rest.begin, rest.end, tile, word};
        });
  }

  /// Each team takes an equal stretch of the numbered steps.
  void addUnevenPieces(Int bucket, TermCallback add) const {
    Type type = kernel.getIndexType();
    int64_t numThreads = kernel.getNumThreads();
    Int numSteps = kernel.loadInt(steps, numThreads - 1);
    Int share = udiv(numSteps << teamBits, numThreads) + 1;
    Int first = getTeam() * share;
    // The state is what is left of a piece, and its tile.
    auto goToNextTile = [&](ArrayRef<Int> at) {
      Int tile = select(ult(at[2] + numThreads, layout.numTiles),
                        at[2] + numThreads, urem(at[2], numThreads) + 1);
      Piece piece = getPiece(bucket, tile);
      return SmallVector<Int>{piece.begin, piece.end, tile};
    };
    auto step = [&](Int, ValueRange state) {
      SmallVector<Int> at = emitWhile(
          b, type, {Int(b, state[0]), Int(b, state[1]), Int(b, state[2])},
          [](ArrayRef<Int> at) { return ule(at[1], at[0]); }, goToNextTile);
      Piece rest = takeStep({at[0], at[1]}, add);
      return SmallVector<Value>{rest.begin.getValue(), rest.end.getValue(),
                                at[2].getValue()};
    };
    emitIf(ult(first, numSteps), [&] {
      SmallVector<Int> at = findStep(bucket, first);
      Piece piece = getPiece(bucket, at[0]);
      Int begin = umax(piece.begin, alignDown(piece.begin) + at[1] * stepSize);
      emitLoop(b, type, first, umin(first + share, numSteps), 1,
               {begin.getValue(), piece.end.getValue(), at[0].getValue()},
               step);
    });
  }

  /// A *team* of a few threads reads a piece in *steps*.
  void addPieces(Int bucket, Band band, GetAmount getAmount) const {
    auto add = [&](Int key, Value value) {
      addTerm(key, value, band, getAmount);
    };
    auto addStretch = [&](Int first) {
      addEvenPieces(bucket, first,
                    umin(first + layout.stretch, layout.numTiles), add);
      kernel.barrier();
    };
    emitIf(
        isUneven(), [&] { addUnevenPieces(bucket, add); },
        [&] {
          emitFor(b, kernel.getIndexType(), 0, layout.numTiles, layout.stretch,
                  addStretch);
        });
  }

  /// Adds the limbs to the totals of the bands above. From the highest down,
  /// an addition rounds only once the rest is too small to cancel it.
  void finish(Int bucket, Band band, Bool isFirst, Bool isLast) const {
    kernel.forEachInBlock(layout.bucketSize, [&](Int key) {
      auto getLimb = [&](int64_t limb) {
        return Int(b, kernel.load(limbs, layout.bucketSize * limb + key));
      };
      auto getUnsigned = [&](int64_t limb) {
        return getLimb(limb).castTo(b.getI64Type());
      };
      Int element = layout.getElement(bucket, key);
      Int own = kernel.getBlockId() * layout.bucketSize + key;
      emitIf(ult(element, layout.numElements), [&] {
        Value total = emitGuarded(
            !isFirst, [&] { return kernel.load(totals, own); },
            kernel.getZero(b.getF64Type()));
        for (int64_t limb : llvm::reverse(llvm::seq(kNumLimbs)))
          total = sums.addUnits(kernel, total,
                                limb == kNumLimbs - 1 ? getLimb(limb)
                                                      : getUnsigned(limb),
                                band.bottom + limb * 32);
        total =
            selectValue(band.top == sums.specialExponent,
                        ExactSums::getSpecialTotal(
                            kernel, (getUnsigned(1) << 32) | getUnsigned(0)),
                        total);
        emitIf(
            isLast, [&] { sums.apply(kernel, element, total); },
            [&] { kernel.store(totals, own, total); });
      });
    });
  }

  Kernel &kernel;
  ImplicitLocOpBuilder &b;
  const ExactSums &sums;
  const BucketTiles &tiles;
  const BucketLayout &layout;
  /// `[blocks, bucketSize]` of `f64`, which are touched only between bands.
  const Buffer &totals;
  /// `[kNumLimbs, bucketSize]`.
  Buffer limbs;
  Buffer counters;
  /// For each thread, the steps of the tiles that it and those before it count.
  Buffer steps;
  Int longestEven;
  Int teamBits;
  Int stepSize;
};
} // namespace

Plan kernels::planBuckets(StringRef strategy, const ScatterDescription &scatter,
                          const PlannerOptions &options) {
  Plan plan = startScalarPlan(strategy, scatter, options);
  plan.threads = BucketLayout::kThreads;
  plan.batchSize = BucketLayout::kUpdatesPerThread;
  return plan;
}

void kernels::sumBuckets(const ScatterJob &job, const BucketLayout &layout,
                         const CrowdedBuckets &crowded,
                         function_ref<void(Kernel &, Int)> prepare) {
  Lowering &lowering = job.lowering;
  ExactSums sums(job.scatter);
  BucketTiles tiles(lowering.b, layout, job.scatter.getScalarType());
  Plan plan = planBuckets(job.plan.strategy, job.scatter, lowering.options);
  Variant variant{job.indexBits, /*lanes=*/1};
  lowering.launch(
      "group", plan, variant, layout.numUpdates,
      [&](Kernel &kernel) { emitGroupKernel(kernel, sums, tiles, crowded); });

  Buffer totals =
      Buffer::allocate(lowering.b, lowering.b.getF64Type(),
                       BucketLayout::kBucketsPerWave * layout.bucketSize);
  plan.limitBlocks(BucketLayout::kBucketsPerWave);
  plan.itemsAreTiles = true;
  plan.keepResident(2, lowering.options.device);
  auto sumBucket = [&](Kernel &kernel, BucketBlock &block, Int bucket) {
    Bool isCrowded = ult(layout.mostUpdates, block.count(bucket));
    emitIf(kernel.getThreadId() == 0,
           [&] { crowded.note(kernel, bucket, isCrowded); });
    emitIf(
        isCrowded,
        [&] {
          kernel.barrier();
          prepare(kernel, crowded.getNumber(kernel, bucket));
        },
        [&] { block.sum(bucket); });
  };
  auto launch = [&](Int first) {
    lowering.launch("buckets", plan, variant, layout.bucketsPerLaunch,
                    [&](Kernel &kernel) {
                      BucketBlock block(kernel, sums, tiles, totals);
                      kernel.forEachTile([&](Int number) {
                        sumBucket(kernel, block, number + first);
                      });
                    });
  };
  emitFor(lowering.b, lowering.b.getIndexType(), 0, layout.numBuckets,
          layout.bucketsPerLaunch, launch);
  totals.free(lowering.b);
}
