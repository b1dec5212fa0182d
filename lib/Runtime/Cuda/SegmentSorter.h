//===- SegmentSorter.h - One block's share of a sort ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_RUNTIME_CUDA_SEGMENTSORTER_H
#define IDX_LIB_RUNTIME_CUDA_SEGMENTSORTER_H

#include "Runtime/Cuda/RecentSorts.h"

#include <cub/block/block_radix_rank.cuh>
#include <cuda/cmath>

namespace idxrt::sorting {

inline constexpr int kLanes = 32;

/// Up to here, each block sums the counts of all segments sooner than a step
/// of their own would.
inline constexpr int kFewSegments = 32;
inline constexpr int kMostSegmentsPerLane = 17;

template <typename Key, typename Value>
struct Pairs {
  Key *keys;
  /// Null stands for the numbers of the pairs.
  Value *values;
};

/// A key can hold any position, and so also counts and ranks.
template <typename Key, typename Value>
struct Problem {
  Pairs<const Key, const Value> unsorted;
  Pairs<Key, Value> spare;
  Pairs<Key, Value> sorted;
  Key count;
  Key tilesPerSegment;
  int numSegments;
  int numPasses;
  int digitBits;
  /// `[numSegments + 1, digits]`: how often each segment has each digit. Past
  /// `kFewSegments`, these then become the sums over the segments before.
  Key *counts;
  /// `[tiles, digits]`: how often its segment has each digit before a tile.
  Key *tileCounts;
  /// The first tile that no block has taken in this pass.
  uint32_t *nextTile;
  Key *runs;
  Key numRuns;
  /// The `Progress` of the blocks.
  uint64_t *state;
  RecentSorts recent;
  Key pairsPerOrder;
};

/// What one block does for one segment in one pass.
template <typename Key, typename Value, typename Tuning>
class SegmentSorter {
  static constexpr int kThreads = Tuning::kThreads;
  static constexpr int kWarps = kThreads / kLanes;
  static constexpr int kPairsPerThread = Tuning::kPairsPerThread;
  static constexpr Key kTileSize = Tuning::kTileSize;
  static constexpr int kMostDigits = 1 << Tuning::kDigitBits;
  static constexpr int kDigitsPerThread = cuda::ceil_div(kMostDigits, kThreads);
  using Rank = cub::BlockRadixRankMatchEarlyCounts<kThreads, Tuning::kDigitBits,
                                                   /*IS_DESCENDING=*/false>;
  using Scan = cub::BlockScan<Key, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  using WarpScan = cub::WarpScan<Key>;

public:
  struct Storage {
    union {
      unsigned histogram[kMostDigits];
      typename WarpScan::TempStorage warpScans[kWarps];
      typename Scan::TempStorage scan;
      typename Rank::TempStorage rank;
      Key keys[kTileSize];
      Value values[kTileSize];
    };
    /// The rank of the first pair with each digit.
    Key digitStarts[kMostDigits];
    /// For each digit, its pairs' ranks less their places in the sorted tile.
    Key rankOffsets[kMostDigits];
    uint32_t nextTile;
  };

  /// With `movesPositions`, those stand in for the values until `keep`.
  __device__ SegmentSorter(const Problem<Key, Value> &problem, Storage &shared,
                           int number, int pass, bool movesPositions)
      : problem(problem), shared(shared), pass(pass),
        numDigits(1 << problem.digitBits),
        digits{pass * problem.digitBits, numDigits - 1},
        segment{{number * problem.tilesPerSegment * kTileSize,
                 min((number + 1) * problem.tilesPerSegment * kTileSize,
                     problem.count)},
                number},
        from{pass == 0 ? problem.unsorted.keys : getOutput(pass - 1).keys,
             pass == 0 ? problem.unsorted.values : getOutput(pass - 1).values} {
    if (pass == 0 && movesPositions)
      from.values = nullptr;
  }

