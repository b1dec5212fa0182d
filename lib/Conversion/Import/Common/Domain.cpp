//===- Domain.cpp - Arrays that are laid over a space of points -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Domain.h"

#include "Dialect/IR/Extents.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;

bool idx::isDataTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && tensor.getRank() <= kMaxRank &&
         isElement(tensor.getElementType());
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

bool idx::isExtentOf(Int extent, Value array, int64_t axis) {
  if (!extent.getValue())
    return extent.is(getTensorType(array).getDimSize(axis));
  auto dim = extent.getValue().getDefiningOp<tensor::DimOp>();
  auto type = dim ? dyn_cast<RankedTensorType>(dim.getSource().getType())
                  : RankedTensorType();
  int64_t index = type ? dim.getConstantIndex().value_or(-1) : -1;
  return index >= 0 && index < type.getRank() &&
         haveSameExtent(dim.getSource(), index, array, axis);
}

bool idx::isAllOf(const Box &box, Value array) {
  return llvm::all_of(llvm::seq(box.sizes.size()), [&](size_t axis) {
    return box.offsets[axis].is(0) && isExtentOf(box.sizes[axis], array, axis);
  });
}

SmallVector<ReassociationIndices> idx::groupAllAxes(int64_t rank) {
  return {llvm::to_vector_of<int64_t, 2>(llvm::seq(rank))};
}

Value idx::flatten(ImplicitLocOpBuilder &b, Value tensor) {
  int64_t rank = getTensorType(tensor).getRank();
  if (rank == 0)
    return insertUnitAxes(b, tensor, 0);
  return b.createOrFold<tensor::CollapseShapeOp>(tensor, groupAllAxes(rank));
}

/// Groups `rank` axes so that each of `unitAxes` joins a neighbour.
static SmallVector<ReassociationIndices>
groupUnitAxes(int64_t rank, ArrayRef<int64_t> unitAxes) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices leading;
  for (int64_t axis : llvm::seq(rank)) {
    if (!llvm::is_contained(unitAxes, axis))
      groups.push_back(std::exchange(leading, {}));
    (groups.empty() ? leading : groups.back()).push_back(axis);
  }
  return groups;
}

Value idx::insertUnitAxes(ImplicitLocOpBuilder &b, Value tensor,
                          ArrayRef<int64_t> unitAxes) {
  if (unitAxes.empty())
    return tensor;
  auto sizes = tensor::getMixedSizes(b, b.getLoc(), tensor);
  SmallVector<int64_t> shape(getTensorType(tensor).getShape());
  for (int64_t axis : unitAxes) {
    sizes.insert(sizes.begin() + axis, b.getIndexAttr(1));
    shape.insert(shape.begin() + axis, 1);
  }
  return tensor::ExpandShapeOp::create(
      b, getTensorType(tensor).clone(shape), tensor,
      groupUnitAxes(shape.size(), unitAxes), sizes);
}

Value idx::dropUnitAxes(ImplicitLocOpBuilder &b, Value tensor,
                        ArrayRef<int64_t> unitAxes) {
  if (unitAxes.empty())
    return tensor;
  return tensor::CollapseShapeOp::create(
      b, tensor, groupUnitAxes(getTensorType(tensor).getRank(), unitAxes));
}

//===----------------------------------------------------------------------===//
// Spreads
//===----------------------------------------------------------------------===//

Subscripts idx::getWholePoint(MLIRContext *context, int64_t rank) {
  return Subscripts(
      AffineMap::getMultiDimIdentityMap(rank, context).getResults());
}

std::optional<int64_t> idx::getAxis(AffineExpr subscript) {
  if (auto dim = dyn_cast_if_present<AffineDimExpr>(subscript))
    return dim.getPosition();
  return std::nullopt;
}

static int64_t getConstant(AffineExpr subscript) {
  return cast<AffineConstantExpr>(subscript).getValue();
}

Spread Spread::whole(Value array) {
  return {array,
          getWholePoint(array.getContext(), getTensorType(array).getRank())};
}

Axes idx::getUsedAxes(ArrayRef<Spread> spreads) {
  Axes axes;
  for (const Spread &spread : spreads)
    for (AffineExpr subscript : spread.subscripts)
      if (std::optional<int64_t> axis = getAxis(subscript))
        axes.push_back(*axis);
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  return axes;
}

