//===- Trace.cpp - Where the elements of an array come from ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Import/Common/Trace.h"

#include "Conversion/Import/Common/Foreign.h"
#include "Dialect/IR/Extents.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::idx;

static ArrayRef<int64_t> getExtents(Value tensor) {
  return getTensorType(tensor).getShape();
}

/// Returns whether every integer of the type `from` is one of `to`.
static bool widens(Type from, Type to) {
  if (!from.isIntOrIndex() || !to.isIntOrIndex() || from.isInteger(1))
    return false;
  auto getBits = [](Type type) {
    return (type.isIndex() ? 64 : type.getIntOrFloatBitWidth()) -
           (type.isUnsignedInteger() ? 0 : 1);
  };
  return getBits(from) <= getBits(to) &&
         (from.isUnsignedInteger() || !to.isUnsignedInteger());
}

//===----------------------------------------------------------------------===//
// Going back
//===----------------------------------------------------------------------===//

Trace::Trace(Value value, Subscripts point, Block *body)
    : value(value), point(std::move(point)), body(body) {
  do {
    if (isa<TensorType>(this->value.getType()))
      stored = {this->value, this->point};
  } while (step());
  if (AffineExpr counter = getCounter())
    stored = Spread::count(counter);
}

bool Trace::moveTo(Value source, Subscripts subscripts) {
  if (!isDataTensor(source.getType()) && !isElement(source.getType()))
    return false;
  value = source;
  point = std::move(subscripts);
  return true;
}

bool Trace::stepToArgument(BlockArgument argument) {
  if (argument.getOwner() != body)
    return false;
  auto op = cast<linalg::LinalgOp>(body->getParentOp());
  OpOperand *input = op.getMatchingOpOperand(argument);
  if (!op.isDpsInput(input))
    return false;
  Subscripts subscripts;
  for (AffineExpr subscript : op.getMatchingIndexingMap(input).getResults()) {
    if (!isa<AffineDimExpr, AffineConstantExpr>(subscript))
      return false;
    subscripts.push_back(subscript.replaceDims(point));
  }
  return moveTo(input->get(), subscripts);
}

bool Trace::stepIntoBody(OpResult result) {
  auto op = cast<linalg::LinalgOp>(result.getOwner());
  AffineMap map = op.getIndexingMapMatchingResult(result);
  if (!op.hasPureTensorSemantics() || !map.isPermutation())
    return false;
  Subscripts loops(point.size());
  for (auto [axis, subscript] : llvm::enumerate(point))
    loops[map.getDimPosition(axis)] = subscript;
  body = op.getBlock();
  return moveTo(body->getTerminator()->getOperand(result.getResultNumber()),
                loops);
}

bool Trace::stepToExtracted(Value tensor, ValueRange indices) {
  if (tensor.getParentBlock() == body)
    return false;
  Subscripts subscripts;
  for (auto [index, extent] : llvm::zip_equal(indices, getExtents(tensor))) {
    Trace trace(index, point, body);
    // A constant that is out of range is for the extraction to report.
    std::optional<int64_t> constant = trace.getInteger();
    if (!trace.getCounter() ||
        (constant && (*constant < 0 || *constant >= extent)))
      return false;
    subscripts.push_back(trace.getCounter());
  }
  return moveTo(tensor, subscripts);
}

bool Trace::stepToReshaped(Value source) {
  auto isLong = [](int64_t extent) { return extent != 1; };
  if (!llvm::equal(llvm::make_filter_range(getExtents(source), isLong),
                   llvm::make_filter_range(getExtents(value), isLong)))
    return false;
  Subscripts subscripts;
  size_t axis = 0;
  for (int64_t extent : getExtents(source)) {
    while (extent != 1 && getExtents(value)[axis] == 1)
      ++axis;
    subscripts.push_back(extent == 1
                             ? getAffineConstantExpr(0, value.getContext())
                             : point[axis++]);
  }
  return moveTo(source, subscripts);
}

bool Trace::stepToBroadcast(Operation *op) {
  Value source = op->getOperand(0);
  std::optional<Axes> axes = getIntegers(op->getAttr("broadcast_dimensions"));
  if (!axes || axes->size() != getExtents(source).size() ||
      !areDistinctAxes(*axes, point.size()))
    return false;
  Subscripts subscripts;
  for (auto [axis, extent] : llvm::zip_equal(*axes, getExtents(source))) {
    if (extent != 1 && extent != getExtents(value)[axis])
      return false;
    subscripts.push_back(
        extent == 1 ? getAffineConstantExpr(0, op->getContext()) : point[axis]);
  }
  return moveTo(source, subscripts);
}

