//===- Kernel.cpp - What emitters write kernels with ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

#include "ABI/RuntimeABI.h"
#include "Codegen/ControlFlow.h"
#include "Dialect/RT/RT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

Kernel::Kernel(ImplicitLocOpBuilder &builder, OpBuilder::InsertPoint host,
               const LaunchShape &shape, Variant variant, Int numItems)
    : b(builder), host(host), shape(shape),
      indexType(builder.getIntegerType(variant.indexBits)),
      lanes(variant.lanes), numItems(numItems) {}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

template <typename Op>
static Int getLaunchValue(ImplicitLocOpBuilder &b, Type type) {
  return Int(b, Op::create(b, gpu::Dimension::x).getResult()).castTo(type);
}

Int Kernel::getThreadId() {
  return getLaunchValue<gpu::ThreadIdOp>(b, indexType);
}

Int Kernel::getBlockId() {
  return getLaunchValue<gpu::BlockIdOp>(b, indexType);
}

Int Kernel::getNumBlocks() {
  return getLaunchValue<gpu::GridDimOp>(b, indexType);
}

/// Returns the items that this thread takes from `first` on, of `count` in all.
/// Neighbouring threads take neighbouring items, so that accesses coalesce.
SmallVector<Item> Kernel::getBatch(Int first, Int count, bool isFull,
                                   unsigned width) {
  Int start = first + getThreadId();
  SmallVector<Item> batch;
  for (int64_t slot : llvm::seq<int64_t>(shape.batchSize)) {
    Int item = start + slot * shape.threads;
    if (isFull)
      batch.push_back({item * width, true});
    else
      batch.push_back({umin(item, count - 1) * width, ult(item, count)});
  }
  return batch;
}

void Kernel::forEachTile(function_ref<void(Int)> body) {
  int64_t tileSize = shape.getItemsPerTile();
  Int block = getBlockId();
  int64_t mostItems = numItems.getConstant().value_or(
      indexType.isInteger(32) ? kMax32BitBound : INT64_MAX);
  if (mostItems <= tileSize * shape.maxBlocks)
    return body(block);
  emitFor(b, indexType, block,
          onHost([&] { return ceilDiv(numItems, tileSize); }), getNumBlocks(),
          body);
}

SmallVector<Item> Kernel::getBatch(Int tile) {
  int64_t tileSize = shape.getItemsPerTile();
  return getBatch(tile * tileSize, numItems,
                  getKnownFactor(numItems) % tileSize == 0, lanes);
}

void Kernel::forEachBatch(BatchCallback body) {
  forEachTile([&](Int tile) { body(getBatch(tile)); });
}

SmallVector<Item> Kernel::getFirstBatch() {
  Int block = getBlockId();
  return getBatch(block * shape.getItemsPerTile(), numItems, /*isFull=*/false,
                  lanes);
}

SmallVector<Point> Kernel::getPoints(const Space &space, ArrayRef<Item> batch) {
  SmallVector<Point> points;
  for (const Item &item : batch)
    points.push_back(
        {delinearize(item.first, space.getExtents()), item.isActive});
  return points;
}

void Kernel::forEachBatch(const Space &space,
                          function_ref<void(ArrayRef<Point>)> body) {
  forEachBatch([&](ArrayRef<Item> batch) { body(getPoints(space, batch)); });
}

void Kernel::forEachItem(function_ref<void(Int)> body) {
  forEachBatch([&](ArrayRef<Item> batch) {
    for (const Item &item : batch)
      emitIf(item.isActive, [&] { body(item.first); });
  });
}

void Kernel::forEachBatchInBlock(Int numScalars, unsigned width,
                                 BatchCallback body) {
  int64_t step = int64_t{shape.threads} * shape.batchSize;
  Int count = udiv(numScalars, width);
  // LLVM would move the load of an item that may be inactive to its use.
  Int numBatched = udiv(count, step) * step;
  emitFor(b, indexType, 0, numBatched, step, [&](Int first) {
    body(getBatch(first, count, /*isFull=*/true, width));
  });
  if (getKnownFactor(count) % step != 0)
    emitFor(b, indexType, numBatched + getThreadId(), count, shape.threads,
            [&](Int item) { body(Item{item * width, true}); });
}

void Kernel::forEachInBlock(Int count, function_ref<void(Int)> body) {
  emitFor(b, indexType, getThreadId(), count, shape.threads, body);
}

void Kernel::forEachPaddedBatchInBlock(Int count, BatchCallback body) {
  int64_t step = int64_t{shape.threads} * shape.batchSize;
  emitFor(b, indexType, 0, count, step, [&](Int first) {
    body(getBatch(first, count, getKnownFactor(count) % step == 0,
                  /*width=*/1));
  });
}

void Kernel::barrier() { gpu::BarrierOp::create(b); }

void Kernel::fence() { rt::FenceOp::create(b); }

Int kernels::getBitsBelow(Int bound) {
  if (std::optional<int64_t> constant = bound.getConstant())
    return llvm::Log2_64_Ceil(*constant);
  ImplicitLocOpBuilder &b = *bound.getBuilder();
  Value highest = (bound - 1).materialize(b, b.getI64Type());
  Value zeros = math::CountLeadingZerosOp::create(b, highest);
  return (64 - Int(b, zeros)).castTo(b.getIndexType());
}

