//===- CudaSort.cu - A radix sort in one launch ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// CUB's device-wide sort takes about a dozen launches and memsets, and cannot
// stop early for keys that are sorted already, or were sorted before. This one
// ranks tiles with CUB, but runs all passes in one kernel.
//
// The pairs are cut into *segments*, and the sort into *steps*, each of which
// needs all of the step before it. Blocks draw tickets for one segment of one
// step, in order. So a block only ever waits for blocks that are running, and
// the grid need not fit on the GPU at once.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Cuda/CudaPrimitives.h"
#include "Runtime/Cuda/SegmentSorter.h"

#include <cuda/atomic>

using namespace idxrt;
using namespace idxrt::sorting;

namespace {
template <int Threads, int ResidentBlocks, int DigitBits, int PairsPerThread>
struct Tuning {
  static constexpr int kThreads = Threads;
  static constexpr int kResidentBlocks = ResidentBlocks;
  static constexpr int kDigitBits = DigitBits;
  static constexpr int kPairsPerThread = PairsPerThread;
  static constexpr int kTileSize = Threads * PairsPerThread;
};

/// A small sort takes as long as its steps, so it has wide digits. A large one
/// needs many pairs of each digit in a tile, for its stores to fill sectors. In
/// between, smaller tiles share the work more evenly.
using SmallTuning = Tuning<512, 2, 9, 4>;
template <typename Value>
using MediumTuning = Tuning<384, 3, 8, sizeof(Value) == 4 ? 11 : 9>;
template <typename Value>
using LargeTuning = Tuning<512, 2, 8, sizeof(Value) == 4 ? 12 : 10>;

enum class Reuse : uint16_t { None, Keep, Guess };

/// Counters in one word, so that a single atomic hands in work and draws more.
struct alignas(uint64_t) Progress {
  uint16_t numTickets;
  uint16_t numDone;
  /// The segments in which keys descend.
  uint16_t numUnsorted;
  /// Those in which the guess is wrong.
  uint16_t numWrong : 10;
  Reuse reuse : 2;
  /// Of the order to keep or to guess.
  uint16_t slot : 4;
};

enum class Task {
  Wait,
  Recall,
  Count,
  ScanCounts,
  Move,
  Finish,
  Copy,
  Guess,
  CheckGuess,
  Leave,
};

struct Ticket {
  Task task;
  int segment = 0;
  int pass = 0;
  Reuse reuse = Reuse::None;
  int slot = 0;
};
} // namespace

//===----------------------------------------------------------------------===//
// Recent sorts
//===----------------------------------------------------------------------===//

/// Keys must come twice to be kept, so those that are always new cost nothing.
static __device__ void recall(volatile SortDirectory &directory,
                              uint32_t fingerprint, Progress &news) {
  uint32_t now = directory.clock + 1;
  directory.clock = now;
  int vacant = -1;
  for (int number = 0; number < SortDirectory::kNumSlots; ++number) {
    volatile SortDirectory::Slot &slot = directory.slots[number];
    bool isOwn = slot.fingerprint == fingerprint;
    if (isOwn && !slot.hasFailed) {
      slot.lastUse = now;
      news.reuse = Reuse::Guess;
      news.slot = number;
      return;
    }
    if (slot.fingerprint == 0 || now - slot.lastUse > SortDirectory::kLease)
      vacant = number;
    else if (isOwn)
      return;
  }

  volatile uint32_t &seen =
      directory.seen[fingerprint / 2 % SortDirectory::kNumSeen];
  if (seen == fingerprint && vacant >= 0) {
    volatile SortDirectory::Slot &slot = directory.slots[vacant];
    slot.fingerprint = fingerprint;
    slot.lastUse = now;
    slot.hasFailed = false;
    news.reuse = Reuse::Keep;
    news.slot = vacant;
  }
  seen = fingerprint;
}

/// Decides from a sample of the keys what the sort does with the recent ones.
template <typename Key, typename Value>
static __device__ void recall(const Problem<Key, Value> &problem,
                              Progress &news) {
  if (!problem.recent.directory)
    return;
  __shared__ uint32_t fingerprint;
  if (threadIdx.x == 0)
    fingerprint = problem.count;
  Key stride = problem.count / (blockDim.x + 1);
  const Key *sample = problem.unsorted.keys + threadIdx.x * stride;
  bool descends = __syncthreads_or(sample[stride] < sample[0]);
  uint32_t hash = sample[0];
  for (int round = 0; round < 2; ++round)
    hash = ((hash ^ (hash >> 15)) + threadIdx.x) * 0x9e3779b1;
  atomicXor(&fingerprint, hash);
  __syncthreads();
  if (threadIdx.x == 0 && descends)
    recall(*problem.recent.directory, fingerprint | 1, news);
}

