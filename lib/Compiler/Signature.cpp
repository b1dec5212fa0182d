//===- Signature.cpp - What callers see of a function ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Compiler/Signature.h"

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::idx;

static_assert(IDX_MAX_RANK == kMaxRank && IDX_DYNAMIC == ShapedType::kDynamic);

/// Returns the C API's name for `type`, if it has one.
static std::optional<IdxElementType> getElementType(Type type) {
  if (type.isIndex())
    return IdxElementI64;
  if (type.isSignedInteger())
    type = IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
  std::string name = debugString(type);
  for (int32_t element = 0; idxElementTypeGetName(element); ++element)
    if (name == idxElementTypeGetName(element))
      return static_cast<IdxElementType>(element);
  return std::nullopt;
}

static std::optional<IdxValueType> describe(Type type) {
  std::optional<IdxElementType> element =
      getElementType(getElementTypeOrSelf(type));
  if (!element)
    return std::nullopt;
  IdxValueType result{};
  result.elementType = *element;
  llvm::fill(result.strides, IDX_DYNAMIC);

  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return isa<ComplexType>(type) ? std::nullopt : std::optional(result);
  auto memref = dyn_cast<MemRefType>(type);
  if (!(memref ? memref.isStrided() : isa<RankedTensorType>(type)) ||
      shaped.getRank() > kMaxRank)
    return std::nullopt;
  result.kind = memref ? IdxValueMemRef : IdxValueTensor;
  result.rank = shaped.getRank();
  llvm::copy(shaped.getShape(), result.shape);
  if (memref)
    llvm::copy(memref.getStridesAndOffset().first, result.strides);
  return result;
}

/// Returns whether anything may write to `memref` or to an alias of it.
static bool mayBeWritten(Value memref, DenseSet<Value> &visited) {
  if (!visited.insert(memref).second)
    return false;
  auto isAliasWritten = [&](Value alias) {
    return isa<BaseMemRefType>(alias.getType()) && mayBeWritten(alias, visited);
  };
  return llvm::any_of(memref.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto call = dyn_cast<func::CallOp>(user)) {
      auto callee = dyn_cast_or_null<func::FuncOp>(call.resolveCallable());
      if (!callee || callee.isExternal() ||
          isAliasWritten(callee.getArgument(use.getOperandNumber())))
        return true;
    } else if (!isa<func::ReturnOp>(user) &&
               (user->hasTrait<OpTrait::IsTerminator>() ||
                !isa<MemoryEffectOpInterface>(user) ||
                hasEffect<MemoryEffects::Write>(user, memref))) {
      return true;
    }
    return llvm::any_of(user->getResults(), isAliasWritten);
  });
}

static bool isWritten(func::FuncOp function, BlockArgument argument) {
  if (isa<MemRefType>(argument.getType())) {
    DenseSet<Value> visited;
    return mayBeWritten(argument, visited);
  }
  auto writable = function.getArgAttrOfType<BoolAttr>(
      argument.getArgNumber(),
      bufferization::BufferizationDialect::kWritableAttrName);
  return isa<TensorType>(argument.getType()) && writable && writable.getValue();
}

static void addBound(std::optional<IdxIndexUse> &use, int64_t extent) {
  use = use.value_or(IdxIndexUse{INT64_MAX, false, false, false});
  if (ShapedType::isDynamic(extent))
    use->addressesDynamicExtent = true;
  else
    use->staticBound = std::min(use->staticBound, extent);
}

/// Adds how `argument`, or a slice of it, is used as indices or offsets.
static void addIndexUses(Value argument, std::optional<IdxIndexUse> &use) {
  for (Operation *user : argument.getUsers()) {
    if (isa<tensor::ExtractSliceOp, memref::SubViewOp>(user))
      addIndexUses(user->getResult(0), use);
    if (auto ids = dyn_cast<SegmentIdsOp>(user);
        ids && ids.getOffsets() == argument) {
      addBound(use, ids.getDest().getType().getDimSize(0));
      use->isSorted = true;
    }
    auto op = dyn_cast<IndexedOpInterface>(user);
    if (!op)
      continue;
    ArrayRef<int64_t> rest =
        op.getTableShape().drop_front(op.getFirstAddressedAxis());
    for (Value index : op.getIndices()) {
      ArrayRef<int64_t> extents =
          rest.take_front(op.getNumAxesAddressedBy(index));
      rest = rest.drop_front(extents.size());
      if (index != argument || isMask(index))
        continue;
      addBound(use, INT64_MAX);
      for (int64_t extent : extents)
        addBound(use, extent);
      use->isSorted |= op.getSorted();
      use->isUnique |= op.getUnique();
    }
  }
}

static std::string getName(BlockArgument argument) {
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    return "'" +
           named.getName()
               .strref()
               .take_front(idxrt::kMaxNameLength - 2)
               .str() +
           "'";
  return "#" + std::to_string(argument.getArgNumber());
}

FailureOr<Signature> Signature::get(func::FuncOp function) {
  if (function.getName().empty() || function.getName().contains('\0'))
    return emitError(function.getLoc(), "the name of a public function must ")
           << "have one or more characters and no NUL, but is "
           << function.getNameAttr();
  Signature signature;
  signature.name = function.getName();
  for (BlockArgument argument : function.getArguments()) {
    std::optional<IdxValueType> type = describe(argument.getType());
    if (!type)
      return emitError(argument.getLoc(), "argument #")
             << argument.getArgNumber() << " of a public function must be a "
             << "real scalar, or a tensor or strided memref of rank at most "
             << kMaxRank << ", of an element type of idx, but is "
             << argument.getType();
    type->isWritten = isWritten(function, argument);

    auto memref = dyn_cast<MemRefType>(argument.getType());
    int64_t offset = memref ? memref.getStridesAndOffset().second : 0;
    idxrt::Parameter &parameter = signature.parameters.emplace_back();
    parameter.type = *type;
    parameter.offset = ShapedType::isDynamic(offset) ? 0 : offset;
    parameter.isDense = memref && memref.getLayout().isIdentity();
    llvm::copy(getName(argument), parameter.name);
    addIndexUses(argument, signature.indexUses.emplace_back());
  }

  for (auto [position, result] : llvm::enumerate(function.getResultTypes())) {
    std::optional<IdxValueType> type = describe(result);
    if (!type || type->kind == IdxValueScalar)
      return emitError(function.getLoc(), "result #")
             << position << " of a public function must be a tensor or strided "
             << "memref of rank at most " << kMaxRank
             << ", of an element type of idx, but is " << result;
    signature.results.push_back(*type);
  }
  return signature;
}
