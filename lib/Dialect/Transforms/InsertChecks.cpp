//===- InsertChecks.cpp - Run-time checks of upstream's ops ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream's `RuntimeVerifiableOpInterface` has some of these, but its messages
// lack the values, and it lets a negative size or an overflow pass.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Arrays.h"
#include "Codegen/Diagnostics.h"
#include "Dialect/RT/RT.h"
#include "idx/Dialect/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::idx {
#define GEN_PASS_DEF_IDXINSERTCHECKSPASS
#include "idx/Dialect/Transforms/Passes.h.inc"
} // namespace mlir::idx

using namespace mlir;
using namespace mlir::idx;

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

/// Checks the elements `offset + i * step` of an axis, for `i` below `count`.
static void checkRange(ImplicitLocOpBuilder &b, Operation *op, size_t axis,
                       Int extent, Int offset, Int count, Int step) {
  // The last element's own position could overflow.
  Bool descends = slt(step, 0);
  Int room = select(descends, offset, extent - 1 - offset);
  Int distance = select(descends, 0 - step, step);
  Bool fits = ult(offset, extent) & slt(0, count) &
              ((step == 0) | !ult(udiv(room, umax(distance, 1)), count - 1));
  emitShapeCheck(b, op, fits | (count == 0),
                 "must stay within the extent %d of axis " + Twine(axis) +
                     ", but has the offset %d, size %d and stride %d",
                 {extent, offset, count, step});
}

/// Checks an access to one element or, if `accessed` is a vector of them, to a
/// box along the last axes.
static void checkAccess(ImplicitLocOpBuilder &b, Operation *op, Value memref,
                        ValueRange indices, Type accessed = {}) {
  ArrayRef<int64_t> sizes;
  if (isa_and_present<VectorType>(accessed) &&
      !isa<VectorType>(getElementTypeOrSelf(memref)))
    sizes = cast<VectorType>(accessed).getShape();
  for (auto [axis, index, extent] :
       llvm::enumerate(indices, getShape(b, memref))) {
    Int offset(b, index);
    size_t fromEnd = indices.size() - axis;
    if (fromEnd <= sizes.size())
      checkRange(b, op, axis, extent, offset, *(sizes.end() - fromEnd), 1);
    else
      emitShapeCheck(b, op, ult(offset, extent),
                     "index %d is out of range for axis " + Twine(axis) +
                         ": the valid range is [0, %d)",
                     {offset, extent});
  }
}

static void checkDivisor(ImplicitLocOpBuilder &b, Operation *op, Int divisor) {
  emitShapeCheck(b, op, slt(0, divisor),
                 "must have a positive divisor, but has %d", divisor);
}

static void check(ImplicitLocOpBuilder &b,
                  affine::AffineDelinearizeIndexOp op) {
  for (OpFoldResult extent : op.getEffectiveBasis())
    checkDivisor(b, op, Int(b, extent));
}

/// Checks the divisors of `map`, which may be symbols.
static void checkDivisors(ImplicitLocOpBuilder &b, Operation *op, AffineMap map,
                          ValueRange operands) {
  map.walkExprs([&](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary || expr.getKind() == AffineExprKind::Add ||
        expr.getKind() == AffineExprKind::Mul)
      return;
    Value divisor = affine::expandAffineExpr(
        b, b.getLoc(), binary.getRHS(), operands.take_front(map.getNumDims()),
        operands.drop_front(map.getNumDims()));
    if (divisor)
      checkDivisor(b, op, Int(b, divisor));
  });
}

static void check(ImplicitLocOpBuilder &b, affine::AffineForOp op) {
  checkDivisors(b, op, op.getLowerBoundMap(), op.getLowerBoundOperands());
  checkDivisors(b, op, op.getUpperBoundMap(), op.getUpperBoundOperands());
}

static void check(ImplicitLocOpBuilder &b, affine::AffineParallelOp op) {
  checkDivisors(b, op, op.getLowerBoundsMap(), op.getLowerBoundsOperands());
  checkDivisors(b, op, op.getUpperBoundsMap(), op.getUpperBoundsOperands());
}