Kernel::Reciprocal Kernel::getReciprocal(Int divisor) {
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

std::pair<Int, Int> Kernel::divide(Int dividend, Int divisor) {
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

Shape Kernel::delinearize(Int flat, ArrayRef<Int> extents) {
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

Type Kernel::getDataType(Type scalarType) const {
  return getScalarOrVectorType(scalarType, lanes);
}

Value Kernel::getZero(Type scalarType, unsigned count) {
  return arith::ConstantOp::create(
      b, b.getZeroAttr(getScalarOrVectorType(scalarType, count)));
}

Value Kernel::splat(Value scalar) {
  if (lanes == 1)
    return scalar;
  return vector::BroadcastOp::create(b, getDataType(scalar.getType()), scalar);
}

Value Kernel::fromLanes(ArrayRef<Value> scalars) {
  if (lanes == 1)
    return scalars.front();
  return vector::FromElementsOp::create(
      b, getDataType(scalars.front().getType()), scalars);
}

Value Kernel::getLane(Value data, unsigned lane) {
  if (!isa<VectorType>(data.getType()))
    return data;
  return vector::ExtractOp::create(b, data, static_cast<int64_t>(lane));
}

Int Kernel::toBits(Value scalar) {
  Type type = b.getIntegerType(scalar.getType().getIntOrFloatBitWidth());
  return Int(b, b.createOrFold<arith::BitcastOp>(type, scalar));
}

Value Kernel::fromBits(Int bits, Type scalarType) {
  Type type = b.getIntegerType(scalarType.getIntOrFloatBitWidth());
  return b.createOrFold<arith::BitcastOp>(scalarType,
                                          bits.materialize(b, type));
}

Value Kernel::zeroUnless(Bool condition, Value data) {
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(data.getType()));
  return selectValue(condition, data, zero);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Without a stated alignment, LLVM splits an access into narrower ones.
static llvm::Align getAlignment(const Buffer &buffer, int64_t count) {
  return llvm::Align(
      std::min<int64_t>(count * buffer.getScalarBytes(), kMaxAccessBytes));
}

Buffer Kernel::allocateShared(Type scalarType, Int size) {
  auto getType = [&](Type elementType) {
    return MemRefType::get(
        {ShapedType::kDynamic}, elementType, AffineMap(),
        b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
  };
  Value all = gpu::DynamicSharedMemoryOp::create(b, getType(b.getI8Type()));
  Value view = memref::ViewOp::create(b, getType(scalarType), all,
                                      sharedBytes.asIndex(b), size.asIndex(b));
  Buffer buffer{view, size, /*address=*/0};
  sharedBytes = onHost([&] {
    return sharedBytes +
           alignTo(size * buffer.getScalarBytes(), kMaxAccessBytes);
  });
  return buffer;
}

Value Kernel::load(const Buffer &buffer, Int offset, unsigned count) {
  Value index = offset.asIndex(b);
  llvm::Align alignment = getAlignment(buffer, count);
  if (count == 1)
    return memref::LoadOp::create(b, buffer.memref, index,
                                  /*nontemporal=*/false, alignment);
  return vector::LoadOp::create(
      b, VectorType::get({count}, buffer.getScalarType()), buffer.memref, index,
      /*nontemporal=*/false, alignment);
}

void Kernel::store(const Buffer &buffer, Int offset, Value data) {
  Value index = offset.asIndex(b);
  if (auto type = dyn_cast<VectorType>(data.getType()))
    vector::StoreOp::create(b, data, buffer.memref, index,
                            /*nontemporal=*/false,
                            getAlignment(buffer, type.getNumElements()));
  else
    memref::StoreOp::create(b, data, buffer.memref, index,
                            /*nontemporal=*/false, getAlignment(buffer, 1));
}

void Kernel::clearInBlock(const Buffer &buffer, Int first, Int count) {
  Value zero = getZero(buffer.getScalarType(), /*count=*/1);
  forEachInBlock(count, [&](Int each) { store(buffer, first + each, zero); });
}

/// Returns whether lanes are adjacent. `VectorRules` sees to it that a stride
/// that is not constant is 1.
static bool isContiguous(const Access &access) {
  return access.getLaneStride().getConstant().value_or(1) == 1;
}

Value Kernel::load(const Access &access, Int offset) {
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
void Kernel::forEachPiece(const Access &access, Int offset, Value data,
                          function_ref<void(Int, Value)> write) {
  if (isContiguous(access))
    return write(offset, data);
  for (unsigned lane : llvm::seq(lanes))
    write(offset + lane * access.getLaneStride(), getLane(data, lane));
}

void Kernel::store(const Access &access, Int offset, Value data) {
  forEachPiece(access, offset, data,
               [&](Int at, Value piece) { store(access.buffer, at, piece); });
}

void Kernel::combineAtomically(Combiner combiner, const Access &access,
                               Int offset, Value data) {
  forEachPiece(access, offset, data, [&](Int at, Value piece) {
    combiner.combineAtomically(b, piece, access.buffer.memref, at.asIndex(b));
  });
}

Int Kernel::fetchAndUpdate(arith::AtomicRMWKind kind, const Buffer &buffer,
                           Int offset, Int value) {
  Value operand = value.materialize(b, buffer.getScalarType());
  Value index = offset.asIndex(b);
  return {b, memref::AtomicRMWOp::create(b, kind, operand, buffer.memref, index)
                 .getResult()};
}

void Kernel::report(ErrorKind kind, StringRef message, ArrayRef<Int> values) {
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