  /// Counts the digits. Returns whether this is the first pass and a key is
  /// less than the one before it.
  __device__ bool count() {
    for (int digit = threadIdx.x; digit < numDigits; digit += kThreads)
      shared.histogram[digit] = 0;
    __syncthreads();
    if (segment.number == 0 && threadIdx.x == 0)
      *problem.nextTile = problem.numSegments;
    bool descends = false;
    auto tally = [&](Key, Key key) {
      atomicAdd(&shared.histogram[digits.Digit(key)], 1);
    };
    auto storeCounts = [&](Key *row) {
      descends = __syncthreads_or(descends);
      for (int digit = threadIdx.x; digit < numDigits; digit += kThreads)
        row[digit] = shared.histogram[digit];
    };
    for (Key first = segment.begin; first < segment.end; first += kTileSize) {
      if (first != segment.begin) {
        storeCounts(getTileCounts(first / kTileSize));
        __syncthreads();
      }
      Range tile{first, min(first + kTileSize, segment.end)};
      if (pass == 0)
        forEachNeighbours(tile, from.keys,
                          [&](Key number, Key before, Key key) {
                            descends |= key < before;
                            tally(number, key);
                          });
      else
        forEachLoaded(
            tile, [&](Key number) { return from.keys[number]; }, tally);
    }
    storeCounts(&getCount(segment.number, 0));
    return descends;
  }

  /// Sums the counts over the segments, with a warp for each digit.
  __device__ void scanCounts() {
    int warp = threadIdx.x / kLanes, numSegments = problem.numSegments;
    int share = cuda::ceil_div(numSegments + 1, kLanes);
    int first = threadIdx.x % kLanes * share;
    int last = min(first + share, numSegments + 1);
    for (int digit = warp * numSegments + segment.number; digit < numDigits;
         digit += kWarps * numSegments) {
      Key counts[kMostSegmentsPerLane], sum = 0;
      for (int slot = 0; slot < kMostSegmentsPerLane; ++slot) {
        bool exists = first + slot < min(last, numSegments);
        counts[slot] = exists ? getCount(first + slot, digit) : 0;
        sum += counts[slot];
      }
      WarpScan(shared.warpScans[warp]).ExclusiveSum(sum, sum);
      for (int slot = 0; slot < kMostSegmentsPerLane; ++slot) {
        if (first + slot < last)
          getCount(first + slot, digit) = sum;
        sum += counts[slot];
      }
    }
  }

  /// Moves tiles to their ranks by this pass's digit. Blocks draw them in
  /// order, so that the stores of neighbouring tiles meet in the cache.
  __device__ void move() {
    Key starts[kDigitsPerThread] = {};
    forEachOwnDigit([&](int slot, int digit) {
      starts[slot] = countBefore(problem.numSegments, digit);
    });
    Scan(shared.scan).ExclusiveSum(starts, starts);
    forEachOwnDigit(
        [&](int slot, int digit) { shared.digitStarts[digit] = starts[slot]; });
    for (Key tile = segment.number; tile * kTileSize < problem.count;)
      tile = moveTile(tile);
  }

  /// Notes the runs that begin or end in the segment of the sorted `keys`.
  __device__ void noteRuns(const Key *keys) {
    if (problem.numRuns == 0)
      return;
    auto note = [&](bool isDue, Key key, int part, Key rank) {
      if (isDue && key < problem.numRuns)
        problem.runs[size_t{key} * 2 + part] = rank;
    };
    forEachNeighbours(segment, keys, [&](Key rank, Key before, Key key) {
      note(key != before, before, 1, rank);
      note(key != before || rank == 0, key, 0, rank);
      note(rank + 1 == problem.count, key, 1, rank + 1);
    });
  }

  /// Writes the result for keys that are sorted as they are.
  __device__ void copy() {
    forEachLoaded(
        segment,
        [&](Key rank) {
          return cuda::std::pair(from.keys[rank], getValue(rank));
        },
        [&](Key rank, auto pair) {
          problem.sorted.keys[rank] = pair.first;
          problem.sorted.values[rank] = pair.second;
        });
  }