static void check(ImplicitLocOpBuilder &b, affine::AffineIfOp op) {
  IntegerSet set = op.getIntegerSet();
  checkDivisors(b, op,
                AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                               set.getConstraints(), b.getContext()),
                op.getOperands());
}

template <typename Op>
static void checkAffineAccess(ImplicitLocOpBuilder &b, Op op, Type accessed) {
  checkDivisors(b, op, op.getAffineMap(), op.getMapOperands());
  if (auto indices = affine::expandAffineMap(b, b.getLoc(), op.getAffineMap(),
                                             op.getMapOperands()))
    checkAccess(b, op, op.getMemRef(), *indices, accessed);
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

static Int getRank(ImplicitLocOpBuilder &b, Value memref) {
  return {b, b.createOrFold<memref::RankOp>(memref)};
}

static Int getExtent(ImplicitLocOpBuilder &b, Value memref, int64_t axis) {
  return {b, b.createOrFold<memref::DimOp>(memref, axis)};
}

static void check(ImplicitLocOpBuilder &b, memref::DimOp op) {
  Int axis(b, op.getIndex()), rank = getRank(b, op.getSource());
  emitShapeCheck(b, op, ult(axis, rank),
                 "must have an axis below the rank %d, but has %d",
                 {rank, axis});
}

static void check(ImplicitLocOpBuilder &b, memref::SubViewOp op) {
  for (auto [axis, extent, offset, size, stride] :
       llvm::enumerate(getShape(b, op.getSource()), op.getMixedOffsets(),
                       op.getMixedSizes(), op.getMixedStrides()))
    checkRange(b, op, axis, extent, Int(b, offset), Int(b, size),
               Int(b, stride));
}

/// Checks that the extents `parts` hold `count` elements.
static void checkProduct(ImplicitLocOpBuilder &b, Operation *op, Int count,
                         ArrayRef<Int> parts) {
  Bool hasZero = false, divides = true;
  Int rest = count;
  for (Int part : parts) {
    emitShapeCheck(b, op, !slt(part, 0),
                   "must have no negative extent, but has %d", part);
    // Unlike a product, these cannot overflow.
    hasZero = hasZero | (part == 0);
    divides = divides & (urem(rest, umax(part, 1)) == 0);
    rest = udiv(rest, umax(part, 1));
  }
  emitShapeCheck(b, op,
                 (hasZero & (count == 0)) | (divides & (rest == 1) & !hasZero),
                 "must keep the number of elements, %d, but has extents for %d",
                 {count, product(parts)});
}

static void check(ImplicitLocOpBuilder &b, memref::ExpandShapeOp op) {
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  for (auto [extent, group] :
       llvm::zip(getShape(b, op.getSrc()), op.getReassociationIndices()))
    checkProduct(b, op, extent, llvm::map_to_vector(group, [&](int64_t axis) {
                   return Int(b, sizes[axis]);
                 }));
}

static void check(ImplicitLocOpBuilder &b, memref::CollapseShapeOp op) {
  if (op.getSrcType().getLayout().isIdentity())
    return;
  Shape shape = getShape(b, op.getSrc());
  Shape strides = getLayout(b, op.getSrc(), shape).strides;
  Bool isEmpty = product(shape) == 0;
  for (ArrayRef<int64_t> group : op.getReassociationIndices()) {
    // The first axis on which a step is taken may have any stride.
    Bool isFirst = true;
    Int wanted = 0;
    for (int64_t axis : llvm::reverse(group)) {
      Bool isUnit = shape[axis] == 1;
      emitShapeCheck(b, op,
                     isEmpty | isFirst | isUnit | (strides[axis] == wanted),
                     "must have the stride %d on axis " + Twine(axis) +
                         " to join it to the next, but has %d",
                     {wanted, strides[axis]});
      wanted = select(isUnit, wanted, strides[axis] * shape[axis]);
      isFirst = isFirst & isUnit;
    }
  }
}

/// Checks that an extent is the one that the result's type has, if any.
static void checkStaticExtent(ImplicitLocOpBuilder &b, Operation *op,
                              size_t axis, int64_t wanted, Int found) {
  if (ShapedType::isStatic(wanted))
    emitShapeCheck(b, op, found == wanted,
                   "must have the extent %d on axis " + Twine(axis) +
                       ", as its type says, but has %d",
                   {wanted, found});
}

static void check(ImplicitLocOpBuilder &b, memref::ReshapeOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || !op.getSource().getType().hasRank())
    return;
  Shape extents;
  for (auto [axis, wanted] : llvm::enumerate(type.getShape())) {
    auto extent =
        memref::LoadOp::create(b, op.getShape(), Int(axis).asIndex(b));
    extents.emplace_back(b, getValueOrCreateCastToIndexLike(
                                b, b.getLoc(), b.getIndexType(), extent));
    checkStaticExtent(b, op, axis, wanted, extents.back());
  }
  checkProduct(b, op, product(getShape(b, op.getSource())), extents);
}

