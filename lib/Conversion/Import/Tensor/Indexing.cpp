//===- Indexing.cpp - Converts upstream's gathers and scatters ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `tensor.gather` and `tensor.scatter` may address any axes, and put those of
// the indices first. Here the axes that they skip are addressed too, by indices
// that count along them, so no data are transposed.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Tensor/Patterns.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace mlir::idx;

using Sizes = SmallVector<OpFoldResult>;
using Groups = SmallVector<ReassociationIndices>;

bool idx::isUpstreamIndexing(Operation *op) {
  return isa<tensor::GatherOp, tensor::ScatterOp, tosa::GatherOp>(op);
}

Type idx::findUnfitType(Operation *op) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (!isDataTensor(type))
      return type;
  // The indices are last, and an i1 would be a mask.
  Value indices = op->getOperands().back();
  return isMask(indices) ? indices.getType() : nullptr;
}

static Sizes getSizes(ImplicitLocOpBuilder &b, Value tensor) {
  return tensor::getMixedSizes(b, b.getLoc(), tensor);
}

static RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Groups `rank` axes so that each of `unitAxes` joins a neighbour.
static Groups groupUnitAxes(int64_t rank, ArrayRef<int64_t> unitAxes) {
  Groups groups;
  ReassociationIndices leading;
  for (int64_t axis : llvm::seq(rank)) {
    if (!llvm::is_contained(unitAxes, axis))
      groups.push_back(std::exchange(leading, {}));
    (groups.empty() ? leading : groups.back()).push_back(axis);
  }
  return groups;
}

/// Gives `tensor` an extent of 1 at each of `unitAxes`, which ascend.
static Value insertUnitAxes(ImplicitLocOpBuilder &b, Value tensor,
                            ArrayRef<int64_t> unitAxes) {
  if (unitAxes.empty())
    return tensor;
  Sizes sizes = getSizes(b, tensor);
  SmallVector<int64_t> shape(getTensorType(tensor).getShape());
  for (int64_t axis : unitAxes) {
    sizes.insert(sizes.begin() + axis, b.getIndexAttr(1));
    shape.insert(shape.begin() + axis, 1);
  }
  return tensor::ExpandShapeOp::create(
      b, getTensorType(tensor).clone(shape), tensor,
      groupUnitAxes(shape.size(), unitAxes), sizes);
}

/// Returns `tuples[..., part]`.
static Value getComponent(ImplicitLocOpBuilder &b, Value tuples, int64_t part) {
  RankedTensorType type = getTensorType(tuples);
  // Upstream's verifier refuses such a slice.
  if (llvm::is_contained(type.getShape(), 0))
    return tensor::EmptyOp::create(
        b, ArrayRef<OpFoldResult>(getSizes(b, tuples)).drop_back(),
        type.getElementType());
  Sizes offsets(type.getRank(), b.getIndexAttr(0));
  Sizes strides(type.getRank(), b.getIndexAttr(1));
  Sizes sizes = getSizes(b, tuples);
  offsets.back() = b.getIndexAttr(part);
  sizes.back() = b.getIndexAttr(1);
  return tensor::ExtractSliceOp::create(b,
                                        type.clone(type.getShape().drop_back()),
                                        tuples, offsets, sizes, strides);
}