//===----------------------------------------------------------------------===//
// Domains
//===----------------------------------------------------------------------===//

bool Domain::staysWithin(AffineExpr subscript, Value array,
                         int64_t axis) const {
  int64_t extent = getTensorType(array).getDimSize(axis);
  std::optional<int64_t> walked = getAxis(subscript);
  if (!walked)
    return getConstant(subscript) >= 0 && getConstant(subscript) < extent;
  return isExtentOf(extents[*walked], array, axis) ||
         extents[*walked].getConstant().value_or(INT64_MAX) <= extent;
}

Spread Domain::trim(const Spread &spread) const {
  Spread trimmed = spread;
  Box box;
  for (AffineExpr &subscript : trimmed.subscripts) {
    if (std::optional<int64_t> axis = getAxis(subscript)) {
      box.addAxis(0, extents[*axis]);
    } else {
      box.addAxis(getConstant(subscript), 1);
      subscript = b.getAffineConstantExpr(0);
    }
  }
  if (!isAllOf(box, spread.array))
    trimmed.array = getSlice(b, spread.array, box);
  return trimmed;
}

Value Domain::createEmpty(ArrayRef<int64_t> axes, Type elementType) const {
  auto sizes = llvm::map_to_vector(
      axes, [&](int64_t axis) { return extents[axis].asFoldResult(b); });
  return tensor::EmptyOp::create(b, sizes, elementType);
}

Spread Domain::compute(ArrayRef<int64_t> axes, Type type,
                       ArrayRef<Spread> inputs, Body body) const {
  Spread result;
  Subscripts loops(extents.size());
  for (auto [loop, axis] : llvm::enumerate(axes)) {
    loops[axis] = b.getAffineDimExpr(loop);
    result.subscripts.push_back(b.getAffineDimExpr(axis));
  }

  SmallVector<Value> arrays;
  SmallVector<AffineMap> maps;
  for (const Spread &input : inputs) {
    if (!input.array)
      continue;
    auto [array, subscripts] = trim(input);
    for (AffineExpr &subscript : subscripts)
      subscript = subscript.replaceDims(loops);
    arrays.push_back(array);
    maps.push_back(AffineMap::get(axes.size(), 0, subscripts, b.getContext()));
  }
  maps.push_back(b.getMultiDimIdentityMap(axes.size()));

  auto emitBody = [&](OpBuilder &, Location, ValueRange arguments) {
    auto argument = arguments.begin();
    auto elements = llvm::map_to_vector(inputs, [&](const Spread &input) {
      if (input.array)
        return *argument++;
      AffineExpr counter = input.subscripts.front().replaceDims(loops);
      if (std::optional<int64_t> loop = getAxis(counter))
        return Value(linalg::IndexOp::create(b, *loop));
      return Int(getConstant(counter)).asIndex(b);
    });
    linalg::YieldOp::create(b, body(elements));
  };
  Value empty = createEmpty(axes, type);
  SmallVector<utils::IteratorType> iterators(axes.size(),
                                             utils::IteratorType::parallel);
  result.array = linalg::GenericOp::create(b, empty.getType(), arrays, empty,
                                           maps, iterators, emitBody)
                     .getResult(0);
  return result;
}

Spread Domain::broadcast(const Spread &spread, ArrayRef<int64_t> axes) const {
  Type type = spread.array ? getElementTypeOrSelf(spread.array)
                           : Type(b.getIndexType());
  return compute(axes, type, spread,
                 [](ValueRange elements) { return elements.front(); });
}

Value Domain::align(const Spread &spread, ArrayRef<int64_t> axes) const {
  Axes used = getUsedAxes(spread), walked, fixed;
  for (auto [position, subscript] : llvm::enumerate(spread.subscripts)) {
    if (std::optional<int64_t> axis = getAxis(subscript))
      walked.push_back(*axis);
    else
      fixed.push_back(position);
  }
  if (!spread.array || walked != used)
    return align(broadcast(spread, used), axes);

  Axes unused;
  for (auto [position, axis] : llvm::enumerate(axes))
    if (!llvm::is_contained(used, axis))
      unused.push_back(position);
  Value array = trim(spread).array;
  if (fixed == unused)
    return array;
  return insertUnitAxes(b, dropUnitAxes(b, array, fixed), unused);
}
