//===- Strategy.h - One way to run a scatter ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGY_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGY_H

#include "Conversion/IdxToGPU/Emit/Launch.h"
#include "Conversion/Kernels/Describe/ScatterDescription.h"

namespace mlir::idx::kernels {

/// One strategy in one width of arithmetic, for a scatter that is not empty.
struct ScatterJob {
  /// Launches the strategy's widest variant.
  void launch(StringRef name, Int amount,
              function_ref<void(Kernel &)> body) const {
    lowering.launchWidest(name, plan, indexBits, amount, body);
  }

  /// Launches a helper kernel without vectors.
  void launchScalar(StringRef name, Int amount,
                    function_ref<void(Kernel &)> body) const {
    lowering.launchScalar(name, indexBits, amount, /*batchSize=*/1, body);
  }

  Lowering &lowering;
  const ScatterDescription &scatter;
  const Plan &plan;
  unsigned indexBits;
  /// What the strategy said of this scatter.
  Bool goesByRows;
};

/// What a strategy says of a scatter follows from its extents, types and
/// clauses alone, so that strides and alignment cannot change the order of a
/// sum. The device may change it only where that order is free.
///
/// The thresholds come from the benchmark's sweep on an H100; see
/// docs/scatter.md. Changing one can change the bits of a result.
class ScatterStrategy {
public:
  virtual ~ScatterStrategy() = default;

  virtual StringRef getName() const = 0;

  /// Returns whether the option `scatter-strategy` may name it.
  virtual bool isForcible() const { return true; }

  /// Returns what it needs and such an op lacks; empty if nothing.
  virtual StringRef findLack(Combiner combiner, Type scalarType,
                             bool isRelaxed) const {
    return "";
  }

  /// Returns whether it can run a scatter that lacks nothing.
  virtual Bool canRun(const ScatterDescription &scatter) const { return true; }

  /// Returns whether it costs less than the strategies after it in the list.
  virtual Bool isCheapest(const ScatterDescription &scatter,
                          const DeviceInfo &device) const = 0;

  /// Returns whether threads work through the rows, and so write all of a
  /// destination of zeros. Otherwise they work through the positions, and rows
  /// without updates cost nothing.
  virtual Bool goesByRows(const ScatterDescription &scatter) const {
    return false;
  }

  /// Returns whether it goes through an `Order`, which checks the promise that
  /// spares it a sort.
  virtual bool usesOrder() const { return false; }

  /// Returns the launch shape of its main kernel, and all of its scratch.
  virtual Plan makePlan(const ScatterDescription &scatter,
                        const PlannerOptions &options) const = 0;

  virtual void emit(const ScatterJob &job) const = 0;
};

#define IDX_SCATTER_STRATEGY(Name) const ScatterStrategy &get##Name##Strategy();
#include "Conversion/IdxToGPU/Scatter/Strategies.def"

/// Returns all strategies, in order of preference.
ArrayRef<const ScatterStrategy *> getScatterStrategies();

/// Returns the forcible strategy called `name`, or null.
const ScatterStrategy *findScatterStrategy(StringRef name);

//===----------------------------------------------------------------------===//
// What several strategies go by
//===----------------------------------------------------------------------===//

inline Int getRowBytes(const ScatterDescription &scatter) {
  return scatter.numInner * scatter.scalarBytes;
}

/// Returns how many rows or positions threads work through.
inline Int countSlots(const ScatterDescription &scatter, Bool goesByRows) {
  return select(goesByRows, scatter.numRows, scatter.numPositions);
}

/// Returns whether atomics take longer than the launches of a sort.
Bool isLarge(const ScatterDescription &scatter);

/// Like `ScatterStrategy::findLack`, for those that add in no fixed order.
StringRef findLackForAtomics(Combiner combiner, Type scalarType,
                             bool isRelaxed);

/// Returns whether the scatter may use atomics, and they are native.
Bool hasFastAtomics(const ScatterDescription &scatter,
                    const DeviceInfo &device);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_STRATEGY_H
