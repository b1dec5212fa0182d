//===- TileSlices.cpp - The slices of a tile of strided_slice_grad --------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Transforms/Tiling/TileSlices.h"

#include "Codegen/Diagnostics.h"

using namespace mlir;
using namespace mlir::idx;

/// Returns the elements of `range` that lie in `size` from `offset` on, counted
/// from there, and how many of its elements come before them.
static std::pair<SliceRange, Int> intersect(const SliceRange &range, Int offset,
                                            Int size) {
  Bool isReversed = slt(range.step, 0);
  Int magnitude = select(isReversed, 0 - range.step, range.step);
  auto countBefore = [&](Int bound) {
    Int distance =
        select(isReversed, range.start + 1 - bound, bound - range.start);
    Int count = select(slt(0, distance), udiv(distance - 1, magnitude) + 1, 0);
    return umin(count, range.length);
  };
  Int first = countBefore(select(isReversed, offset + size, offset));
  Int end = countBefore(select(isReversed, offset, offset + size));
  return {{range.start + first * range.step - offset, range.step, end - first,
           /*isSqueezed=*/false},
          first};
}

Box idx::tileSlices(ImplicitLocOpBuilder &b, StridedSliceGradOp whole,
                    const Box &tile, StridedSliceGradOp tiled) {
  Shape extents = getShape(b, whole.getDest());
  SmallVector<SliceRange> ranges;
  emitWithAssertions(b, [&] { ranges = checkSlices(b, whole, extents); });

  SmallVector<Value> operands;
  auto getBound = [&](Int bound) {
    int64_t constant = bound.getConstant().value_or(ShapedType::kDynamic);
    if (ShapedType::isDynamic(constant))
      operands.push_back(bound.asIndex(b));
    return constant;
  };
  SmallVector<Attribute> slices;
  Box outGrad;
  for (auto [range, extent, offset, size] :
       llvm::zip_equal(ranges, extents, tile.offsets, tile.sizes)) {
    std::optional<int64_t> start, end, step;
    if (range.isSqueezed) {
      start = getBound(range.start);
      end = getBound(range.start + 1);
    } else if (range.step.is(1) && (range.length == extent).is(true)) {
      outGrad.addAxis(offset, size);
    } else {
      auto [part, first] = intersect(range, offset, size);
      Bool isEmpty = part.length == 0;
      outGrad.addAxis(select(isEmpty, 0, first), part.length);
      // Just past the last element may be -1, which would count from the end.
      Int after = part.start + (part.length - 1) * part.step +
                  select(slt(part.step, 0), -1, 1);
      start = getBound(select(isEmpty, 0, part.start));
      end =
          getBound(select(isEmpty, 0, select(slt(after, 0), -1 - size, after)));
      step = getBound(part.step);
    }
    slices.push_back(SliceAttr::get(b.getContext(), start, end, step));
  }
  tiled.getDynamicBoundsMutable().assign(operands);
  tiled.setSlicesAttr(b.getArrayAttr(slices));
  tiled.removeAxesAttr();
  return outGrad;
}
