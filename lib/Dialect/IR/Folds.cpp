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
#include "Dialect/IR/ConstantTerms.h"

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

  /// Notes one more term of an element. `finish` combines them.
  void add(int64_t offset, Attribute term) { terms[offset].push_back(term); }

  DenseElementsAttr finish(CombinerKind kind = CombinerKind::Sum,
                           bool includesSelf = true) {
    for (auto &[offset, own] : terms) {
      if (includesSelf)
        own.insert(own.begin(), values[offset]);
      set(offset, combineConstants(kind, own));
    }
    return DenseElementsAttr::get(type, values);
  }

private:
  ShapedType type;
  SmallVector<Attribute> values;
  DenseMap<int64_t, SmallVector<Attribute>> terms;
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

template <typename Op>
static LogicalResult foldScatter(Op typed, typename Op::FoldAdaptor adaptor,
                                 Results &results) {
  ScatterOpInterface op = typed;
  DenseElementsAttr updates = getFoldableData(op, adaptor.getUpdates());
  auto dest = dyn_cast_or_null<DenseElementsAttr>(adaptor.getDest());
  if (!updates || (!dest && !op.getZeroInit()) || op.getOrder() ||
      op.getArg() || !checksNoExtents(op))
    return failure();
  auto indices = getFoldableIndices(op, adaptor.getIndices());
  if (!indices)
    return failure();

  Elements result = op.getZeroInit() ? Elements(op.getDest()) : Elements(dest);
  forEachAddressed(op, *indices, [&](int64_t offset, Point point) {
    result.add(offset, getElement(updates, point));
  });
  results.emplace_back(result.finish(op.getCombinerKind(), op.includesSelf()));
  return success();
}

LogicalResult ScatterAddOp::fold(FoldAdaptor adaptor, Results &results) {
  return foldScatter(*this, adaptor, results);
}

LogicalResult ScatterOp::fold(FoldAdaptor adaptor, Results &results) {
  return foldScatter(*this, adaptor, results);
}

LogicalResult ScatterReduceOp::fold(FoldAdaptor adaptor, Results &results) {
  return foldScatter(*this, adaptor, results);
}

LogicalResult SegmentIdsOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr given = getFoldableData(*this, adaptor.getOffsets());
  if (!given)
    return failure();
  int64_t count = getShape(getDest()).front();
  auto offsets =
      llvm::map_to_vector(given.getValues<APInt>(), [&](const APInt &offset) {
        return given.getElementType().isUnsignedInteger()
                   ? offset.getZExtValue()
                   : offset.getSExtValue();
      });
  if (!llvm::is_sorted(offsets) ||
      offsets.back() > static_cast<uint64_t>(count))
    return failure();
  auto ids = llvm::map_to_vector(
      llvm::seq<uint64_t>(count), [&](uint64_t position) -> int64_t {
        return llvm::upper_bound(offsets, position) - offsets.begin() - 1;
      });
  results.emplace_back(
      DenseElementsAttr::get(getDest().getType(), ArrayRef(ids)));
  return success();
}

LogicalResult SegmentOffsetsOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr ids = getFoldableData(*this, adaptor.getIds());
  if (!ids || ids.size() > kMostElements)
    return failure();
  SmallVector<int64_t> starts;
  for (int64_t position : llvm::seq(ids.size()))
    if (position == 0 ||
        getElement(ids, position) != getElement(ids, position - 1))
      starts.push_back(position);
  auto count = static_cast<int64_t>(starts.size());
  starts.resize(getShape(getOffsets()).front(), ids.size());
  results.emplace_back(
      DenseElementsAttr::get(getOffsets().getType(), ArrayRef(starts)));
  results.emplace_back(DenseElementsAttr::get(getCount().getType(), count));
  return success();
}

LogicalResult SumToOp::fold(FoldAdaptor adaptor, Results &results) {
  DenseElementsAttr source = getFoldableData(*this, adaptor.getSource());
  if (!source || source.size() > kMostElements)
    return failure();
  results.emplace_back(
      foldGradient(getDest(), getShape(getSource()),
                   [&](Point point) { return getElement(source, point); }));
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
