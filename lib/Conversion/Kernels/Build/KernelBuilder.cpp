//===- KernelBuilder.cpp - Data and memory in a kernel --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Build/KernelBuilder.h"

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

SmallVector<Value> kernels::captureHostValues(FunctionOpInterface kernel) {
  Block &entry = kernel.front();
  auto builder = OpBuilder::atBlockBegin(&entry);
  SmallVector<Value> arguments;
  DenseMap<Value, Value> captured;
  // The host's regions are still being built, and cannot be asked for parents.
  DenseSet<Block *> ownBlocks;
  kernel.walk([&](Block *block) { ownBlocks.insert(block); });
  kernel.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      Value value = operand.get();
      if (ownBlocks.contains(value.getParentBlock()))
        continue;
      Value &inner = captured[value];
      Operation *source = value.getDefiningOp();
      if (!inner && source && source->hasTrait<OpTrait::ConstantLike>())
        inner = builder.clone(*source)->getResult(0);
      if (!inner) {
        inner = entry.addArgument(value.getType(), value.getLoc());
        arguments.push_back(value);
      }
      operand.set(inner);
    }
  });
  kernel.setFunctionTypeAttr(
      TypeAttr::get(builder.getFunctionType(entry.getArgumentTypes(), {})));
  return arguments;
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

Int kernels::getBitsBelow(Int bound) {
  if (std::optional<int64_t> constant = bound.getConstant())
    return llvm::Log2_64_Ceil(*constant);
  ImplicitLocOpBuilder &b = *bound.getBuilder();
  Value highest = (bound - 1).materialize(b, b.getI64Type());
  Value zeros = math::CountLeadingZerosOp::create(b, highest);
  return (64 - Int(b, zeros)).castTo(b.getIndexType());
}

KernelBuilder::Reciprocal KernelBuilder::getReciprocal(Int divisor) {
  auto [entry, isNew] = reciprocals.try_emplace(divisor.getValue());
  if (isNew) {
    // Granlund and Montgomery's method, less the 2^32 of the multiplier.
    entry->second = onHost([&] {
      Int positive = umax(divisor, 1);
      Int shift = getBitsBelow(positive);
      Int excess = (Int(1) << shift) - positive;
      // Narrowed in the kernel, it would make for a 64-bit multiplication.
      Int multiplier = udiv(excess << 32, positive) + 1;
      return Reciprocal{multiplier.castTo(indexType), shift};
    });
  }
  return entry->second;
}

Int KernelBuilder::compose(Int quotient, Int divisor, Int remainder) {
  Int dividend = quotient * divisor + remainder;
  // Unless it is a new value, it may also be used where these are not known.
  if (!quotient.getConstant() && !remainder.getConstant())
    composed[dividend.getValue()] = {quotient, divisor, remainder};
  return dividend;
}

std::pair<Int, Int> KernelBuilder::divide(Int dividend, Int divisor) {
  auto known = composed.find(dividend.getValue());
  if (known != composed.end() && (known->second.divisor == divisor).is(true))
    return {known->second.quotient, known->second.remainder};
  if (divisor.getConstant() || dividend.is(0))
    return {udiv(dividend, divisor), urem(dividend, divisor)};

  Int quotient;
  if (indexType.isInteger(32)) {
    // The sum cannot overflow, as dividends are below 2^31.
    Reciprocal reciprocal = getReciprocal(divisor);
    auto product = arith::MulUIExtendedOp::create(
        b, dividend.materialize(b, indexType),
        reciprocal.multiplier.materialize(b, indexType));
    quotient = lshr(Int(b, product.getHigh()) + dividend, reciprocal.shift);
  } else {
    quotient = udiv(dividend, onHost([&] { return umax(divisor, 1); }));
  }
  return {quotient, dividend - quotient * divisor};
}

