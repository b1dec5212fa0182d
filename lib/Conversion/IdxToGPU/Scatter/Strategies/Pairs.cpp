//===- Pairs.cpp - Products of complex numbers ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The other strategies take the parts of a complex number for two columns. Here
// one thread has both, and walks a whole run.
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Codegen/Scalars.h"
#include "Conversion/IdxToGPU/Scatter/Order.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

using Parts = SmallVector<Value>;

static Parts multiply(ImplicitLocOpBuilder &b, ValueRange lhs, ValueRange rhs) {
  auto times = [&](unsigned left, unsigned right) -> Value {
    return arith::MulFOp::create(b, lhs[left], rhs[right]);
  };
  Value reRe = times(0, 0), imIm = times(1, 1), reIm = times(0, 1),
        imRe = times(1, 0);
  return {arith::SubFOp::create(b, reRe, imIm),
          arith::AddFOp::create(b, reIm, imRe)};
}

/// If the rank of `place` heads a run:
///   dest[its row] *= each update of the run
static void multiplyRun(Kernel &kernel, const ScatterDescription &scatter,
                        const Order &order, Place place) {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  auto getParts = [&](Int slot) {
    return SmallVector<Place>{place.at(slot),
                              {place.outer, slot, place.inner + 1}};
  };
  auto read = [&](Int rank) {
    return scatter.readUpdates(kernel,
                               getParts(order.getPosition(kernel, rank)));
  };
  Int head = place.slot, row = order.getRow(kernel, head);
  emitIf(order.isHead(kernel, head, row), [&] {
    const Buffer &dest = scatter.destArray.buffer;
    auto offsets = llvm::map_to_vector(getParts(row), [&](Place part) {
      return scatter.getDestOffset(kernel, part);
    });
    Parts first = read(head);
    if (scatter.combiner.readsDest())
      first = multiply(
          b,
          llvm::map_to_vector(
              offsets, [&](Int offset) { return kernel.load(dest, offset); }),
          first);
    ResultRange product = emitLoop(b, kernel.getIndexType(), head + 1,
                                   order.findEnd(kernel, head, row), 1, first,
                                   [&](Int rank, ValueRange partial) {
                                     return multiply(b, partial, read(rank));
                                   });
    for (auto [offset, part] : llvm::zip_equal(offsets, product))
      kernel.store(dest, offset, part);
  });
}

namespace {
class PairsStrategy final : public ScatterStrategy {
  StringRef getName() const override { return "pairs"; }
  bool isForcible() const override { return false; }
  bool usesOrder() const override { return true; }

  StringRef findLack(Combiner combiner, Type scalarType,
                     bool isRelaxed) const override {
    return combiner.mixesParts() ? "" : "a product of complex numbers";
  }

  Bool isCheapest(const ScatterDescription &scatter,
                  const DeviceInfo &device) const override {
    return true;
  }

  Plan makePlan(const ScatterDescription &scatter,
                const PlannerOptions &options) const override {
    Plan plan = startScalarPlan(getName(), scatter, options);
    plan.amount = countItems(scatter).getConstant();
    plan.scratchBytes = Order::countScratchBytes(
                            scatter, plan, /*goesByRows=*/false, Order::Needs())
                            .getConstant();
    return plan;
  }

  void emit(const ScatterJob &job) const override {
    const ScatterDescription &scatter = job.scatter;
    Order order(job, Order::Needs());
    job.launch(getName(), countItems(scatter), [&](Kernel &kernel) {
      kernel.forEachItem([&](Int item) {
        multiplyRun(kernel, scatter, order,
                    scatter.getPlace(kernel, item * 2, scatter.numPositions));
      });
    });
  }

  static Int countItems(const ScatterDescription &scatter) {
    return scatter.numPositions * udiv(scatter.numColumns, 2);
  }
};
} // namespace

const ScatterStrategy &kernels::getPairsStrategy() {
  static const PairsStrategy strategy;
  return strategy;
}
