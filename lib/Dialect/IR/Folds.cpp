//===- Folds.cpp - Evaluates ops on constants -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op that would fail is not folded, so that it still does.
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Addressing.h"
#include "Dialect/IR/ConstantIndices.h"

using namespace mlir;
using namespace mlir::idx;

using Point = ArrayRef<int64_t>;
using Results = SmallVectorImpl<OpFoldResult>;

/// A larger constant would cost more to store and upload than to compute.
static constexpr int64_t kMostElements = 4096;

static Attribute getZero(Type type) {
  return getZeros(RankedTensorType::get({}, type)).getSplatValue<Attribute>();
}

namespace {
/// A result that is being computed. It starts as zeros.
class Elements {
public:
  explicit Elements(Value dest)
      : type(cast<ShapedType>(dest.getType())),
        values(type.getNumElements(), getZero(type.getElementType())) {}

  explicit Elements(DenseElementsAttr initial)
      : type(initial.getType()), values(initial.getValues<Attribute>()) {}

  int64_t getOffset(Point point) const {
    return getBroadcastOffset(type.getShape(), point);
  }

  void set(int64_t offset, Attribute value) { values[offset] = value; }

  /// Floats are summed in f64, as on `cpu`.
  void add(int64_t offset, Attribute term) {
    if (auto integer = dyn_cast<IntegerAttr>(term))
      return set(offset,
                 IntegerAttr::get(integer.getType(),
                                  cast<IntegerAttr>(values[offset]).getValue() +
                                      integer.getValue()));
    double old = cast<FloatAttr>(values[offset]).getValueAsDouble();
    sums.try_emplace(offset, old).first->second +=
        cast<FloatAttr>(term).getValueAsDouble();
  }

  DenseElementsAttr finish() {
    Type element = type.getElementType();
    for (auto [offset, sum] : sums)
      set(offset,
          FloatAttr::get(element,
                         element.isF64() ? sum : static_cast<float>(sum)));
    return DenseElementsAttr::get(type, values);
  }

private:
  ShapedType type;
  SmallVector<Attribute> values;
  DenseMap<int64_t, double> sums;
};
} // namespace

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static Attribute getElement(DenseElementsAttr constant, int64_t offset) {
  return constant.getValues<Attribute>()[offset];
}

static Attribute getElement(DenseElementsAttr constant, Point point) {
  return getElement(constant,
                    getBroadcastOffset(constant.getType().getShape(), point));
}

/// Returns `data` if it is a constant, and the results of `op` can be ones.
static DenseElementsAttr getFoldableData(Operation *op, Attribute data) {
  auto isSmall = [](Value result) {
    return canBeConstant(result.getType()) &&
           hasAtMost(getShape(result), kMostElements);
  };
  return llvm::all_of(op->getResults(), isSmall)
             ? dyn_cast_or_null<DenseElementsAttr>(data)
             : nullptr;
}

static std::optional<ConstantIndices>
getFoldableIndices(IndexedOpInterface op, ArrayRef<Attribute> values) {
  if (!hasAtMost(op.getAddressedShape(), kMostElements))
    return std::nullopt;
  std::optional<ConstantIndices> indices = ConstantIndices::get(op, values);
  if (!indices || !indices->areHarmless())
    return std::nullopt;
  bool mayBreakPromise = (op.getSorted() && !indices->areSorted()) ||
                         (op.getUnique() && !indices->areUnique());
  return isa<ScatterOpInterface>(*op) && mayBreakPromise ? std::nullopt
                                                         : indices;
}

/// Sums the terms of the shape `full` down to that of `dest`. A null term is 0.
static DenseElementsAttr foldGradient(Value dest, ArrayRef<int64_t> full,
                                      function_ref<Attribute(Point)> getTerm) {
  Elements result(dest);
  bool isFull = ShapedType::getNumElements(getShape(dest)) ==
                ShapedType::getNumElements(full);
  forEachPoint(full, [&](Point point) {
    Attribute term = getTerm(point);
    if (term && isFull)
      result.set(result.getOffset(point), term);
    else if (term)
      result.add(result.getOffset(point), term);
  });
  return result.finish();
}

static DenseElementsAttr foldGathered(IndexedOpInterface op,
                                      const ConstantIndices &indices,
                                      DenseElementsAttr table, Value dest) {
  return foldGradient(dest, op.getAddressedShape(), [&](Point point) {
    std::optional<int64_t> offset = indices.locate(point);
    return offset ? getElement(table, *offset) : nullptr;
  });
}