/// Returns 0, 1, 2 and so on, with `numUnitAxes` more axes.
static Value createIota(ImplicitLocOpBuilder &b, OpFoldResult extent,
                        int64_t numUnitAxes) {
  Sizes sizes{extent};
  sizes.append(numUnitAxes, b.getIndexAttr(1));
  Value empty = tensor::EmptyOp::create(b, sizes, b.getIndexType());
  SmallVector<utils::IteratorType> iterators(sizes.size(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             b, empty.getType(), ValueRange(), empty,
             b.getMultiDimIdentityMap(sizes.size()), iterators,
             [&](OpBuilder &, Location, ValueRange) {
               linalg::YieldOp::create(
                   b, linalg::IndexOp::create(b, 0).getResult());
             })
      .getResult(0);
}

namespace {
/// The addressing of `tensor.gather` or `tensor.scatter`, in the terms of idx.
struct Restated {
  Restated(ImplicitLocOpBuilder &b, Value table, Value tuples,
           ArrayRef<int64_t> axes, Type dataType);

  SmallVector<Value> indices;
  bool isPacked;
  /// The axes of 1 that upstream's data have, unless their rank is reduced.
  SmallVector<int64_t> unitAxes;
};
} // namespace

Restated::Restated(ImplicitLocOpBuilder &b, Value table, Value tuples,
                   ArrayRef<int64_t> axes, Type dataType) {
  int64_t indexRank = getTensorType(tuples).getRank() - 1;
  if (cast<ShapedType>(dataType).getRank() ==
      indexRank + getTensorType(table).getRank())
    for (int64_t axis : axes)
      unitAxes.push_back(indexRank + axis);

  // The verifiers see to it that `axes` ascend, and are not empty.
  int64_t numSkipped = axes.back() + 1 - llvm::size(axes);
  isPacked = numSkipped == 0;
  if (isPacked) {
    indices.push_back(tuples);
    return;
  }
  auto skipped = llvm::to_vector(llvm::seq(indexRank, indexRank + numSkipped));
  int64_t part = 0;
  for (int64_t axis : llvm::seq(axes.back() + 1))
    indices.push_back(
        axis == axes[part]
            ? insertUnitAxes(b, getComponent(b, tuples, part++), skipped)
            : createIota(b, tensor::getMixedSize(b, b.getLoc(), table, axis),
                         --numSkipped));
}

static void replaceWithCast(PatternRewriter &rewriter, Operation *op,
                            Value result) {
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op->getLoc(), op->getResult(0).getType(), result));
}

static Value convert(ImplicitLocOpBuilder &b, tensor::GatherOp op,
                     OutOfBounds mode) {
  Restated restated(b, op.getSource(), op.getIndices(), op.getGatherDims(),
                    op.getType());
  Sizes sizes = getSizes(b, op.getIndices());
  sizes.pop_back();
  for (auto [axis, extent] : llvm::enumerate(getSizes(b, op.getSource())))
    if (!llvm::is_contained(op.getGatherDims(), static_cast<int64_t>(axis)))
      sizes.push_back(extent);
  Value dest = tensor::EmptyOp::create(b, sizes, op.getType().getElementType());
  auto gather = idx::GatherOp::create(b, op.getSource(), restated.indices, dest,
                                      /*axis=*/0, /*batch_dims=*/0,
                                      restated.isPacked, /*no_wrap=*/true, mode,
                                      /*sorted=*/false, op.getUnique());
  return insertUnitAxes(b, gather.getResult(), restated.unitAxes);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ScatterOp op,
                     OutOfBounds mode) {
  Value updates = op.getSource();
  Restated restated(b, op.getDest(), op.getIndices(), op.getScatterDims(),
                    updates.getType());
  if (!restated.unitAxes.empty())
    updates = tensor::CollapseShapeOp::create(
        b, updates,
        groupUnitAxes(op.getSourceType().getRank(), restated.unitAxes));
  // Clamping could make two indices equal.
  return idx::ScatterOp::create(
             b, updates, restated.indices, op.getDest(), /*axis=*/0,
             /*batch_dims=*/0, restated.isPacked, /*no_wrap=*/true,
             mode == OutOfBounds::Clamp ? OutOfBounds::Drop : mode,
             /*sorted=*/false, /*unique=*/true)
      .getResult();
}

static Value convert(ImplicitLocOpBuilder &b, tosa::GatherOp op,
                     OutOfBounds mode) {
  Sizes sizes = getSizes(b, op.getIndices());
  sizes.push_back(tensor::getMixedSize(b, b.getLoc(), op.getValues(), 2));
  Value dest =
      tensor::EmptyOp::create(b, sizes, getElementTypeOrSelf(op.getValues()));
  return idx::GatherOp::create(b, op.getValues(), op.getIndices(), dest,
                               /*axis=*/1, /*batch_dims=*/1, /*packed=*/false,
                               /*no_wrap=*/true, mode)
      .getResult();
}

namespace {
template <typename Op>
struct ConvertIndexing final : OpRewritePattern<Op> {
  ConvertIndexing(MLIRContext *context, OutOfBounds mode)
      : OpRewritePattern<Op>(context), mode(mode) {}

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (findUnfitType(op))
      return rewriter.notifyMatchFailure(op, "idx does not take its types");
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    replaceWithCast(rewriter, op, convert(b, op, mode));
    return success();
  }

  OutOfBounds mode;
};
} // namespace

void idx::populateIndexingPatterns(RewritePatternSet &patterns,
                                   OutOfBounds mode) {
  patterns
      .add<ConvertIndexing<tensor::GatherOp>,
           ConvertIndexing<tensor::ScatterOp>, ConvertIndexing<tosa::GatherOp>>(
          patterns.getContext(), mode);
}