bool Trace::stepToPiece(ValueRange pieces, int64_t axis) {
  auto position = dyn_cast<AffineConstantExpr>(point[axis]);
  if (!position)
    return false;
  int64_t rest = position.getValue();
  for (Value piece : pieces) {
    if (getExtents(piece).size() != point.size() ||
        ShapedType::isDynamic(getExtents(piece)[axis]))
      return false;
    if (rest < getExtents(piece)[axis]) {
      Subscripts subscripts = point;
      subscripts[axis] = getAffineConstantExpr(rest, piece.getContext());
      return moveTo(piece, subscripts);
    }
    rest -= getExtents(piece)[axis];
  }
  return false;
}

bool Trace::stepToInserted(Operation *op) {
  auto insert = cast<tensor::InsertSliceOp>(op);
  Value source = insert.getSource(), dest = insert.getDest();
  if (!insert.hasUnitStride() || getExtents(source).size() != point.size())
    return false;
  Subscripts subscripts = point;
  for (auto [axis, offset, size] :
       llvm::enumerate(insert.getStaticOffsets(), insert.getStaticSizes())) {
    if (offset == 0 && haveSameExtent(source, axis, dest, axis))
      continue;
    auto position = dyn_cast<AffineConstantExpr>(point[axis]);
    if (!position || ShapedType::isDynamicShape({offset, size}))
      return false;
    if (position.getValue() < offset || position.getValue() - offset >= size)
      return moveTo(dest, point);
    subscripts[axis] = position - offset;
  }
  return moveTo(source, subscripts);
}

bool Trace::step() {
  Operation *op = getOp();
  if (!op)
    return stepToArgument(cast<BlockArgument>(value));
  if (isa<linalg::LinalgOp>(op))
    return stepIntoBody(cast<OpResult>(value));
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return stepToExtracted(extract.getTensor(), extract.getIndices());
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return stepToPiece(concat.getInputs(), concat.getDim());
  if (isa<tensor::InsertSliceOp>(op))
    return stepToInserted(op);
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) ||
      isStablehlo(op, "reshape", 1))
    return stepToReshaped(op->getOperand(0));
  if (isStablehlo(op, "broadcast_in_dim", 1))
    return stepToBroadcast(op);
  if (isStablehlo(op, "concatenate", op->getNumOperands())) {
    std::optional<int64_t> axis = getAxisAttr(op, "dimension", point.size());
    return axis && stepToPiece(op->getOperands(), *axis);
  }
  bool isCast = isa<arith::ExtSIOp, arith::IndexCastOp>(op) ||
                (isStablehlo(op, "convert", 1) &&
                 getExtents(op->getOperand(0)) == getExtents(value));
  return isCast &&
         widens(getElementTypeOrSelf(op->getOperand(0)),
                getElementTypeOrSelf(value)) &&
         moveTo(op->getOperand(0), point);
}

//===----------------------------------------------------------------------===//
// What was found
//===----------------------------------------------------------------------===//

static Trace::Kind getStablehloKind(Operation *op) {
  using Kind = Trace::Kind;
  auto [kind, numOperands] =
      StringSwitch<std::pair<Kind, unsigned>>(getStablehloName(op))
          .Case("add", {Kind::Add, 2})
          .Case("and", {Kind::And, 2})
          .Case("clamp", {Kind::Clamp, 3})
          .Case("maximum", {Kind::Max, 2})
          .Case("minimum", {Kind::Min, 2})
          .Case("select", {Kind::Select, 3})
          .Default({Kind::Other, 2});
  if (!isStablehlo(op, getStablehloName(op), numOperands))
    return Kind::Other;
  for (Value operand : op->getOperands())
    if (!isDataTensor(operand.getType()) ||
        (!getExtents(operand).empty() &&
         getExtents(operand) != getExtents(op->getResult(0))))
      return Kind::Other;
  if (getStablehloName(op) != "compare")
    return kind;
  return StringSwitch<Kind>(getCase(op->getAttr("comparison_direction")))
      .Case("GE", Kind::GreaterOrEqual)
      .Case("LT", Kind::Less)
      .Case("LE", Kind::LessOrEqual)
      .Default(Kind::Other);
}

