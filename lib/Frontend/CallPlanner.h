//===- CallPlanner.h - Checks a call, and fills in its plan ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_CALLPLANNER_H
#define IDX_LIB_FRONTEND_CALLPLANNER_H

#include "Frontend/CallError.h"
#include "Frontend/CallPlan.h"
#include "idx-c/Ops.h"

namespace mlir::idx::frontend {

struct PlanOptions {
  /// If this is set, extents may be symbols, and it gets the equalities that
  /// are needed of them. Such a plan is good only for its results' shapes.
  function_ref<void(StringRef name, int64_t extent, int64_t wanted)>
      assumeEqual;
  /// Whether `IdxOutOfBoundsAssume` stands for `IdxOutOfBoundsError`.
  bool checksAssumedIndices = false;
};

/// What the planner of each op works with. In the checks, `name` is quoted as
/// it should appear, and `reason` says where the wanted shape comes from.
class CallPlanner {
public:
  /// `buffers` have passed `checkOperands`. `names` may be null.
  CallPlanner(ArrayRef<IdxBuffer> buffers, const char *const *names,
              const PlanOptions &options, CallPlan &plan)
      : buffers(buffers), names(names), options(options), plan(plan) {}

  const PlanOptions &getOptions() const { return options; }

  /// Checks that each buffer has a valid element type and shape.
  Error checkOperands() const;

  /// Must succeed before `count` operands are taken.
  Error expectOperands(size_t count) const;
  size_t getNumOperandsLeft() const { return buffers.size() - numTaken; }
  Array &takeOperand(const Twine &name);
  Arrays takeOperands(StringRef name, size_t count);

  const Array &addResult(StringRef name, IdxElementType element,
                         ArrayRef<int64_t> shape);
  const Array &addTemporary(IdxElementType element, ArrayRef<int64_t> shape,
                            StringRef name = "expression");

  /// Returns the positions by which a step gets `values`.
  SmallVector<unsigned> addNumbers(ArrayRef<int64_t> values);
  void addWidths(ArrayRef<int64_t> sizes);
  /// Adds the last extent of `shape`, unless it is also the first.
  void addRowWidth(ArrayRef<int64_t> shape);
  void addFixedSize(int64_t size) { plan.fixedSizes.push_back(size); }
  void addStep(std::function<void(FunctionBuilder &)> step) {
    plan.steps.push_back(std::move(step));
  }

  /// Checks that no operand is left, and that no new array is too large.
  Error finish() const;

  Expected<Shape> readShape(StringRef name, const IdxShape &shape) const;

  /// These return whether the rule can hold, and then assume that it does.
  bool requireEqual(StringRef name, ArrayRef<int64_t> shape,
                    ArrayRef<int64_t> wanted) const;
  bool requireBroadcast(StringRef name, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> full) const;

  Error checkShape(const Array &array, ArrayRef<int64_t> wanted,
                   StringRef reason) const;
  /// Checks a gradient that is summed down from `outGrad`'s elements in `full`.
  Error checkSummedDown(StringRef name, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> full, StringRef reason,
                        const Array &outGrad) const;
  /// Unlike a gradient, `array` may have no surplus axes.
  Error checkBroadcast(const Array &array, ArrayRef<int64_t> full,
                       StringRef reason) const;

private:
  Error checkExtents(const Twine &name, int32_t rank,
                     const int64_t *extents) const;
  void assumeEqual(StringRef name, int64_t extent, int64_t wanted) const;

  ArrayRef<IdxBuffer> buffers;
  const char *const *names;
  const PlanOptions &options;
  CallPlan &plan;
  size_t numTaken = 0;
};

/// Returns the name of `array` in quotes.
std::string quote(const Array &array);

Error checkSameElement(const Array &array, const Array &model);
Error checkSummable(const Array &array, StringRef verb = "summed");
Error checkIsVector(const Array &array);

/// Returns `axis`, counted from the front, if `array` has `count` axes from
/// there on.
Expected<int64_t> findAxes(const Array &array, int64_t axis, int64_t count = 1);

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_CALLPLANNER_H
