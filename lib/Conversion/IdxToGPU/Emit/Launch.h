//===- Launch.h - Choosing a variant and launching it ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_EMIT_LAUNCH_H
#define IDX_LIB_CONVERSION_IDXTOGPU_EMIT_LAUNCH_H

#include "Conversion/Common/Launches.h"
#include "Conversion/IdxToGPU/Kernel/Kernel.h"
#include "Conversion/IdxToGPU/Plan/Plan.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::idx::kernels {

/// The `gpu.module` that takes the kernels of a module; created on first use.
class KernelModule {
public:
  explicit KernelModule(ModuleOp parent) : parent(parent) {}

  /// Adds to the module called `name`, even if that is there already.
  KernelModule(ModuleOp parent, StringRef name);

  /// Adds `kernel`, renamed if its name is taken.
  void insert(Operation *kernel);

private:
  ModuleOp parent;
  StringRef moduleName = kKernelModuleName;
  std::optional<SymbolTable> symbols;
  llvm::StringMap<unsigned> nameCounts;
};

/// The lowering of one op.
struct Lowering {
  /// Shows `plan` if that was asked for, and returns it.
  Plan show(StringRef subject, const Description &description, Plan plan) {
    if (printsPlans)
      emitRemark(op->getLoc()) << subject << ": " << plan.str(description);
    return plan;
  }

  template <typename ConcreteDescription>
  Plan plan(StringRef subject, const ConcreteDescription &description) {
    return show(subject, description, makePlan(description, options));
  }

  /// Emits a kernel and its launch. `amount`, which is not 0, counts scalars
  /// or, if the shape says so, tiles.
  void launch(StringRef name, const LaunchShape &general, Variant variant,
              Int amount, function_ref<void(Kernel &)> body);

  /// Launches a helper kernel, which has no vectors and no plan of its own.
  void launchScalar(StringRef name, unsigned indexBits, Int amount,
                    unsigned batchSize, function_ref<void(Kernel &)> body);

  /// Like `launch`, for each variant with `indexBits`, behind the tests that
  /// pick the widest one that applies.
  void launchWidest(StringRef name, const Plan &plan, unsigned indexBits,
                    Int amount, function_ref<void(Kernel &)> body);

  /// Like `launchWidest`, for all variants.
  void launchBest(StringRef name, const Plan &plan, Int amount,
                  function_ref<void(Kernel &)> body);

  Operation *op;
  ImplicitLocOpBuilder &b;
  KernelModule &module;
  const PlannerOptions &options;
  bool printsPlans;
};

/// Calls `body` with each width of arithmetic in `plan`, behind the test that
/// picks the narrowest one that is safe.
void forEachIndexWidth(const Plan &plan,
                       function_ref<void(unsigned indexBits)> body);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_EMIT_LAUNCH_H
