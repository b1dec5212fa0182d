//===- Promises.cpp - Checking what a scatter is told ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each check is for a scatter that is not empty.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Scatter/Promises.h"

#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Sorted and unique indices
//===----------------------------------------------------------------------===//

static void forEachPosition(Lowering &lowering, StringRef name,
                            const RowsDescription &indices,
                            function_ref<void(Kernel &, Int)> body) {
  Plan plan = makePlan(indices, lowering.options);
  lowering.launchScalar(name, plan.variants.back().indexBits,
                        indices.numPositions, kBatchSize, [&](Kernel &kernel) {
                          kernel.forEachItem(
                              [&](Int position) { body(kernel, position); });
                        });
}

void kernels::emitSortedCheck(Lowering &lowering,
                              const ScatterDescription &scatter) {
  auto check = [&](Kernel &kernel, Int position) {
    scatter.reportIfDescending(kernel, position);
  };
  forEachPosition(lowering, "is_sorted", scatter.indices, check);
}

void kernels::emitUniqueCheck(Lowering &lowering,
                              const ScatterDescription &scatter) {
  auto check = [&](Kernel &kernel, Int position) {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    Target row = scatter.indices.getRows(kernel, position).front();
    emitIf(row.isValid, [&] {
      Bool isNew(b,
                 rt::ClaimOp::create(b, b.getI1Type(), row.offset.asIndex(b)));
      scatter.reportIf(kernel, !isNew, Promise::Unique, position);
    });
  };
  forEachPosition(lowering, "is_unique", scatter.indices, check);
}

//===----------------------------------------------------------------------===//
// Orders
//===----------------------------------------------------------------------===//

/// Looking up few positions costs less than a call to clear the tally.
Bool kernels::takesChecksum(const ScatterDescription &scatter,
                            Bool clearsAnyway) {
  return clearsAnyway | ult(1 << 18, scatter.numPositions);
}

/// Returns 32 bits that depend on all of those of a pair.
static Int hash(ImplicitLocOpBuilder &b, Int row, Int position) {
  constexpr auto kOddGoldenRatio = static_cast<int64_t>(0x9e3779b97f4a7c15);
  Type i64 = b.getI64Type();
  Int bits = position.castTo(i64) * kOddGoldenRatio + row.castTo(i64);
  for (int round = 0; round < 2; ++round)
    bits = (bits ^ lshr(bits, 32)) * kOddGoldenRatio;
  return lshr(bits, 32).castTo(b.getI32Type());
}

namespace {
/// An order is right if its pairs of row and position strictly ascend, and are
/// the pairs of the indices.
class OrderChecker {
public:
  using Visitor = function_ref<void(Kernel &, const Ranked &)>;

  OrderChecker(const ScatterJob &job, Visitor visit)
      : job(job), scatter(job.scatter), b(job.lowering.b), visit(visit) {}

  /// for each rank:
  ///   check that indices[its position] has its row
  void launchLookups() const {
    job.launchScalar("order", scatter.numPositions, [&](Kernel &kernel) {
      kernel.forEachItem([&](Int rank) {
        Ranked entry = scatter.order->load(kernel, rank);
        scatter.reportIfMisplaced(kernel, entry);
        visit(kernel, entry);
      });
    });
  }

  /// check that the sum of hash(row, position) over the indices is that over
  /// the order
  void launchChecksum(const Buffer &zeros) const {
    Buffer words = zeros.viewAs(b, b.getI64Type());
    Int tally = words.size - 1;
    const PlannerOptions &options = job.lowering.options;
    LaunchShape shape;
    shape.threads = kFanIn * kFanIn;
    shape.batchSize = kBatchSize;
    // Each block ends in an atomic on the one tally.
    shape.maxBlocks = std::min(
        options.maxBlocks, options.device.getGrid(/*waves=*/4, shape.threads));
    auto body = [&](Kernel &kernel) {
      Buffer sums = kernel.allocateShared(b.getI32Type(), shape.threads);
      kernel.forEachInBlock(shape.threads, [&](Int thread) {
        kernel.storeInt(sums, thread, 0);
        kernel.forEachBatch([&](ArrayRef<Item> batch) {
          Int excess = compareHashes(kernel, batch);
          kernel.storeInt(sums, thread,
                          Int(b, kernel.load(sums, thread)) + excess);
        });
      });
      addToTally(kernel, sums, words, tally);
    };
    job.lowering.launch("checksum", shape, {job.indexBits, /*lanes=*/1},
                        scatter.numPositions, body);
  }

private:
  static constexpr int64_t kFanIn = 16;

  /// Returns the hashes of a batch of the indices, less those of the order.
  Int compareHashes(Kernel &kernel, ArrayRef<Item> batch) const {
    auto numbers = llvm::map_to_vector(batch, std::mem_fn(&Item::first));
    auto entries = llvm::map_to_vector(
        numbers, [&](Int rank) { return scatter.order->load(kernel, rank); });
    SmallVector<Target> targets = scatter.indices.getRows(kernel, numbers);
    Int excess = 0;
    for (size_t slot : llvm::seq(batch.size())) {
      const Ranked &entry = entries[slot];
      Int own = hash(b, scatter.indices.toRow(targets[slot]), numbers[slot]);
      Int listed = hash(b, entry.row, entry.position);
      excess = excess + select(batch[slot].isActive, own - listed, 0);
      emitIf(batch[slot].isActive, [&] {
        scatter.reportIf(kernel, !entry.ascends(), Promise::Order);
        visit(kernel, entry);
      });
    }
    return excess;
  }

  /// The tally has the blocks' sum in its high half and their count in its low
  /// half, so the last block to add to it knows that it has the total.
  void addToTally(Kernel &kernel, const Buffer &sums, const Buffer &words,
                  Int tally) const {
    auto addUp = [&](Int first, int64_t step) {
      Int sum = 0;
      for (int64_t term : llvm::seq(kFanIn))
        sum = sum + Int(b, kernel.load(sums, first + term * step));
      return sum;
    };
    kernel.barrier();
    kernel.forEachInBlock(kFanIn, [&](Int thread) {
      kernel.storeInt(sums, thread, addUp(thread, kFanIn));
    });
    kernel.barrier();
    kernel.forEachInBlock(1, [&](Int) {
      Int share = (addUp(0, 1).castTo(b.getI64Type()) << 32) + 1;
      Int total = kernel.fetchAndAdd(words, tally, share) + share;
      Bool isLast = total.castTo(b.getI32Type()) ==
                    kernel.getNumBlocks().castTo(b.getI32Type());
      scatter.reportIf(kernel, isLast & (lshr(total, 32) != 0), Promise::Order);
    });
  }

  const ScatterJob &job;
  const ScatterDescription &scatter;
  ImplicitLocOpBuilder &b;
  Visitor visit;
};
} // namespace

void kernels::emitOrderCheck(
    const ScatterJob &job, const Buffer &zeros,
    function_ref<void(Kernel &, const Ranked &)> visit) {
  OrderChecker checker(job, visit);
  emitIf(
      takesChecksum(job.scatter, job.goesByRows),
      [&] { checker.launchChecksum(zeros); }, [&] { checker.launchLookups(); });
}
