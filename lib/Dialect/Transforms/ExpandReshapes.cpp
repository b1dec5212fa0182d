//===- ExpandReshapes.cpp - Reshapes into several dynamic extents ---------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/Utils/Shapes.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXEXPANDRESHAPESPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

static void expand(memref::ExpandShapeOp op) {
  MemRefType type = op.getResultType();
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  auto hasTwoDynamic = [&](ArrayRef<int64_t> group) {
    return llvm::count_if(group, [&](int64_t axis) {
             return type.isDynamicDim(axis);
           }) > 1;
  };
  if (llvm::none_of(groups, hasTwoDynamic))
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  // The cast must state a number as a constant just where its type does.
  auto spell = [&](int64_t inType, Int number) -> OpFoldResult {
    if (ShapedType::isStatic(inType))
      return b.getIndexAttr(inType);
    return number.asIndex(b);
  };
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  auto [typeStrides, typeOffset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size());
  for (auto [group, innermost] : llvm::zip_equal(groups, source.getStrides())) {
    Int stride(b, innermost);
    for (int64_t axis : llvm::reverse(group)) {
      Int size(b, sizes[axis]);
      sizes[axis] = spell(type.getDimSize(axis), size);
      strides[axis] = spell(typeStrides[axis], stride);
      stride = stride * size;
    }
  }
  OpFoldResult offset = spell(typeOffset, Int(b, source.getOffset()));
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, type, source.getBaseBuffer(), offset, sizes, strides));
  op.erase();
}

namespace {
struct IdxExpandReshapesPass
    : idx::impl::IdxExpandReshapesPassBase<IdxExpandReshapesPass> {
  void runOnOperation() override { getOperation()->walk(expand); }
};
} // namespace
