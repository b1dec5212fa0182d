//===- LowerSliceGrad.cpp - idx.strided_slice_grad on XPU -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToXPU/Lowerings.h"
#include "Conversion/IdxToXPU/Operands.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

namespace {
/// A slice of one axis that selects something.
struct Axis {
  static Axis whole(Int extent) { return {extent, 0, 1, extent}; }

  Bool isWhole() const { return (length == extent) & (step == 1); }

  Int extent;
  Int start;
  Int step;
  Int length;
};
} // namespace

/// Merges the neighbours that are known to be whole.
static SmallVector<Axis> merge(ArrayRef<Axis> axes) {
  SmallVector<Axis> merged;
  bool wasWhole = false;
  for (const Axis &axis : axes) {
    bool isWhole = axis.isWhole().is(true);
    if (isWhole && wasWhole)
      merged.back() = Axis::whole(merged.back().extent * axis.extent);
    else
      merged.push_back(axis);
    wasWhole = isWhole;
  }
  return merged;
}

static Int getProduct(ArrayRef<Axis> axes, Int Axis::*member) {
  return product(llvm::map_to_vector(axes, std::mem_fn(member)));
}

/// Spreads `values`, scalars that XDNN can take, over `result`.
static void spread(Library &library, const Array &values, ArrayRef<Axis> axes,
                   const Array &result) {
  constexpr size_t kMaxRank = idxrt::xpu::kMaxRank;
  if (axes.size() > kMaxRank) {
    // First along the inner axes, then along the outer ones.
    ArrayRef<Axis> outer = axes.take_front(kMaxRank - 1);
    ArrayRef<Axis> inner = axes.drop_front(kMaxRank - 1);
    SmallVector<Axis> first{Axis::whole(getProduct(outer, &Axis::length))};
    llvm::append_range(first, inner);
    SmallVector<Axis> second(outer);
    second.push_back(Axis::whole(getProduct(inner, &Axis::extent)));
    Array between =
        library.allocate(values.element, getProduct(first, &Axis::extent));
    spread(library, values, first, between);
    return spread(library, between, second, result);
  }

  Shape shape, starts, ends, steps;
  for (const Axis &axis : axes) {
    // The end is just past the last element, so it lies in [-1, extent].
    Int step = select(axis.length == 1, 1, axis.step);
    Int last = axis.start + (axis.length - 1) * step;
    shape.push_back(axis.extent);
    starts.push_back(axis.start);
    ends.push_back(last + select(slt(step, 0), -1, 1));
    steps.push_back(step);
  }
  library.call("strided_slice_grad", values.element.scalar,
               {values, result, shape, starts, ends, steps});
}

/// Returns whether the slice is `[..., 0::2]` or `[..., 1::2]` of an even axis.
static Bool takesEveryOther(ArrayRef<Axis> axes) {
  const Axis &last = axes.back();
  Bool matches = last.step == 2;
  if (matches.is(false))
    return false;
  matches = matches & (last.length * 2 == last.extent);
  for (const Axis &axis : axes.drop_back())
    matches = matches & axis.isWhole();
  return matches;
}

/// Interleaves `values` with zeros, by a transposition as Paddle does.
static void interleave(Library &library, const Array &values, Int start,
                       const Array &result) {
  Array halves = library.allocate(values.element, result.size);
  library.fill(halves.slice((1 - start) * values.size, values.size), 0);
  library.copy(values, halves.slice(start * values.size, values.size));
  library.transpose(halves, 2, values.size, result);
}

/// Writes `values`, of which there are some, to their slice of `result`, and
/// zeros around them.
static void unslice(Library &library, const Array &values, ArrayRef<Axis> axes,
                    const Array &result) {
  if (values.element.isByte()) {
    Array wide = library.allocate(result.element.getWidened(), result.size);
    unslice(library, library.widen(values), axes, wide);
    return library.narrow(wide, result);
  }
  auto inGeneral = [&] {
    Element carrier =
        *library.findCarrier(Operator::StridedSliceGrad, result.element);
    SmallVector<Axis> scalarAxes(axes);
    if (carrier.parts != 1)
      scalarAxes.push_back(Axis::whole(carrier.parts));
    spread(library, values.as(carrier), merge(scalarAxes), result.as(carrier));
  };
  emitIf(
      takesEveryOther(axes),
      [&] { interleave(library, values, axes.back().start, result); },
      inGeneral);
}

void xpu::lower(Library &library, StridedSliceGradOp op) {
  Shape shape = getShape(library.b, op.getDest());
  SmallVector<Axis> axes;
  for (auto [extent, range] :
       llvm::zip_equal(shape, checkSlices(library.b, op, shape)))
    axes.push_back({extent, range.start, range.step, range.length});
  if (axes.empty())
    axes.push_back(Axis::whole(1));

  Array outGrad = read(library, op.getOutGrad());
  write(library, op.getDest(), [&](const Array &dest) {
    emitIf(
        outGrad.size == 0, [&] { library.fill(dest, 0); },
        [&] { unslice(library, outGrad, axes, dest); });
  });
}