//===----------------------------------------------------------------------===//
// Tickets
//===----------------------------------------------------------------------===//

/// Ticket 0 recalls, as a part of step 0. What that step finds decides on the
/// others.
template <typename Key, typename Value>
static __device__ Ticket readTicket(const Problem<Key, Value> &problem,
                                    int number, Progress progress) {
  if (number == 0)
    return {Task::Recall};
  int step = (number - 1) / problem.numSegments;
  int segment = (number - 1) % problem.numSegments;
  auto isDone = [&](int numSteps) {
    return progress.numDone > numSteps * problem.numSegments;
  };
  auto whenDue = [&](Task task, int pass = 0) {
    return Ticket{isDone(step) ? task : Task::Wait, segment, pass,
                  progress.reuse, progress.slot};
  };
  if (step == 0)
    return {Task::Count, segment};
  if (!isDone(1))
    return {Task::Wait};
  if (progress.numUnsorted == 0)
    return step == 1 ? Ticket{Task::Copy, segment} : Ticket{Task::Leave};

  int stepOfSort = step;
  if (progress.reuse == Reuse::Guess) {
    if (step <= 2)
      return whenDue(step == 1 ? Task::Guess : Task::CheckGuess);
    if (isDone(3) && progress.numWrong == 0)
      return {Task::Leave};
    stepOfSort -= 2;
  }
  int stepsPerPass = problem.numSegments > kFewSegments ? 3 : 2;
  int pass = stepOfSort / stepsPerPass, part = stepOfSort % stepsPerPass;
  if (pass < problem.numPasses)
    return whenDue(part == 0                  ? Task::Count
                   : part == stepsPerPass - 1 ? Task::Move
                                              : Task::ScanCounts,
                   pass);
  bool hasRest = problem.numRuns != 0 || progress.reuse == Reuse::Keep;
  if (hasRest && stepOfSort == problem.numPasses * stepsPerPass)
    return whenDue(Task::Finish);
  return {Task::Leave};
}

/// Adds thread 0's `news` to the progress, and returns the ticket that it draws
/// once that can start.
template <typename Key, typename Value>
static __device__ Ticket drawTicket(const Problem<Key, Value> &problem,
                                    Progress news) {
  using cuda::std::bit_cast;
  __shared__ cub::Uninitialized<Ticket> drawn;
  __syncthreads();
  if (threadIdx.x == 0) {
    cuda::atomic_ref<uint64_t, cuda::thread_scope_device> word(*problem.state);
    uint64_t seen =
        word.fetch_add(bit_cast<uint64_t>(news), cuda::memory_order_acq_rel);
    int number = bit_cast<Progress>(seen).numTickets;
    Ticket ticket;
    for (seen += bit_cast<uint64_t>(news);;
         seen = word.load(cuda::memory_order_acquire)) {
      ticket = readTicket(problem, number, bit_cast<Progress>(seen));
      if (ticket.task != Task::Wait)
        break;
    }
    drawn.Alias() = ticket;
  }
  __syncthreads();
  return drawn.Alias();
}

//===----------------------------------------------------------------------===//
// The kernel
//===----------------------------------------------------------------------===//

/// A multiprocessor of sm_75 holds only 1,024 threads.
#if __CUDA_ARCH__ == 750
static constexpr int kMostResidentBlocks = 2;
#else
static constexpr int kMostResidentBlocks = 3;
#endif

template <typename Key, typename Value, typename Tuning>
static __global__ void __launch_bounds__(Tuning::kThreads,
                                         cuda::std::min(Tuning::kResidentBlocks,
                                                        kMostResidentBlocks))
    sortRows(const __grid_constant__ Problem<Key, Value> problem) {
  using Sorter = SegmentSorter<Key, Value, Tuning>;
  __shared__ typename Sorter::Storage shared;
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  Progress news{/*numTickets=*/1};
  while (true) {
    Ticket ticket = drawTicket(problem, news);
    news = {/*numTickets=*/1, /*numDone=*/1};
    bool keeps = ticket.reuse == Reuse::Keep;
    Sorter sorter(problem, shared, ticket.segment, ticket.pass, keeps);
    uint32_t *order =
        problem.recent.orders + ticket.slot * problem.pairsPerOrder;
    switch (ticket.task) {
    case Task::Recall:
      recall(problem, news);
      break;
    case Task::Count:
      news.numUnsorted = sorter.count();
      break;
    case Task::ScanCounts:
      sorter.scanCounts();
      break;
    case Task::Move:
      sorter.move();
      break;
    case Task::Finish:
      if (keeps)
        sorter.keep(order);
      sorter.noteRuns(problem.sorted.keys);
      break;
    case Task::Copy:
      sorter.copy();
      sorter.noteRuns(problem.unsorted.keys);
      break;
    case Task::Guess:
      sorter.guess(order);
      break;
    case Task::CheckGuess:
      news.numWrong = sorter.isGuessWrong();
      if (news.numWrong)
        problem.recent.directory->slots[ticket.slot].hasFailed = true;
      // After a wrong guess, the sort notes each of these runs again.
      sorter.noteRuns(problem.sorted.keys);
      break;
    case Task::Wait:
    case Task::Leave:
      return;
    }
  }
}