static void checkCastLayout(ImplicitLocOpBuilder &b, memref::CastOp op,
                            MemRefType type) {
  Shape shape = getShape(b, op.getSource());
  Layout layout = getLayout(b, op.getSource(), shape);
  Bool isEmpty = product(shape) == 0;
  auto [strides, offset] = type.getStridesAndOffset();
  if (ShapedType::isStatic(offset))
    emitShapeCheck(b, op, isEmpty | (layout.offset == offset),
                   "must have the offset %d, as its type says, but has %d",
                   {offset, layout.offset});
  bool isDense = type.getLayout().isIdentity();
  for (auto [axis, stride, dense] :
       llvm::enumerate(strides, getDenseStrides(shape))) {
    if (!isDense && ShapedType::isDynamic(stride))
      continue;
    Int wanted = isDense ? dense : stride, found = layout.strides[axis];
    emitShapeCheck(b, op, isEmpty | (shape[axis] == 1) | (found == wanted),
                   "must have the stride %d on axis " + Twine(axis) +
                       ", as its type says, but has %d",
                   {wanted, found});
  }
}

static void check(ImplicitLocOpBuilder &b, memref::CastOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type)
    return;
  Int rank = getRank(b, op.getSource());
  emitShapeCheck(b, op, rank == type.getRank(),
                 "must have the rank %d, as its type says, but has %d",
                 {type.getRank(), rank});
  for (auto [axis, wanted] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(wanted))
      checkStaticExtent(b, op, axis, wanted,
                        getExtent(b, op.getSource(), axis));
  auto source = dyn_cast<MemRefType>(op.getSource().getType());
  if (source && source.getLayout() != type.getLayout() && source.isStrided() &&
      type.isStrided())
    checkCastLayout(b, op, type);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Returns whether `flags`, or any lane of it, is true.
static Bool isAnyTrue(ImplicitLocOpBuilder &b, Value flags) {
  auto type = dyn_cast<VectorType>(flags.getType());
  if (!type)
    return {b, flags};
  Bool any = false;
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  for (int64_t lane : llvm::seq(type.getNumElements()))
    any = any | Bool(b, vector::ExtractOp::create(b, flags,
                                                  delinearize(lane, strides)));
  return any;
}

enum class Division { Unsigned, SignedQuotient, SignedRemainder };

/// A kernel goes on after an error, so a bad divisor also becomes 1.
static void checkDivision(ImplicitLocOpBuilder &b, Operation *op,
                          Division kind) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  APInt known;
  if (matchPattern(divisor, m_ConstantInt(&known)) && !known.isZero() &&
      !known.isAllOnes())
    return;
  Type type = divisor.getType(), scalarType = getElementTypeOrSelf(type);
  unsigned bits = scalarType.isIndex() ? IndexType::kInternalStorageBitWidth
                                       : scalarType.getIntOrFloatBitWidth();
  auto getConstant = [&](const APInt &value) -> Value {
    TypedAttr scalar = b.getIntegerAttr(scalarType, value);
    auto vector = dyn_cast<VectorType>(type);
    return arith::ConstantOp::create(
        b, vector ? DenseElementsAttr::get(vector, Attribute(scalar)) : scalar);
  };
  auto equals = [&](Value value, const APInt &other) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value,
                                 getConstant(other));
  };

  Value isBad = equals(divisor, APInt::getZero(bits));
  emitShapeCheck(b, op, !isAnyTrue(b, isBad), "must not divide by 0", {});
  if (kind != Division::Unsigned) {
    Value isLeast = equals(dividend, APInt::getSignedMinValue(bits));
    Value overflows = arith::AndIOp::create(
        b, isLeast, equals(divisor, APInt::getAllOnes(bits)));
    // The remainder is then 0, but the processor traps all the same.
    if (kind == Division::SignedQuotient)
      emitShapeCheck(b, op, !isAnyTrue(b, overflows),
                     "must not divide the least integer of " + Twine(bits) +
                         " bits by -1",
                     {});
    isBad = arith::OrIOp::create(b, isBad, overflows);
  }
  op->setOperand(1, arith::SelectOp::create(
                        b, isBad, getConstant(APInt(bits, 1)), divisor));
}

