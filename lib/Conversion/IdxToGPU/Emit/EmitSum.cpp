//===- EmitSum.cpp - Kernels that sum over broadcast axes -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One kernel computes the partial sums that `SumOrder` defines. Others add them
// in groups until one is left. No two threads ever add to the same number, so
// the result does not depend on scheduling.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Conversion/IdxToGPU/Emit/Emitters.h"
#include "Conversion/IdxToGPU/Kernel/Terms.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

static constexpr int64_t kFanIn = SumOrder::kFanIn;

/// From a round with this many sums on, one block does the rest.
static constexpr int64_t kMostSumsInBlock = kFanIn * kFanIn;

namespace {
/// One partial sum of one output.
struct Slot {
  Int output;
  Int partial;
};

class SumEmitter {
public:
  SumEmitter(Lowering &lowering, const SumDescription &sum, Plan plan)
      : lowering(lowering), b(lowering.b), sum(sum), order(sum.order),
        plan(std::move(plan)), accumulatorType(combiner.getAccumulatorType(
                                   sum.dest.buffer.getScalarType())),
        numStored(udiv(order.numPartials, sum.getPartialsPerStored())) {}

  void emit();

private:
  Value getPartial(Kernel &kernel, Slot slot);
  void emitColumnsKernel(Kernel &kernel);
  void emitRowsKernel(Kernel &kernel);
  void combine(Kernel &kernel, Int flat, Int numBefore, Int numAfter);
  void emitFinishKernel(Kernel &kernel, Int numLeft);

  Slot getSlot(Kernel &kernel, Int flat, Int numPartials);
  Int getOffset(Slot slot);
  Value sumTerms(Kernel &kernel, Int first, Int step, Int end, TermReader read,
                 int64_t batchSize);
  void write(Kernel &kernel, Slot slot, Bool isTotal, Value data);

  Lowering &lowering;
  ImplicitLocOpBuilder &b;
  const SumDescription &sum;
  const SumOrder &order;
  Plan plan;
  Combiner combiner = Combiner::sum();
  Type accumulatorType;
  Int numStored;
  /// Null if each output is known to have one.
  Buffer partials;
};
} // namespace

/// Numbers the slots so that neighbouring threads read neighbouring terms.
Slot SumEmitter::getSlot(Kernel &kernel, Int flat, Int numPartials) {
  if (sum.sumsRows) {
    Shape slot = kernel.delinearize(flat, {order.numOutputs, numPartials});
    return {slot.front(), slot.back()};
  }
  Shape slot = kernel.delinearize(flat, {numPartials, order.numOutputs});
  return {slot.back(), slot.front()};
}

Int SumEmitter::getOffset(Slot slot) {
  return sum.sumsRows ? slot.output * numStored + slot.partial
                      : slot.partial * order.numOutputs + slot.output;
}

/// Returns the sum of the terms `first`, `first + step`, and so on below `end`.
Value SumEmitter::sumTerms(Kernel &kernel, Int first, Int step, Int end,
                           TermReader read, int64_t batchSize) {
  // An empty sum is +0, while a single term keeps the sign of its zero.
  Value initial =
      selectValue(end == 0, kernel.getZero(accumulatorType),
                  combiner.getIdentity(b, kernel.getDataType(accumulatorType)));
  return combineTerms(kernel, combiner, initial, first, step, end, read,
                      batchSize);
}

void SumEmitter::write(Kernel &kernel, Slot slot, Bool isTotal, Value data) {
  emitIf(
      isTotal,
      [&] {
        Point point{kernel.delinearize(slot.output, sum.keptExtents)};
        Int offset = sum.dest.getOffset(point);
        Value total = convertElement(b, data, sum.dest.buffer.getScalarType());
        if (sum.sumsRows)
          kernel.store(sum.dest.buffer, offset, total);
        else
          kernel.store(sum.dest, offset, total);
      },
      [&] { kernel.store(partials, getOffset(slot), data); });
}

/// Returns the sum of source(output, partial + i * numPartials).
Value SumEmitter::getPartial(Kernel &kernel, Slot slot) {
  Shape kept = kernel.delinearize(slot.output, sum.keptExtents);
  auto read = [&](ArrayRef<Int> terms) {
    SmallVector<Point> points;
    for (Int term : terms) {
      points.push_back({kernel.delinearize(term, sum.summedExtents)});
      points.back().advance(kept);
    }
    SmallVector<Value> data = sum.source->read(kernel, points);
    // A term that only pads a batch is a real one again, so it does no harm.
    writeOutputs(kernel, sum.outputs, points);
    return data;
  };
  // Stores keep memory busy too, and a batch would only take registers.
  int64_t batchSize = sum.outputs.empty() || sum.sumsRows ? kBatchSize : 1;
  return sumTerms(kernel, slot.partial, order.numPartials, order.numTerms, read,
                  batchSize);
}

void SumEmitter::emitColumnsKernel(Kernel &kernel) {
  kernel.forEachItem([&](Int first) {
    Slot slot = getSlot(kernel, first, order.numPartials);
    write(kernel, slot, numStored == 1, getPartial(kernel, slot));
  });
}

