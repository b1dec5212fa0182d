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

#include "Conversion/Common/ControlFlow.h"
#include "Emitters.h"
#include "Summation.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// How many partial sums become one in a round. It is part of the order.
static constexpr int64_t kFanIn = 32;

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
        plan(std::move(plan)),
        accumulatorType(getAccumulatorType(sum.dest.buffer.getScalarType())) {}

  void emit();

private:
  void emitPartialsKernel(Kernel &kernel);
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
  Type accumulatorType;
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
  return sum.sumsRows ? slot.output * order.numPartials + slot.partial
                      : slot.partial * order.numOutputs + slot.output;
}

/// Returns the sum of the terms `first`, `first + step`, and so on below `end`.
Value SumEmitter::sumTerms(Kernel &kernel, Int first, Int step, Int end,
                           TermReader read, int64_t batchSize) {
  // An empty sum is +0, while a single term keeps the sign of its zero.
  Value initial =
      selectValue(end == 0, kernel.getZero(accumulatorType),
                  getNeutral(b, kernel.getDataType(accumulatorType)));
  return addTerms(kernel, initial, first, step, end, read, batchSize);
}

void SumEmitter::write(Kernel &kernel, Slot slot, Bool isTotal, Value data) {
  emitIf(
      isTotal,
      [&] {
        Shape point = kernel.delinearize(slot.output, sum.keptExtents);
        kernel.store(sum.dest, sum.dest.getOffset(point),
                     convertScalars(b, data, sum.dest.buffer.getScalarType()));
      },
      [&] { kernel.store(partials, getOffset(slot), data); });
}

/// for each output, and each p < numPartials:
///   partials[output, p] = the sum of source(output, p + i * numPartials)
void SumEmitter::emitPartialsKernel(Kernel &kernel) {
  kernel.forEachItem([&](Int first) {
    Slot slot = getSlot(kernel, first, order.numPartials);
    Shape kept = kernel.delinearize(slot.output, sum.keptExtents);
    auto read = [&](ArrayRef<Int> terms) {
      SmallVector<Point> points;
      for (Int term : terms) {
        Shape point = kernel.delinearize(term, sum.summedExtents);
        for (auto [coordinate, fixed] : llvm::zip_equal(point, kept))
          coordinate = coordinate + fixed;
        points.push_back({point});
      }
      SmallVector<Value> data = sum.source->read(kernel, points);
      // A term that only pads a batch is a real one again, so it does no harm.
      writeOutputs(kernel, sum.outputs, points);
      return data;
    };
    // Stores keep memory busy too, and a batch would only take registers.
    int64_t batchSize = sum.outputs.empty() || sum.sumsRows ? kBatchSize : 1;
    Value total = sumTerms(kernel, slot.partial, order.numPartials,
                           order.numTerms, read, batchSize);
    write(kernel, slot, sum.sumsRows ? false : order.numPartials == 1, total);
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
  Int numSlots = order.numOutputs * order.numPartials;
  if (!order.numPartials.is(1))
    partials = Buffer::allocate(b, accumulatorType,
                                select(order.numPartials == 1, 0, numSlots));
  lowering.launchBest("sum", plan, sum, numSlots,
                      [&](Kernel &kernel) { emitPartialsKernel(kernel); });
  if (!partials.memref)
    return;

  unsigned indexBits = plan.variants.back().indexBits;
  Int numLeft = emitWhile(
      b, b.getIndexType(), order.numPartials,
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

  Plan oneBlock;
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
