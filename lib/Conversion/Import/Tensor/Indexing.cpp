//===- Indexing.cpp - Converts upstream's gathers and scatters ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Coordinates.h"
#include "Conversion/Import/Common/Foreign.h"
#include "Conversion/Import/Tensor/Patterns.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace mlir::idx;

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

namespace {
/// How `tensor.gather` or `tensor.scatter` addresses its table. The data have
/// the axes of the tuples, and then the other axes of the table.
struct Tuples {
  Tuples(ImplicitLocOpBuilder &b, Value table, Value tuples,
         ArrayRef<int64_t> axes, Type dataType);

  Domain domain;
  SmallVector<Coordinate> coordinates;
  /// The axes of 1 that upstream's data have, unless their rank is reduced.
  Axes unitAxes;
};
} // namespace

Tuples::Tuples(ImplicitLocOpBuilder &b, Value table, Value tuples,
               ArrayRef<int64_t> axes, Type dataType)
    : domain{b, getShape(b, tuples)} {
  domain.extents.pop_back();
  int64_t indexRank = domain.extents.size();
  if (cast<ShapedType>(dataType).getRank() ==
      indexRank + getTensorType(table).getRank())
    for (int64_t axis : axes)
      unitAxes.push_back(indexRank + axis);

  for (auto [axis, extent] : llvm::enumerate(getShape(b, table))) {
    Coordinate &coordinate = coordinates.emplace_back();
    if (const auto *part = llvm::find(axes, static_cast<int64_t>(axis));
        part != axes.end()) {
      Spread starts = Spread::whole(tuples);
      starts.subscripts.back() = b.getAffineConstantExpr(part - axes.begin());
      coordinate.start = {starts};
    } else {
      coordinate.offset = b.getAffineDimExpr(domain.extents.size());
      domain.extents.push_back(extent);
    }
  }
}

static Value convert(ImplicitLocOpBuilder &b, tensor::GatherOp op,
                     OutOfBounds mode) {
  auto [domain, coordinates, unitAxes] = Tuples(
      b, op.getSource(), op.getIndices(), op.getGatherDims(), op.getType());
  Restatement restated(domain, domain.getAxes(), op.getSource(), coordinates,
                       mode);
  return insertUnitAxes(
      b, restated.createGather({/*isSorted=*/false, op.getUnique()}), unitAxes);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ScatterOp op,
                     OutOfBounds mode) {
  auto [domain, coordinates, unitAxes] =
      Tuples(b, op.getDest(), op.getIndices(), op.getScatterDims(),
             op.getSourceType());
  // Clamping could make two indices equal.
  Restatement restated(domain, domain.getAxes(), op.getDest(), coordinates,
                       mode == OutOfBounds::Clamp ? OutOfBounds::Drop : mode);
  return restated.createScatter(
      CombinerKind::Last, dropUnitAxes(b, op.getSource(), unitAxes),
      op.getDest(), {/*isSorted=*/false, /*isUnique=*/true});
}

static Value convert(ImplicitLocOpBuilder &b, tosa::GatherOp op,
                     OutOfBounds mode) {
  auto sizes = tensor::getMixedSizes(b, b.getLoc(), op.getIndices());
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
    replaceAndPrune(rewriter, op, convert(b, op, mode));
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
