//===- Movements.cpp - Lowers StableHLO's ops that move elements ----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Codegen/Scalars.h"
#include "Conversion/Import/Common/Coordinates.h"
#include "Conversion/Import/Stablehlo/Elements.h"
#include "Conversion/Import/Stablehlo/Rewrites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::hlo;

namespace {
/// The lowering of an op with static shapes. Each of its ways returns null,
/// having emitted nothing, if the op is not as StableHLO says.
struct Movement {
  Movement(Operation *op, PatternRewriter &rewriter)
      : op(op), rewriter(rewriter), b(op->getLoc(), rewriter),
        type(getTensorType(op->getResult(0))),
        domain{b, Shape(type.getShape())} {}

  Value lowerBroadcast();
  Value lowerConcatenate();
  Value lowerConstant();
  Value lowerDynamicSlice();
  Value lowerIota();
  Value lowerPad();
  Value lowerReshape();
  Value lowerReverse();
  Value lowerSlice();
  Value lowerTranspose();

  Axes getList(StringRef name) const {
    return getIntegers(op->getAttr(name)).value_or(Axes{-1});
  }

  /// Returns the one operand, if it has the result's elements.
  Value getSource() const {
    return op->getNumOperands() == 1 && hasElements(op->getOperand(0))
               ? op->getOperand(0)
               : Value();
  }

  bool hasElements(Value array) const {
    return getElementTypeOrSelf(array) == type.getElementType();
  }

  /// Returns the source with its axes along `axes` of the result.
  Value rearrange(ArrayRef<int64_t> axes);
  Value fill(Attribute element);

  Operation *op;
  PatternRewriter &rewriter;
  ImplicitLocOpBuilder b;
  RankedTensorType type;
  Domain domain;
};
} // namespace

//===----------------------------------------------------------------------===//
// New elements
//===----------------------------------------------------------------------===//

Value Movement::fill(Attribute element) {
  Type elementType = type.getElementType();
  auto create = [&](ValueRange) {
    return createElement(b, element, elementType);
  };
  // Upstream has constants only of signless integers.
  if (elementType != getSignless(elementType) || isa<ComplexType>(elementType))
    return domain.compute(domain.getAxes(), elementType, {}, create).array;
  return arith::ConstantOp::create(b, DenseElementsAttr::get(type, element));
}

Value Movement::lowerConstant() {
  if (Attribute element = findElement(op->getResult(0)))
    return fill(element);
  auto value = op->getAttrOfType<ElementsAttr>("value");
  if (!value || value.getType() != type)
    return {};
  Type signless = getSignless(type.getElementType());
  if (signless == type.getElementType())
    return arith::ConstantOp::create(b, value);
  auto dense = dyn_cast<DenseElementsAttr>(value);
  if (!dense)
    return {};
  Value bits = arith::ConstantOp::create(b, dense.bitcast(signless));
  auto cast = [&](ValueRange x) {
    return fromSignless(b, x[0], type.getElementType());
  };
  return domain.compute(type.getElementType(), Spread::whole(bits), cast).array;
}

Value Movement::lowerIota() {
  auto axis = getAxisAttr(op, "iota_dimension", type.getRank());
  Type elementType = type.getElementType();
  if (!axis || !isComputable(elementType))
    return {};
  auto convert = [&](ValueRange counter) {
    Value integer = arith::IndexCastOp::create(b, b.getI64Type(), counter[0]);
    return emitConversion(b, integer, elementType);
  };
  Spread counter = Spread::count(b.getAffineDimExpr(*axis));
  return domain.compute(domain.getAxes(), elementType, counter, convert).array;
}

//===----------------------------------------------------------------------===//
// All elements, in another place
//===----------------------------------------------------------------------===//