/// Neighbouring threads have partial sums of one output, so the block adds each
/// group of them in shared memory, and stores only that sum.
void SumEmitter::emitRowsKernel(Kernel &kernel) {
  int64_t tileSize = kernel.getItemsPerTile() * kernel.getLanes();
  int64_t groupsPerTile = tileSize / kFanIn;
  // With a gap after each group, their threads read different banks.
  Buffer shared =
      kernel.allocateShared(accumulatorType, tileSize + groupsPerTile);
  Int numGroups = kernel.onHost([&] { return order.numOutputs * numStored; });
  kernel.forEachTile([&](Int tile) {
    for (const Item &item : kernel.getBatch(tile))
      emitIf(item.isActive, [&] {
        Value data =
            getPartial(kernel, getSlot(kernel, item.first, order.numPartials));
        Int local = item.first - tile * tileSize;
        for (unsigned lane : llvm::seq(kernel.getLanes()))
          kernel.store(shared, local + udiv(local, kFanIn) + lane,
                       kernel.getLane(data, lane));
      });
    kernel.barrier();
    Int first = tile * groupsPerTile;
    kernel.forEachInBlock(
        umin(numGroups - first, groupsPerTile), [&](Int group) {
          Int start = group * (kFanIn + 1);
          Value total = kernel.load(shared, start);
          for (int64_t member : llvm::seq<int64_t>(1, kFanIn))
            total =
                combiner.combine(b, total, kernel.load(shared, start + member));
          write(kernel, getSlot(kernel, first + group, numStored),
                numStored == 1, total);
        });
    kernel.barrier();
  });
}

/// For the output and the p < numAfter that are number `flat`:
///   partials[output, p] = the sum of partials[output, p + i * numAfter]
void SumEmitter::combine(Kernel &kernel, Int flat, Int numBefore,
                         Int numAfter) {
  Slot slot = getSlot(kernel, flat, numAfter);
  auto read = [&](ArrayRef<Int> terms) {
    return llvm::map_to_vector(terms, [&](Int term) {
      return kernel.load(partials, getOffset({slot.output, term}));
    });
  };
  // Few threads are at work, so each needs many loads in flight.
  write(kernel, slot, numAfter == 1,
        sumTerms(kernel, slot.partial, numAfter, numBefore, read, kFanIn / 2));
}

/// Runs the last rounds, which take less time than their launches would.
void SumEmitter::emitFinishKernel(Kernel &kernel, Int numLeft) {
  Int numBefore = numLeft;
  for (int64_t most = kMostSumsInBlock; most != 0; most /= kFanIn) {
    Int numAfter = kernel.onHost([&] { return ceilDiv(numBefore, kFanIn); });
    kernel.forEachInBlock(
        select(ult(1, numBefore), order.numOutputs * numAfter, 0),
        [&](Int flat) { combine(kernel, flat, numBefore, numAfter); });
    kernel.barrier();
    numBefore = numAfter;
  }
}

void SumEmitter::emit() {
  if (!numStored.is(1))
    partials = Buffer::allocate(
        b, accumulatorType,
        select(numStored == 1, 0, order.numOutputs * numStored));
  lowering.launchBest("sum", plan, order.numOutputs * order.numPartials,
                      [&](Kernel &kernel) {
                        if (sum.sumsRows)
                          emitRowsKernel(kernel);
                        else
                          emitColumnsKernel(kernel);
                      });
  if (!partials.memref)
    return;

  unsigned indexBits = plan.variants.back().indexBits;
  Int numLeft = emitWhile(
      b, b.getIndexType(), numStored,
      [&](Int count) {
        return ult(1, count) &
               ult(kMostSumsInBlock, order.numOutputs * ceilDiv(count, kFanIn));
      },
      [&](Int numBefore) {
        Int numAfter = ceilDiv(numBefore, kFanIn);
        lowering.launchScalar("combine", indexBits, order.numOutputs * numAfter,
                              /*batchSize=*/1, [&](Kernel &kernel) {
                                kernel.forEachItem([&](Int flat) {
                                  combine(kernel, flat, numBefore, numAfter);
                                });
                              });
        return numAfter;
      });

  LaunchShape oneBlock;
  oneBlock.threads = 512;
  emitIf(ult(1, numLeft), [&] {
    lowering.launch("finish", oneBlock, {indexBits, /*lanes=*/1}, 1,
                    [&](Kernel &kernel) { emitFinishKernel(kernel, numLeft); });
  });
  partials.free(b);
}

void kernels::emitSum(Lowering &lowering, StringRef subject, const Array &dest,
                      ArrayRef<Int> full, ReaderFactory makeSource,
                      ArrayRef<MapResult> maps) {
  SumOrder order(dest, full);
  auto emit = [&](bool sumsRows) {
    SumDescription sum(dest, full, makeSource, order, sumsRows, maps);
    SumEmitter(lowering, sum, lowering.plan(subject, sum)).emit();
  };
  emitIf(order.numOutputs != 0, [&] {
    emitIf(order.sumsRows, [&] { emit(true); }, [&] { emit(false); });
  });
}