/// Calls `write` with the table's offset for each point that is not dropped.
static void forEachAddressed(IndexedOpInterface op,
                             const ConstantIndices &indices,
                             function_ref<void(int64_t, Point)> write) {
  forEachPoint(op.getAddressedShape(), [&](Point point) {
    if (std::optional<int64_t> offset = indices.locate(point))
      write(*offset, point);
  });
}

LogicalResult GatherOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr table = getFoldableData(*this, adaptor.getTable());
  auto indices =
      table ? getFoldableIndices(*this, adaptor.getIndices()) : std::nullopt;
  if (!indices)
    return failure();
  results.emplace_back(foldGathered(*this, *indices, table, getDest()));
  return success();
}

LogicalResult ScatterAddOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr updates = getFoldableData(*this, adaptor.getUpdates());
  auto dest = dyn_cast_or_null<DenseElementsAttr>(adaptor.getDest());
  if (!updates || (!dest && !getZeroInit()) || getOrder() ||
      !checksNoExtents(*this))
    return failure();
  auto indices = getFoldableIndices(*this, adaptor.getIndices());
  if (!indices)
    return failure();
  Elements sums = getZeroInit() ? Elements(getDest()) : Elements(dest);
  forEachAddressed(*this, *indices, [&](int64_t offset, Point point) {
    sums.add(offset, getElement(updates, point));
  });
  results.emplace_back(sums.finish());
  return success();
}

LogicalResult ScatterOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr updates = getFoldableData(*this, adaptor.getUpdates());
  auto dest = dyn_cast_or_null<DenseElementsAttr>(adaptor.getDest());
  auto indices = updates && dest
                     ? getFoldableIndices(*this, adaptor.getIndices())
                     : std::nullopt;
  if (!indices)
    return failure();
  Elements result(dest);
  forEachAddressed(*this, *indices, [&](int64_t offset, Point point) {
    result.set(offset, getElement(updates, point));
  });
  results.emplace_back(result.finish());
  return success();
}

LogicalResult IndexPutGradOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr outGrad = getFoldableData(*this, adaptor.getOutGrad());
  auto indices =
      outGrad ? getFoldableIndices(*this, adaptor.getIndices()) : std::nullopt;
  if (!indices)
    return failure();
  if (getXGrad()) {
    Elements xGrad(outGrad);
    Attribute zero = getZero(outGrad.getElementType());
    if (!getAccumulate())
      forEachAddressed(*this, *indices,
                       [&](int64_t offset, Point) { xGrad.set(offset, zero); });
    results.emplace_back(xGrad.finish());
  }
  if (getValueGrad())
    results.emplace_back(
        foldGathered(*this, *indices, outGrad, getValueGrad()));
  return success();
}

LogicalResult StridedSliceGradOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr outGrad = getFoldableData(*this, adaptor.getOutGrad());
  if (!outGrad || !checksNoExtents(*this))
    return failure();
  SmallVector<StaticSlice> slices;
  SmallVector<int64_t> lengths;
  for (auto [slice, extent] :
       llvm::zip_equal(getAxisSlices(), getShape(getDest()))) {
    slices.push_back(*getStaticSlice(slice, extent));
    lengths.push_back(slices.back().length);
  }

  Elements result(getDest());
  forEachPoint(lengths, [&](Point point) {
    SmallVector<int64_t> destPoint;
    for (auto [slice, coordinate] : llvm::zip_equal(slices, point))
      destPoint.push_back(slice.start + coordinate * slice.step);
    result.set(result.getOffset(destPoint),
               getElement(outGrad, getBroadcastOffset(lengths, point)));
  });
  results.emplace_back(result.finish());
  return success();
}

LogicalResult SelectGradOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr outGrad = getFoldableData(*this, adaptor.getOutGrad());
  auto cond = dyn_cast_or_null<DenseElementsAttr>(adaptor.getCond());
  ArrayRef<int64_t> full = getShape(getOutGrad());
  if (!outGrad || !cond || !hasAtMost(full, kMostElements))
    return failure();
  auto add = [&](Value dest, bool wanted) {
    results.emplace_back(foldGradient(dest, full, [&](Point point) {
      return cast<BoolAttr>(getElement(cond, point)).getValue() == wanted
                 ? getElement(outGrad, point)
                 : nullptr;
    }));
  };
  if (getXGrad())
    add(getXGrad(), true);
  if (getYGrad())
    add(getYGrad(), false);
  return success();
}
