//===- Broadcasts.cpp - Broadcasting, and the sums that undo it -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both go one run of axes at a time, over shapes of rank 3. That suits any
// rank, and extents that turn out only at run time to be 1.
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Broadcasts.h"

#include "Codegen/ControlFlow.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

namespace {
/// A change from [before, from, after] to [before, to, after].
struct Step {
  Int getResultSize() const { return before * to * after; }

  Int before;
  Int from;
  Int to;
  Int after;
};
} // namespace

/// Turns an array of the shape `from` into one of `to`, by the steps that
/// change anything.
static Array resize(Library &library, Array array, ArrayRef<Int> from,
                    ArrayRef<Int> to,
                    function_ref<Array(const Array &, const Step &)> apply) {
  auto surelyChanges = [&](size_t axis) {
    return axis < from.size() && from[axis].getConstant() &&
           to[axis].getConstant() && (from[axis] != to[axis]).is(true);
  };
  for (size_t begin = 0, end = 0; begin < from.size(); begin = end) {
    end = begin + 1;
    while (surelyChanges(begin) && surelyChanges(end))
      ++end;
    Int oldExtent = product(from.slice(begin, end - begin));
    Int newExtent = product(to.slice(begin, end - begin));
    Bool isSame = oldExtent == newExtent;
    if (isSame.is(true))
      continue;
    Step step{product(to.take_front(begin)), oldExtent, newExtent,
              product(from.drop_front(end))};
    array.size = step.getResultSize();
    array = chooseArray(library.b, isSame, array,
                        [&] { return apply(array, step); });
  }
  return array;
}

Array xpu::broadcast(Library &library, const Array &array, ArrayRef<Int> from,
                     ArrayRef<Int> to) {
  Scalar type = library.findCarrier(Operator::Broadcast, array.element)->scalar;
  return resize(library, array, from, to,
                [&](const Array &x, const Step &step) {
                  Array y = library.allocate(x.element, step.getResultSize());
                  library.call("broadcast", type,
                               {x, y, Shape{step.before, 1, step.after},
                                Shape{step.before, step.to, step.after}});
                  return y;
                });
}

void xpu::sumDown(Library &library, const Array &terms, ArrayRef<Int> from,
                  ArrayRef<Int> to, const Array &result) {
  bool isWidened = terms.element.isNarrow();
  auto reduce = [&](const Array &x, const Step &step) {
    Int size = step.getResultSize();
    Bool isFinal = isWidened ? false : size == result.size;
    Array y = chooseArray(library.b, isFinal, {x.element, result.address, size},
                          [&] { return library.allocate(x.element, size); });
    library.call("reduce_sum", x.element.scalar,
                 {x, y,
                  Shape{step.before, step.from, step.after * x.element.parts},
                  Shape{1}});
    return y;
  };
  emitIf(
      terms.size == 0, [&] { library.fill(result, 0); },
      [&] {
        Array wide = isWidened ? library.widen(terms) : terms;
        Array sums = resize(library, wide, from, to, reduce);
        if (isWidened)
          library.narrow(sums, result);
      });
}
