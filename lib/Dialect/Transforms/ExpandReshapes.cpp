//===- ExpandReshapes.cpp - Reshapes that upstream lowers wrongly ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Shapes.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXEXPANDRESHAPESPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

/// Replaces the view `op` with one of its source that has this shape and these
/// strides.
static void replaceWithCast(ImplicitLocOpBuilder &b, Operation *op,
                            ArrayRef<Int> shape, ArrayRef<Int> strides) {
  // The cast must state a number as a constant just where its type does.
  auto spell = [&](ArrayRef<int64_t> inType, ArrayRef<Int> numbers) {
    SmallVector<OpFoldResult> spelt;
    for (auto [stated, number] : llvm::zip_equal(inType, numbers))
      spelt.push_back(ShapedType::isStatic(stated)
                          ? OpFoldResult(b.getIndexAttr(stated))
                          : number.asIndex(b));
    return spelt;
  };
  auto type = cast<MemRefType>(op->getResult(0).getType());
  auto [typeStrides, typeOffset] = type.getStridesAndOffset();
  auto source = memref::ExtractStridedMetadataOp::create(b, op->getOperand(0));
  OpFoldResult offset = spell(typeOffset, Int(b, source.getOffset())).front();
  SmallVector<OpFoldResult> sizes = spell(type.getShape(), shape);
  op->replaceAllUsesWith(
      memref::ReinterpretCastOp::create(b, type, source.getBaseBuffer(), offset,
                                        sizes, spell(typeStrides, strides)));
  op->erase();
}

static void expand(memref::ExpandShapeOp op) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  auto hasTwoDynamic = [&](ArrayRef<int64_t> group) {
    return llvm::count_if(group, [&](int64_t axis) {
             return op.getResultType().isDynamicDim(axis);
           }) > 1;
  };
  if (llvm::none_of(groups, hasTwoDynamic))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Shape shape, strides;
  for (OpFoldResult extent : op.getMixedOutputShape())
    shape.emplace_back(b, extent);
  Shape steps = getLayout(b, op.getSrc(), getShape(b, op.getSrc())).strides;
  for (auto [group, innermost] : llvm::zip_equal(groups, steps))
    for (Int stride :
         getDenseStrides(ArrayRef(shape).slice(group.front(), group.size())))
      strides.push_back(stride * innermost);
  replaceWithCast(b, op, shape, strides);
}

static void expand(memref::CollapseShapeOp op) {
  MemRefType type = op.getSrcType();
  if (type.getLayout().isIdentity() || type.hasStaticShape())
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Shape extents = getShape(b, op.getSrc());
  Shape steps = getLayout(b, op.getSrc(), extents).strides;
  Shape shape, strides;
  for (ArrayRef<int64_t> group : op.getReassociationIndices()) {
    shape.push_back(
        product(ArrayRef(extents).slice(group.front(), group.size())));
    Int stride = steps[group.front()];
    for (int64_t axis : group.drop_front())
      stride = select(extents[axis] == 1, stride, steps[axis]);
    strides.push_back(stride);
  }
  replaceWithCast(b, op, shape, strides);
}

namespace {
struct IdxExpandReshapesPass
    : idx::impl::IdxExpandReshapesPassBase<IdxExpandReshapesPass> {
  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<memref::CollapseShapeOp, memref::ExpandShapeOp>(
              [](auto reshape) { expand(reshape); });
    });
  }
};
} // namespace