Shape KernelBuilder::delinearize(Int flat, ArrayRef<Int> extents) {
  Shape coordinates(extents.size());
  // The outermost axis that is really there takes what is left, undivided.
  size_t outermost =
      llvm::find_if(extents, [](Int extent) { return !extent.is(1); }) -
      extents.begin();
  // LLVM sees that a remainder by a small constant fits in 32 bits, so of the
  // costly wide divisions only the first is left.
  ArrayRef<Int> inner =
      extents.drop_front(std::min(outermost + 1, extents.size()));
  if (!indexType.isInteger(32) && inner.size() > 1 &&
      llvm::all_of(inner, [](Int extent) { return !extent.getValue(); })) {
    auto [quotient, remainder] = divide(flat, product(inner));
    coordinates[outermost] = quotient;
    llvm::copy(delinearize(remainder, inner), coordinates.end() - inner.size());
    return coordinates;
  }
  for (size_t axis = extents.size(); axis-- > outermost + 1;)
    std::tie(flat, coordinates[axis]) = divide(flat, extents[axis]);
  if (outermost < extents.size())
    coordinates[outermost] = flat;
  return coordinates;
}

//===----------------------------------------------------------------------===//
// Data
//===----------------------------------------------------------------------===//

static Type getScalarOrVectorType(Type scalarType, unsigned count) {
  return count == 1 ? scalarType : VectorType::get({count}, scalarType);
}

Type KernelBuilder::getDataType(Type scalarType) const {
  return getScalarOrVectorType(scalarType, lanes);
}

Value KernelBuilder::getZero(Type scalarType, unsigned count) {
  return arith::ConstantOp::create(
      b, b.getZeroAttr(getScalarOrVectorType(scalarType, count)));
}

Value KernelBuilder::splat(Value scalar) {
  if (lanes == 1)
    return scalar;
  return vector::BroadcastOp::create(b, getDataType(scalar.getType()), scalar);
}

Value KernelBuilder::fromLanes(ArrayRef<Value> scalars) {
  if (lanes == 1)
    return scalars.front();
  return vector::FromElementsOp::create(
      b, getDataType(scalars.front().getType()), scalars);
}

Value KernelBuilder::getLane(Value data, unsigned lane) {
  if (!isa<VectorType>(data.getType()))
    return data;
  return vector::ExtractOp::create(b, data, static_cast<int64_t>(lane));
}

Int KernelBuilder::toBits(Value scalar) {
  Type type = b.getIntegerType(scalar.getType().getIntOrFloatBitWidth());
  return Int(b, b.createOrFold<arith::BitcastOp>(type, scalar));
}

Value KernelBuilder::fromBits(Int bits, Type scalarType) {
  Type type = b.getIntegerType(scalarType.getIntOrFloatBitWidth());
  return b.createOrFold<arith::BitcastOp>(scalarType,
                                          bits.materialize(b, type));
}

Value KernelBuilder::zeroUnless(Bool condition, Value data) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(data.getType()));
  return selectValue(condition, data, zero);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Without a stated alignment, LLVM splits an access into narrower ones.
llvm::Align KernelBuilder::getAlignment(const Buffer &buffer,
                                        int64_t count) const {
  if (isForCpu())
    return llvm::Align(buffer.getScalarBytes());
  return llvm::Align(
      std::min<int64_t>(count * buffer.getScalarBytes(), kMaxAccessBytes));
}

Value KernelBuilder::load(const Buffer &buffer, Int offset, unsigned count) {
  Value index = offset.asIndex(b);
  llvm::Align alignment = getAlignment(buffer, count);
  if (count == 1)
    return memref::LoadOp::create(b, buffer.memref, index,
                                  /*nontemporal=*/false, alignment);
  return vector::LoadOp::create(
      b, VectorType::get({count}, buffer.getScalarType()), buffer.memref, index,
      /*nontemporal=*/false, alignment);
}

void KernelBuilder::store(const Buffer &buffer, Int offset, Value data) {
  Value index = offset.asIndex(b);
  if (auto type = dyn_cast<VectorType>(data.getType()))
    vector::StoreOp::create(b, data, buffer.memref, index,
                            /*nontemporal=*/false,
                            getAlignment(buffer, type.getNumElements()));
  else
    memref::StoreOp::create(b, data, buffer.memref, index,
                            /*nontemporal=*/false, getAlignment(buffer, 1));
}