  /// Writes the result that `order` gives, whatever that holds. The positions
  /// go to the spare keys, where no other stream can change them.
  __device__ void guess(const uint32_t *order) {
    struct Entry {
      Key position;
      Key key;
      Value value;
    };
    forEachLoaded</*MostLoads=*/6>(
        segment,
        [&](Key rank) {
          Key position = min(Key{order[rank]}, problem.count - 1);
          return Entry{position, from.keys[position], getValue(position)};
        },
        [&](Key rank, Entry entry) {
          problem.spare.keys[rank] = entry.position;
          problem.sorted.keys[rank] = entry.key;
          problem.sorted.values[rank] = entry.value;
        });
  }

  /// Only in the stable sort does each key and position exceed those before it.
  __device__ bool isGuessWrong() {
    auto getPair = [&](Key rank) {
      return cuda::std::pair(problem.sorted.keys[rank],
                             problem.spare.keys[rank]);
    };
    bool isWrong = false;
    forEachLoaded</*MostLoads=*/6>(
        segment,
        [&](Key rank) {
          return cuda::std::pair(getPair(max(rank, Key{1}) - 1), getPair(rank));
        },
        [&](Key rank, auto pairs) {
          isWrong |= rank != 0 && pairs.second <= pairs.first;
        });
    return __syncthreads_or(isWrong);
  }

  /// Stores the sorted positions in `order`, and puts values in their place.
  __device__ void keep(uint32_t *order) {
    const Value *values = problem.unsorted.values;
    forEachLoaded(
        segment,
        [&](Key rank) { return static_cast<Key>(problem.sorted.values[rank]); },
        [&](Key rank, Key position) {
          order[rank] = position;
          if (values)
            problem.sorted.values[rank] = values[position];
        });
  }

private:
  struct Range {
    Key begin;
    Key end;
  };

  struct Segment : Range {
    int number;
  };

  struct DigitExtractor {
    // NOLINTNEXTLINE(readability-identifier-naming): CUB names it.
    __device__ uint32_t Digit(Key key) const { return (key >> shift) & mask; }

    int shift;
    int mask;
  };

  /// Passes take turns, so that the last one writes the result.
  __device__ Pairs<Key, Value> getOutput(int number) const {
    return (problem.numPasses - number) % 2 ? problem.sorted : problem.spare;
  }

  __device__ Value getValue(Key number) const {
    return from.values ? from.values[number] : number;
  }

  __device__ Key &getCount(int row, int digit) const {
    return problem.counts[row * numDigits + digit];
  }

  __device__ Key *getTileCounts(Key tile) const {
    return problem.tileCounts + tile * numDigits;
  }

  /// Calls `use` with what `load` gives for each pair, several loads at a time.
  template <int MostLoads = 12, typename Load, typename Use>
  __device__ void forEachLoaded(Range range, Load load, Use use) const {
    constexpr int kLoads = cuda::std::min(kPairsPerThread, MostLoads);
    for (Key first = range.begin + threadIdx.x; first < range.end;
         first += kLoads * kThreads) {
      decltype(load(first)) loaded[kLoads];
      for (int slot = 0; slot < kLoads; ++slot)
        loaded[slot] = load(min(first + slot * kThreads, range.end - 1));
      for (int slot = 0; slot < kLoads; ++slot)
        if (first + slot * kThreads < range.end)
          use(first + slot * kThreads, loaded[slot]);
    }
  }

  /// Calls `use` with each number, the key before it or the first, and its key.
  template <typename Use>
  __device__ void forEachNeighbours(Range range, const Key *keys,
                                    Use use) const {
    forEachLoaded(
        range,
        [&](Key number) {
          return cuda::std::pair(keys[max(number, Key{1}) - 1], keys[number]);
        },
        [&](Key number, auto pair) { use(number, pair.first, pair.second); });
  }