Value Movement::rearrange(ArrayRef<int64_t> axes) {
  Value source = getSource();
  if (!source || llvm::size(axes) != getTensorType(source).getRank() ||
      !areDistinctAxes(axes, type.getRank()))
    return {};
  Spread spread{source, {}};
  for (auto [axis, extent] :
       llvm::zip_equal(axes, getTensorType(source).getShape())) {
    if (extent != 1 && extent != type.getDimSize(axis))
      return {};
    spread.subscripts.push_back(extent == 1 ? b.getAffineConstantExpr(0)
                                            : b.getAffineDimExpr(axis));
  }
  if (Attribute element = findElement(source))
    return fill(element);
  // Where only axes of 1 are added, that makes a view.
  if (getTensorType(source).getNumElements() == type.getNumElements() &&
      type.getNumElements() != 0)
    return domain.align(spread, domain.getAxes());
  return domain.broadcast(spread, domain.getAxes()).array;
}

Value Movement::lowerBroadcast() {
  return rearrange(getList("broadcast_dimensions"));
}

Value Movement::lowerTranspose() {
  Axes permutation = getList("permutation");
  if (!areDistinctAxes(permutation, llvm::size(permutation)))
    return {};
  return rearrange(invertPermutationVector(permutation));
}

Value Movement::lowerReshape() {
  Value source = getSource();
  if (!source ||
      getTensorType(source).getNumElements() != type.getNumElements())
    return {};
  Value flat = flatten(b, source);
  if (type.getRank() == 0)
    return dropUnitAxes(b, flat, 0);
  return b.createOrFold<tensor::ExpandShapeOp>(type, flat,
                                               groupAllAxes(type.getRank()));
}

Value Movement::lowerReverse() {
  Value source = getSource();
  Axes reversed = getList("dimensions");
  if (!source || source.getType() != type ||
      !areDistinctAxes(reversed, type.getRank()))
    return {};
  SmallVector<Attribute> slices(
      reversed.size(),
      SliceAttr::get(b.getContext(), std::nullopt, std::nullopt, -1));
  Value dest = domain.createEmpty(domain.getAxes(), type.getElementType());
  return StridedSliceGradOp::create(b, source, ValueRange(), dest,
                                    b.getArrayAttr(slices),
                                    b.getDenseI64ArrayAttr(reversed),
                                    /*squeeze=*/nullptr)
      .getResult();
}

Value Movement::lowerConcatenate() {
  std::optional<int64_t> axis = getAxisAttr(op, "dimension", type.getRank());
  if (!axis || op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperands(), [&](Value piece) {
        return getTensorType(piece).getRank() == type.getRank();
      }))
    return {};
  return tensor::ConcatOp::create(b, type, *axis, op->getOperands());
}

//===----------------------------------------------------------------------===//
// Parts
//===----------------------------------------------------------------------===//

Value Movement::lowerSlice() {
  Value source = getSource();
  Axes starts = getList("start_indices"), steps = getList("strides");
  if (!source ||
      !llvm::all_equal({type.getRank(), getTensorType(source).getRank(),
                        llvm::size(starts), llvm::size(steps)}) ||
      llvm::any_of(llvm::concat<int64_t>(starts, steps),
                   [](int64_t number) { return number < 0; }))
    return {};
  if (type.getNumElements() == 0)
    return domain.createEmpty(domain.getAxes(), type.getElementType());
  return tensor::ExtractSliceOp::create(b, type, source, ValueRange(),
                                        ValueRange(), ValueRange(), starts,
                                        type.getShape(), steps);
}

Value Movement::lowerDynamicSlice() {
  if (op->getNumOperands() != type.getRank() + 1)
    return {};
  Value table = op->getOperand(0);
  if (!hasElements(table) || getTensorType(table).getRank() != type.getRank())
    return {};
  SmallVector<Coordinate> coordinates;
  for (auto [axis, start] : llvm::enumerate(op->getOperands().drop_front())) {
    int64_t window = type.getDimSize(axis);
    if (getTensorType(start).getRank() != 0 || isMask(start) ||
        !getElementTypeOrSelf(start).isInteger() ||
        window > getTensorType(table).getDimSize(axis))
      return {};
    coordinates.push_back(
        {Start::absorb(Trace(Spread::whole(start)), table, axis, window),
         b.getAffineDimExpr(axis)});
  }
  return Restatement(domain, domain.getAxes(), table, coordinates,
                     OutOfBounds::Clamp)
      .createGather({});
}

