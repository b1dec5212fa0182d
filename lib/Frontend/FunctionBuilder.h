//===- FunctionBuilder.h - Makes the function of a plan -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_FUNCTIONBUILDER_H
#define IDX_LIB_FRONTEND_FUNCTIONBUILDER_H

#include "Frontend/CallPlan.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::idx::frontend {

/// What the steps of a plan emit with. Ops get no location, since a place in a
/// module that the caller never sees would mean nothing in a message.
class FunctionBuilder : public ImplicitLocOpBuilder {
public:
  /// Returns the function of `plan`, whose sizes are `known`, with kDynamic for
  /// each that is dynamic.
  static OwningOpRef<func::FuncOp>
  build(const CallPlan &plan, ArrayRef<int64_t> known, MLIRContext &context);

  /// Returns the present contents of `array`; a null one has none.
  Value get(const Array *array) const { return contents.lookup(array); }
  SmallVector<Value> get(ArrayRef<const Array *> arrays) const;
  void set(const Array *array, Value value) { contents[array] = value; }

  SmallVector<Value> getNumbers(ArrayRef<unsigned> positions) const;

  /// Sets `result` element by element. `maps` lead from its points to those of
  /// `inputs`.
  void
  compute(const Array &result, ValueRange inputs, ArrayRef<AffineMap> maps,
          function_ref<Value(ImplicitLocOpBuilder &, ValueRange)> getElement);

private:
  explicit FunctionBuilder(MLIRContext &context)
      : ImplicitLocOpBuilder(UnknownLoc::get(&context), &context) {}

  void declare(const CallPlan &plan, ArrayRef<int64_t> known, Block &entry);

  DenseMap<const Array *, Value> contents;
  SmallVector<Value> numbers;
};

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_FUNCTIONBUILDER_H
