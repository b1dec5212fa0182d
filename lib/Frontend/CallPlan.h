//===- CallPlan.h - A checked call, before it is IR -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_CALLPLAN_H
#define IDX_LIB_FRONTEND_CALLPLAN_H

#include "idx-c/Buffer.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <deque>
#include <functional>
#include <string>
#include <vector>

namespace mlir::idx::frontend {

class FunctionBuilder;

using Shape = SmallVector<int64_t>;

struct Array {
  enum class Role { Operand, Result, Temporary };

  Role role;
  /// What messages call it, without quotes.
  std::string name;
  IdxElementType element;
  Shape shape;
  /// Whether this operand is the same buffer as the first result, which then
  /// stands for it in the function.
  bool isOverwritten = false;
};

using Arrays = SmallVector<const Array *>;

/// The function of a call takes the operands, the results, and an `index` for
/// each dynamic size that those do not carry. It returns the results.
struct CallPlan {
  CallPlan() = default;
  CallPlan(const CallPlan &) = delete;
  CallPlan &operator=(const CallPlan &) = delete;

  auto getArrays(Array::Role role) const {
    return llvm::make_filter_range(
        arrays, [role](const Array &array) { return array.role == role; });
  }

  /// Returns all that a program may leave dynamic: the extents of `arrays`,
  /// then `numbers`.
  SmallVector<int64_t> getSizes() const;

  /// Returns the `index` arguments of the function in which the sizes are
  /// `known`, with kDynamic for each that is dynamic.
  SmallVector<int64_t> getScalarArguments(ArrayRef<int64_t> known) const;

  StringRef name;
  /// Steps refer to these, so they never move.
  std::deque<Array> arrays;
  /// The `index` values that steps use.
  SmallVector<int64_t> numbers;
  /// The sizes that matter most to the speed of the kernels.
  SmallVector<int64_t> widths;
  /// The sizes that the ops need to be static.
  SmallVector<int64_t> fixedSizes;
  /// These emit the body, in order.
  std::vector<std::function<void(FunctionBuilder &)>> steps;
};

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_CALLPLAN_H