static void checkSteps(ImplicitLocOpBuilder &b, LoopLikeOpInterface op) {
  auto loop = dyn_cast<scf::ForOp>(*op);
  bool isUnsigned = loop && loop.getUnsignedCmp();
  for (OpFoldResult written :
       op.getLoopSteps().value_or(SmallVector<OpFoldResult>())) {
    if (getConstantIntValue(written).value_or(0) > 0)
      continue;
    Int step(b, getValueOrCreateCastToIndexLike(
                    b, b.getLoc(), b.getIndexType(),
                    getValueOrCreateConstantIndexOp(b, b.getLoc(), written)));
    emitShapeCheck(b, op, isUnsigned ? step != 0 : slt(0, step),
                   "must have a positive step, but has %d", step);
  }
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static void insertChecks(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  TypeSwitch<Operation *>(op)
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>([&](auto access) {
        checkAccess(b, op, access.getMemref(), access.getIndices());
      })
      .Case<affine::AffineLoadOp, affine::AffineVectorLoadOp>(
          [&](auto load) { checkAffineAccess(b, load, load.getType()); })
      .Case<affine::AffineStoreOp, affine::AffineVectorStoreOp>(
          [&](auto store) {
            checkAffineAccess(b, store, store.getValue().getType());
          })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
        checkAccess(b, op, access.getBase(), access.getIndices(),
                    access.getVectorType());
      })
      .Case<scf::ForOp, scf::ForallOp, scf::ParallelOp>(
          [&](auto loop) { checkSteps(b, loop); })
      .Case<affine::AffineApplyOp, affine::AffineMaxOp, affine::AffineMinOp>(
          [&](auto apply) {
            checkDivisors(b, op, apply.getMap(), apply.getMapOperands());
          })
      .Case<affine::AffineDelinearizeIndexOp, affine::AffineForOp,
            affine::AffineIfOp, affine::AffineParallelOp, memref::CastOp,
            memref::CollapseShapeOp, memref::DimOp, memref::ExpandShapeOp,
            memref::ReshapeOp, memref::SubViewOp>(
          [&](auto typed) { check(b, typed); })
      .Case<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp,
            index::CeilDivUOp, index::DivUOp, index::RemUOp>(
          [&](auto) { checkDivision(b, op, Division::Unsigned); })
      .Case<arith::CeilDivSIOp, arith::DivSIOp, arith::FloorDivSIOp,
            index::CeilDivSOp, index::DivSOp, index::FloorDivSOp>(
          [&](auto) { checkDivision(b, op, Division::SignedQuotient); })
      .Case<arith::RemSIOp, index::RemSOp>(
          [&](auto) { checkDivision(b, op, Division::SignedRemainder); });
}

/// Returns whether the lowerings let code in the regions of `op` fail the call.
static bool canHoldChecks(Operation *op) {
  return isa_and_present<affine::AffineDialect, func::FuncDialect,
                         linalg::LinalgDialect, scf::SCFDialect>(
      op->getDialect());
}

namespace {
struct IdxInsertChecksPass
    : idx::impl::IdxInsertChecksPassBase<IdxInsertChecksPass> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk<WalkOrder::PreOrder>([](Operation *op) {
        // Tensors that are left are for a later pass to diagnose.
        if (!op->hasAttr(rt::kHostAttrName) &&
            llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
          insertChecks(op);
        return canHoldChecks(op) ? WalkResult::advance() : WalkResult::skip();
      });
  }
};
} // namespace