template <typename Key, typename Value, typename Tuning>
static Problem<Key, Value> planSort(const SortRows &sort, RecentSorts recent,
                                    const GpuProperties &gpu) {
  Problem<Key, Value> problem{};
  problem.unsorted = {static_cast<const Key *>(sort.keys),
                      static_cast<const Value *>(sort.values)};
  problem.sorted = {static_cast<Key *>(sort.sortedKeys),
                    static_cast<Value *>(sort.sortedValues)};
  problem.count = sort.count;
  problem.numPasses = cuda::ceil_div(sort.bits, Tuning::kDigitBits);
  problem.digitBits = cuda::ceil_div(sort.bits, problem.numPasses);
  int mostSegments = std::min(gpu.multiprocessors * Tuning::kResidentBlocks,
                              kMostSegmentsPerLane * kLanes - 1);
  Key numTiles = cuda::ceil_div(sort.count, Tuning::kTileSize);
  problem.tilesPerSegment = cuda::ceil_div(numTiles, mostSegments);
  problem.numSegments = cuda::ceil_div(numTiles, problem.tilesPerSegment);
  problem.runs = static_cast<Key *>(sort.zeros);
  problem.numRuns = sort.numRuns;
  problem.state = reinterpret_cast<uint64_t *>(sort.getState());
  // One pass takes no longer than a guess.
  if (problem.numPasses > 1)
    problem.recent = recent;
  problem.pairsPerOrder = RecentSorts::getOrderBytes(gpu) / sizeof(uint32_t);
  return problem;
}

template <typename Key, typename Value, typename Tuning>
static cudaError_t launchSort(const SortRows &sort, RecentSorts recent,
                              Workspace &workspace, const GpuProperties &gpu,
                              cudaStream_t stream) {
  Problem<Key, Value> problem = planSort<Key, Value, Tuning>(sort, recent, gpu);
  size_t numSpare =
      problem.numPasses > 1 ? cuda::round_up(sort.count, kLanes) : 0;
  size_t numCounts = (problem.numSegments + 1) << problem.digitBits;
  size_t numTileCounts = problem.numSegments * problem.tilesPerSegment
                         << problem.digitBits;
  if (!workspace.memory) {
    workspace.size = numSpare * sizeof(Value) +
                     (numSpare + numCounts + numTileCounts) * sizeof(Key) +
                     sizeof(uint32_t);
    return cudaSuccess;
  }
  problem.spare.values = static_cast<Value *>(workspace.memory);
  problem.spare.keys = reinterpret_cast<Key *>(problem.spare.values + numSpare);
  problem.counts = problem.spare.keys + numSpare;
  problem.tileCounts = problem.counts + numCounts;
  problem.nextTile =
      reinterpret_cast<uint32_t *>(problem.tileCounts + numTileCounts);

  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = problem.numSegments + 1;
  config.blockDim = Tuning::kThreads;
  config.stream = stream;
  config.attrs = &early;
  config.numAttrs = gpu.chip >= 90 ? 1 : 0;
  return cudaLaunchKernelEx(&config, sortRows<Key, Value, Tuning>, problem);
}

cudaError_t idxrt::enqueue(const SortRows &sort, RecentSorts recent,
                           Workspace &workspace, const GpuProperties &gpu,
                           cudaStream_t stream) {
  return sort.withTypes([&](auto key, auto value) {
    using Key = decltype(key);
    using Value = decltype(value);
    auto launch = launchSort<Key, Value, LargeTuning<Value>>;
    if constexpr (sizeof(Key) == 4) {
      if (sort.count <= 1 << 18)
        launch = launchSort<Key, Value, SmallTuning>;
      else if (sort.count <= 3 << 20)
        launch = launchSort<Key, Value, MediumTuning<Value>>;
    }
    return launch(sort, recent, workspace, gpu, stream);
  });
}