Trace::Kind Trace::getKind() const {
  if (!getOp())
    return Kind::Other;
  if (isSelectCall(getOp()))
    return Kind::Select;
  return TypeSwitch<Operation *, Kind>(getOp())
      .Case([](arith::AddIOp) { return Kind::Add; })
      .Case([](arith::MaxSIOp) { return Kind::Max; })
      .Case([](arith::MinSIOp) { return Kind::Min; })
      .Case([](arith::SelectOp) { return Kind::Select; })
      .Case([](arith::CmpIOp op) {
        if (op.getPredicate() == arith::CmpIPredicate::sge)
          return Kind::GreaterOrEqual;
        return op.getPredicate() == arith::CmpIPredicate::slt ? Kind::Less
                                                              : Kind::Other;
      })
      .Default(getStablehloKind);
}

Trace Trace::operator[](unsigned operand) const {
  Value source = getOp()->getOperand(operand);
  bool isOneElement =
      isa<TensorType>(source.getType()) && getExtents(source).empty();
  return {source, isOneElement ? Subscripts() : point, body};
}

Attribute Trace::getElement() const {
  Attribute constant;
  if (isStablehlo(getOp(), "constant", 0))
    constant = getOp()->getAttr("value");
  else
    matchPattern(value, m_Constant(&constant));
  if (!isa<TensorType>(value.getType()))
    return constant;

  auto dense = dyn_cast_if_present<DenseElementsAttr>(constant);
  if (!dense || dense.getType() != value.getType() || dense.empty())
    return {};
  if (dense.isSplat())
    return dense.getSplatValue<Attribute>();
  SmallVector<uint64_t> position;
  for (AffineExpr subscript : point)
    if (auto fixed = dyn_cast<AffineConstantExpr>(subscript))
      position.push_back(fixed.getValue());
  return ElementsAttr::isValidIndex(dense.getType(), position)
             ? dense.getValues<Attribute>()[position]
             : Attribute();
}

std::optional<int64_t> Trace::getInteger() const {
  // JAX limits the bounds of a clamp to the type of its indices in this way.
  if (isStablehlo(getOp(), "minimum", 2) && getKind() == Kind::Min) {
    std::optional<int64_t> lhs = (*this)[0].getInteger();
    std::optional<int64_t> rhs = lhs ? (*this)[1].getInteger() : std::nullopt;
    return rhs ? std::min(lhs, rhs) : std::nullopt;
  }
  auto integer = dyn_cast_if_present<IntegerAttr>(getElement());
  if (!integer || integer.getType().isInteger(1))
    return std::nullopt;
  return APSInt(integer.getValue(), integer.getType().isUnsignedInteger())
      .tryExtValue();
}

AffineExpr Trace::getCounter() const {
  if (std::optional<int64_t> constant = getInteger())
    return getAffineConstantExpr(*constant, value.getContext());
  if (auto index = dyn_cast_if_present<linalg::IndexOp>(getOp()))
    return index->getBlock() == body ? point[index.getDim()] : AffineExpr();
  if (!isStablehlo(getOp(), "iota", 0))
    return {};
  auto axis = getAxisAttr(getOp(), "iota_dimension", point.size());
  auto type = dyn_cast<IntegerType>(getElementTypeOrSelf(value));
  if (!axis || !type ||
      !llvm::isIntN(type.getWidth(), getExtents(value)[*axis]))
    return {};
  return point[*axis];
}

static bool isZeroElement(Attribute element) {
  if (auto parts = dyn_cast_if_present<ArrayAttr>(element))
    return llvm::all_of(parts, isZeroElement);
  if (auto real = dyn_cast_if_present<FloatAttr>(element))
    return real.getValue().bitcastToAPInt().isZero();
  return element && matchPattern(element, m_Zero());
}

bool Trace::isZero() const { return isZeroElement(getElement()); }

bool Trace::isExtentOf(Value array, int64_t axis) const {
  if (std::optional<int64_t> constant = getInteger())
    return *constant >= 0 && idx::isExtentOf(*constant, array, axis);
  ImplicitLocOpBuilder unused(value.getLoc(), value.getContext());
  return value.getType().isIndex() &&
         idx::isExtentOf(Int(unused, value), array, axis);
}
