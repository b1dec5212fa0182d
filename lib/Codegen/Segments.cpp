//===- Segments.cpp - Segments that are given as offsets ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Segments.h"

#include "Codegen/ControlFlow.h"
#include "Codegen/Diagnostics.h"
#include "Codegen/Scalars.h"

using namespace mlir;
using namespace mlir::idx;

Offsets::Offsets(ImplicitLocOpBuilder &b, SegmentIdsOp op)
    : numOffsets(getShape(b, op.getOffsets()).front()),
      numPositions(getShape(b, op.getDest()).front()), b(b), op(op),
      isUnsigned(
          op.getOffsets().getType().getElementType().isUnsignedInteger()) {
  emitShapeCheck(b, op, numOffsets != 0,
                 "'offsets' must hold at least one offset, but is empty", {});
}

Int Offsets::read(Int number, Loader load) const {
  Value bits = toSignless(b, load(number));
  if (!isUnsigned && bits.getType().isInteger() &&
      !bits.getType().isInteger(64))
    bits = arith::ExtSIOp::create(b, b.getI64Type(), bits);
  return Int(b, bits).castTo(b.getI64Type());
}

void Offsets::check(Int number, Loader load, Reporter report) const {
  Int own = read(number, load), before = read(umax(number, 1) - 1, load);
  Bool isInRange = ule(own, numPositions);
  emitIf(!isInRange, [&] {
    report(
        getRuntimeMessage(
            op,
            Twine("offset ") + (isUnsigned ? "%u" : "%d") +
                " at position %d is out of range: the valid range is [0, %d]"),
        {own, number, numPositions});
  });
  emitIf(ult(own, before) & ule(before, numPositions), [&] {
    report(
        getRuntimeMessage(
            op,
            "'offsets' must not descend, but has %d at position %d, after %d"),
        {own, number, before});
  });
}

Value Offsets::findSegment(Int position, Loader load, Int least,
                           Int most) const {
  auto halve = [&](ArrayRef<Int> range) {
    Int middle = lshr(range[0] + range[1], 1);
    Bool isReached = ule(read(middle, load), position);
    return SmallVector<Int>{select(isReached, middle + 1, range[0]),
                            select(isReached, range[1], middle)};
  };
  SmallVector<Int> range = emitWhile(
      b, b.getI64Type(), {least + 1, most + 1},
      [](ArrayRef<Int> range) { return ult(range[0], range[1]); }, halve);
  return (range[0] - 1).getValue();
}