FailureOr<SmallVector<Padding>> hlo::getPadding(Operation *op,
                                                PatternRewriter &rewriter) {
  if (!isStablehlo(op, "pad", 2) || failed(checkIsData(op, rewriter)))
    return failure();
  RankedTensorType from = getTensorType(op->getOperand(0));
  RankedTensorType to = getTensorType(op->getResult(0));
  auto lists = llvm::map_to_vector(
      ArrayRef<StringRef>{"edge_padding_low", "edge_padding_high",
                          "interior_padding"},
      [&](StringRef name) {
        return getIntegers(op->getAttr(name)).value_or(Axes());
      });
  if (!from.hasStaticShape() || !to.hasStaticShape() ||
      from.getElementType() != to.getElementType() ||
      op->getOperand(1).getType() != to.clone(ArrayRef<int64_t>()) ||
      !llvm::all_equal({from.getRank(), to.getRank(), llvm::size(lists[0]),
                        llvm::size(lists[1]), llvm::size(lists[2])}))
    return failure();

  SmallVector<Padding> paddings;
  for (auto [count, extent, low, high, gap] : llvm::zip_equal(
           from.getShape(), to.getShape(), lists[0], lists[1], lists[2])) {
    std::optional<int64_t> span =
        llvm::checkedMulAdd(std::max<int64_t>(count - 1, 0), gap, count);
    // Small enough that no sum of them overflows.
    auto isSmall = [](int64_t number) { return llvm::isInt<60>(number); };
    if (gap < 0 || !span ||
        !llvm::all_of(Axes{*span, low, high, gap}, isSmall) ||
        low + *span + high != extent)
      return failure();
    paddings.push_back({low, high, gap + 1, *span});
  }
  return paddings;
}

Value Movement::lowerPad() {
  FailureOr<SmallVector<Padding>> paddings = getPadding(op, rewriter);
  if (failed(paddings))
    return {};
  // A negative edge cuts off what is first padded without it.
  Domain padded{b, {}};
  Box kept;
  Axes starts, steps;
  for (auto [extent, axis] : llvm::zip_equal(type.getShape(), *paddings)) {
    starts.push_back(std::max<int64_t>(axis.low, 0));
    steps.push_back(axis.step);
    padded.extents.push_back(starts.back() + axis.span +
                             std::max<int64_t>(axis.high, 0));
    kept.addAxis(starts.back() - axis.low, extent);
  }
  Value source = op->getOperand(0);
  Value result =
      padded.broadcast(Spread::whole(op->getOperand(1)), padded.getAxes())
          .array;
  if (getTensorType(source).getNumElements() != 0)
    result = tensor::InsertSliceOp::create(
        b, result.getType(), source, result, ValueRange(), ValueRange(),
        ValueRange(), starts, getTensorType(source).getShape(), steps);
  return isAllOf(kept, result) ? result : getSlice(b, result, kept);
}

void hlo::populateMovementPatterns(RewritePatternSet &patterns) {
  auto add = [&](StringRef name, Value (Movement::*lower)()) {
    auto rewrite = [=](Operation *op, PatternRewriter &rewriter) {
      if (op->getNumResults() != 1 || failed(checkIsData(op, rewriter)))
        return failure();
      for (Type type :
           llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
        if (!cast<ShapedType>(type).hasStaticShape())
          return rewriter.notifyMatchFailure(op, "its shapes must be static");
      Value result = (Movement(op, rewriter).*lower)();
      if (result)
        replaceAndPrune(rewriter, op, result);
      return success(result != nullptr);
    };
    addPattern(patterns, "stablehlo." + name, rewrite);
  };
  add("broadcast_in_dim", &Movement::lowerBroadcast);
  add("concatenate", &Movement::lowerConcatenate);
  add("constant", &Movement::lowerConstant);
  add("dynamic_slice", &Movement::lowerDynamicSlice);
  add("iota", &Movement::lowerIota);
  add("pad", &Movement::lowerPad);
  add("reshape", &Movement::lowerReshape);
  add("reverse", &Movement::lowerReverse);
  add("slice", &Movement::lowerSlice);
  add("transpose", &Movement::lowerTranspose);
}