  /// Calls `body` with the slot and the value of each of this thread's digits.
  template <typename Body>
  __device__ void forEachOwnDigit(Body body) const {
    for (int slot = 0; slot < kDigitsPerThread; ++slot)
      if (int digit = threadIdx.x * kDigitsPerThread + slot; digit < numDigits)
        body(slot, digit);
  }

  /// Returns how often the first `numSegments` have `digit`.
  __device__ Key countBefore(int numSegments, int digit) const {
    if (problem.numSegments > kFewSegments)
      return getCount(numSegments, digit);
    Key sum = 0;
    for (int other = 0; other < kFewSegments; ++other)
      sum += other < numSegments ? getCount(other, digit) : 0;
    return sum;
  }

  /// Returns the rank of a tile's first pair with `digit`.
  __device__ Key getFirstRank(Key tile, int digit) const {
    bool isFirst = tile % problem.tilesPerSegment == 0;
    return shared.digitStarts[digit] +
           countBefore(tile / problem.tilesPerSegment, digit) +
           (isFirst ? 0 : getTileCounts(tile)[digit]);
  }

  /// Sorts a tile in shared memory first, so that its stores coalesce. Returns
  /// the next one for this block.
  __device__ Key moveTile(Key tile) {
    Key first = tile * kTileSize;
    int size = min(problem.count - first, kTileSize);
    // Each warp has a stretch of the tile. Padding sorts last.
    int own =
        threadIdx.x / kLanes * kLanes * kPairsPerThread + threadIdx.x % kLanes;
    Key keys[kPairsPerThread];
    const Key *ownKeys = from.keys + first + own;
    for (int slot = 0; slot < kPairsPerThread; ++slot)
      keys[slot] =
          slot * kLanes < size - own ? ownKeys[slot * kLanes] : ~Key{0};
    if (threadIdx.x == 0)
      shared.nextTile = atomicAdd(problem.nextTile, 1);
    // The last tile's offsets were read two barriers ago.
    forEachOwnDigit([&](int, int digit) {
      shared.rankOffsets[digit] = getFirstRank(tile, digit);
    });
    __syncthreads();

    Key next = shared.nextTile;
    int places[kPairsPerThread];
    int starts[kDigitsPerThread];
    Rank(shared.rank).RankKeys(keys, places, digits, starts);
    forEachOwnDigit([&](int slot, int digit) {
      shared.rankOffsets[digit] -= starts[slot];
    });
    __syncthreads();
    for (int slot = 0; slot < kPairsPerThread; ++slot)
      shared.keys[places[slot]] = keys[slot];

    Value values[kPairsPerThread];
    for (int slot = 0; slot < kPairsPerThread; ++slot)
      values[slot] = first + own + slot * kLanes;
    if (const Value *ownValues = from.values + first + own; from.values)
      for (int slot = 0; slot < kPairsPerThread; ++slot)
        if (slot * kLanes < size - own)
          values[slot] = ownValues[slot * kLanes];
    __syncthreads();

    Pairs<Key, Value> to = getOutput(pass);
    Key targets[kPairsPerThread];
    for (int slot = 0; slot < kPairsPerThread; ++slot) {
      int place = slot * kThreads + threadIdx.x;
      Key key = shared.keys[place];
      targets[slot] = shared.rankOffsets[digits.Digit(key)] + place;
      if (place < size)
        to.keys[targets[slot]] = key;
    }
    __syncthreads();
    for (int slot = 0; slot < kPairsPerThread; ++slot)
      shared.values[places[slot]] = values[slot];
    __syncthreads();
    for (int slot = 0; slot < kPairsPerThread; ++slot)
      if (int place = slot * kThreads + threadIdx.x; place < size)
        to.values[targets[slot]] = shared.values[place];
    return next;
  }

  const Problem<Key, Value> &problem;
  Storage &shared;
  int pass;
  int numDigits;
  DigitExtractor digits;
  Segment segment;
  Pairs<const Key, const Value> from;
};

} // namespace idxrt::sorting

#endif // IDX_LIB_RUNTIME_CUDA_SEGMENTSORTER_H