void KernelBuilder::prefetch(const Buffer &buffer, Int offset) {
  memref::PrefetchOp::create(b, buffer.memref, offset.asIndex(b),
                             /*isWrite=*/false, /*localityHint=*/3,
                             /*isDataCache=*/true);
}

/// Returns whether lanes are adjacent. `VectorRules` sees to it that a stride
/// that is not constant is 1.
static bool isContiguous(const Access &access) {
  return access.getLaneStride().getConstant().value_or(1) == 1;
}

Value KernelBuilder::load(const Access &access, Int offset) {
  if (access.mayBroadcast && lanes > 1 &&
      !access.getLaneStride().getConstant()) {
    Bool isBroadcast = access.getLaneStride() == 0;
    Value first = load(access.buffer, offset);
    Value all = emitGuarded(
        !isBroadcast, [&] { return load(access.buffer, offset, lanes); },
        getZero(access.buffer.getScalarType()));
    return selectValue(isBroadcast, splat(first), all);
  }
  if (isContiguous(access))
    return load(access.buffer, offset, lanes);
  if (access.getLaneStride().is(0))
    return splat(load(access.buffer, offset));
  SmallVector<Value> scalars;
  for (int64_t lane : llvm::seq<int64_t>(lanes))
    scalars.push_back(
        load(access.buffer, offset + lane * access.getLaneStride()));
  return fromLanes(scalars);
}

/// Calls `write` with each run of adjacent lanes and its offset.
void KernelBuilder::forEachPiece(const Access &access, Int offset, Value data,
                                 function_ref<void(Int, Value)> write) {
  if (isContiguous(access))
    return write(offset, data);
  for (unsigned lane : llvm::seq(lanes))
    write(offset + lane * access.getLaneStride(), getLane(data, lane));
}

void KernelBuilder::store(const Access &access, Int offset, Value data) {
  forEachPiece(access, offset, data,
               [&](Int at, Value piece) { store(access.buffer, at, piece); });
}

void KernelBuilder::combineAtomically(Combiner combiner, const Access &access,
                                      Int offset, Value data) {
  forEachPiece(access, offset, data, [&](Int at, Value piece) {
    combiner.combineAtomically(b, piece, access.buffer.memref, at.asIndex(b));
  });
}

Int KernelBuilder::fetchAndUpdate(arith::AtomicRMWKind kind,
                                  const Buffer &buffer, Int offset, Int value) {
  Value operand = value.materialize(b, buffer.getScalarType());
  Value index = offset.asIndex(b);
  return {b, memref::AtomicRMWOp::create(b, kind, operand, buffer.memref, index)
                 .getResult()};
}

void KernelBuilder::report(ErrorKind kind, StringRef message,
                           ArrayRef<Int> values) {
  using idxrt::StatusRecord;
  assert(values.size() <= StatusRecord::kNumValues && "too many values");
  constexpr int64_t kWord = sizeof(int64_t);
  Type i64 = b.getI64Type();
  Buffer status, alarm;
  Value number = onHost([&] {
    status.memref = rt::StatusOp::create(
        b, MemRefType::get({sizeof(StatusRecord) / kWord}, i64));
    alarm.memref = rt::AlarmOp::create(b, MemRefType::get({1}, i64));
    return rt::MessageOp::create(b, i64, message, kind == ErrorKind::Shape);
  });

  Int claims = fetchAndAdd(status, offsetof(StatusRecord, claims) / kWord, 1);
  emitIf(claims == 0, [&] {
    store(status, offsetof(StatusRecord, message) / kWord, number);
    int64_t word = offsetof(StatusRecord, values) / kWord;
    for (Int value : values)
      storeInt(status, word++, value);
    storeInt(alarm, 0, 1);
  });
}
