//===- EmitSum.cpp - Kernels that sum over broadcast axes -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One kernel computes the partial sums that `SumOrder` defines. A second one,
// launched until one is left, adds them in groups. No two threads ever add to
// the same number, so the result does not depend on scheduling.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Common/ControlFlow.h"
#include "Emitters.h"
#include "Summation.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

/// How many partial sums become one in a launch. It is part of the order.
static constexpr int64_t kFanIn = 32;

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
  void emitCombineKernel(Kernel &kernel, Int numBefore, Int numAfter);

  Slot getSlot(Kernel &kernel, Int flat, Int numPartials);
  Int getOffset(Slot slot);
  Value sumTerms(Kernel &kernel, Int first, Int step, Int end, TermReader read);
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
                           TermReader read) {
  // An empty sum is +0, while a single term keeps the sign of its zero.
  Value initial =
      selectValue(end == 0, kernel.getZero(accumulatorType),
                  getNeutral(b, kernel.getDataType(accumulatorType)));
  return addTerms(kernel, initial, first, step, end, read);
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
      return sum.source->read(kernel, points);
    };
    Value total =
        sumTerms(kernel, slot.partial, order.numPartials, order.numTerms, read);
    write(kernel, slot, sum.sumsRows ? false : order.numPartials == 1, total);
  });
}

/// for each output, and each p < numAfter:
///   partials[output, p] = the sum of partials[output, p + i * numAfter]
void SumEmitter::emitCombineKernel(Kernel &kernel, Int numBefore,
                                   Int numAfter) {
  kernel.forEachItem([&](Int first) {
    Slot slot = getSlot(kernel, first, numAfter);
    auto read = [&](ArrayRef<Int> terms) {
      return llvm::map_to_vector(terms, [&](Int term) {
        return kernel.load(partials, getOffset({slot.output, term}));
      });
    };
    write(kernel, slot, numAfter == 1,
          sumTerms(kernel, slot.partial, numAfter, numBefore, read));
  });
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

  emitWhile(
      b, b.getIndexType(), order.numPartials,
      [](Int numLeft) { return ult(1, numLeft); },
      [&](Int numBefore) {
        Int numAfter = ceilDiv(numBefore, kFanIn);
        lowering.launchScalar("combine", plan.variants.back().indexBits,
                              order.numOutputs * numAfter, /*batchSize=*/1,
                              [&](Kernel &kernel) {
                                emitCombineKernel(kernel, numBefore, numAfter);
                              });
        return numAfter;
      });
  partials.free(b);
}

void kernels::emitSum(Lowering &lowering, StringRef subject, const Array &dest,
                      ArrayRef<Int> full, ReaderFactory makeSource) {
  SumOrder order(dest, full);
  auto emit = [&](bool sumsRows) {
    SumDescription sum(dest, full, makeSource, order, sumsRows);
    SumEmitter(lowering, sum, lowering.plan(subject, sum)).emit();
  };
  emitIf(order.numOutputs != 0, [&] {
    emitIf(order.sumsRows, [&] { emit(true); }, [&] { emit(false); });
  });
}
