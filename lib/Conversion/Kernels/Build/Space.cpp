//===- Space.cpp - Iteration spaces and accesses to memory ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Build/Space.h"

#include "Dialect/RT/RT.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// Buffer
//===----------------------------------------------------------------------===//

Type kernels::getScalarType(Type elementType) {
  if (auto complex = dyn_cast<ComplexType>(elementType))
    return complex.getElementType();
  unsigned bits =
      elementType.isIndex() ? 64 : elementType.getIntOrFloatBitWidth();
  if (isa<FloatType>(elementType) && bits > 8)
    return elementType;
  return IntegerType::get(elementType.getContext(), std::max(bits, 8U));
}

int64_t kernels::getNumParts(Type elementType) {
  return isa<ComplexType>(elementType) ? 2 : 1;
}

static MemRefType getFlatType(Type scalarType) {
  return MemRefType::get({ShapedType::kDynamic}, scalarType);
}

Buffer Buffer::allocate(ImplicitLocOpBuilder &b, Type scalarType, Int size) {
  auto alloc =
      gpu::AllocOp::create(b, getFlatType(scalarType), Type(), ValueRange(),
                           size.asIndex(b), ValueRange());
  return {alloc.getMemref(), size, /*address=*/0};
}

void Buffer::free(ImplicitLocOpBuilder &b) const {
  gpu::DeallocOp::create(b, Type(), ValueRange(), memref);
}

void Buffer::clear(ImplicitLocOpBuilder &b) const {
  rt::ClearOp::create(b, memref);
}

Buffer Buffer::viewAs(ImplicitLocOpBuilder &b, Type scalarType) const {
  unsigned own = getScalarBytes(),
           other = scalarType.getIntOrFloatBitWidth() / 8;
  Int count = own < other ? udiv(size, other / own) : size * (own / other);
  return view(b, scalarType, /*firstByte=*/0, count);
}

Buffer Buffer::view(ImplicitLocOpBuilder &b, Type scalarType, Int firstByte,
                    Int count) const {
  Value start =
      udiv(firstByte, scalarType.getIntOrFloatBitWidth() / 8).asIndex(b);
  Value part = rt::ViewOp::create(b, getFlatType(scalarType), memref, start,
                                  count.asIndex(b));
  return {part, count, /*address=*/0};
}

Type Buffer::getScalarType() const {
  return cast<MemRefType>(memref.getType()).getElementType();
}

unsigned Buffer::getScalarBytes() const {
  return getScalarType().getIntOrFloatBitWidth() / 8;
}

//===----------------------------------------------------------------------===//
// Array
//===----------------------------------------------------------------------===//

Array Array::get(ImplicitLocOpBuilder &b, Value memref, ArrayRef<Int> shape) {
  auto type = cast<MemRefType>(memref.getType());
  Array array;
  array.shape = Shape(shape);
  array.numParts = getNumParts(type.getElementType());
  Layout layout = getLayout(b, memref, shape);
  for (Int stride : layout.strides)
    array.strides.push_back(stride * array.numParts);

  // The buffer starts at the lowest address, so that no offset is negative.
  array.origin = layout.origin * array.numParts;
  Int size = layout.span * array.numParts;
  Int start = layout.offset * array.numParts - array.origin;
  Type scalarType = getScalarType(type.getElementType());
  Value view = rt::ViewOp::create(b, getFlatType(scalarType), memref,
                                  start.asIndex(b), size.asIndex(b));
  array.buffer = {view, size, start};
  if (!memref.getDefiningOp<gpu::AllocOp>())
    array.buffer.address =
        udiv(getBaseAddress(b, memref), array.buffer.getScalarBytes()) + start;
  return array;
}

Array Array::broadcastTo(ArrayRef<Int> full) const {
  Array result = *this;
  result.shape = Shape(full);
  result.mayBroadcast = true;
  result.strides = alignToRank(strides, full.size());
  for (auto [stride, extent] :
       llvm::zip_equal(result.strides, alignToRank(shape, full.size())))
    stride = select(extent == 1, 0, stride);
  return result;
}

//===----------------------------------------------------------------------===//
// Access and VectorRules
//===----------------------------------------------------------------------===//

Int Access::getOffset(const Point &point) const {
  Int offset = point.rank * rankStride;
  for (auto [coordinate, stride] : llvm::zip_equal(point.coordinates, strides))
    offset = offset + coordinate * stride;
  return offset + origin;
}

void Access::readByRank(const Buffer &ranked, Int first, Int step) {
  *this = {ranked, first, Shape(strides.size()), {}};
  rankStride = step;
}

bool VectorRules::mayHold(unsigned lanes) const {
  auto mayDivide = [](unsigned factor, Int value) {
    return value.getConstant().value_or(0) % factor == 0;
  };
  return mayDivide(lanes, rowLength) &&
         llvm::all_of(offsets, [&](const Offset &offset) {
           return mayDivide(offset.getAlignment(lanes), offset.value);
         });
}

bool VectorRules::mustHold(unsigned lanes) const {
  return lanes == 1 ||
         (laneStrides.empty() && getKnownFactor(rowLength) % lanes == 0 &&
          llvm::all_of(offsets, [&](const Offset &offset) {
            return getKnownFactor(offset.value) % offset.getAlignment(lanes) ==
                   0;
          }));
}

Bool VectorRules::test(unsigned lanes) const {
  if (lanes == 1)
    return true;
  Bool holds = isMultipleOf(rowLength, lanes);
  for (Int stride : laneStrides)
    holds = holds & (stride == 1);
  for (const Offset &offset : offsets)
    holds = holds & isMultipleOf(offset.value, offset.getAlignment(lanes));
  return holds;
}

//===----------------------------------------------------------------------===//
// Space
//===----------------------------------------------------------------------===//

Space::Space(ArrayRef<Int> shape, int64_t numParts) : extents(shape) {
  extents.push_back(numParts);
}

Access &Space::addFunction(ArrayRef<Int> strides, Int partStride) {
  assert(strides.size() + 1 == extents.size() && "one stride for each axis");
  Access &access = accesses.emplace_back();
  access.strides = Shape(strides);
  access.strides.push_back(partStride);
  return access;
}

Access &Space::add(const Array &array, ArrayRef<Int> strides) {
  Access &access = addFunction(strides, array.numParts == 1 ? 0 : 1);
  access.buffer = array.buffer;
  access.origin = array.origin;
  access.mayBroadcast = array.mayBroadcast;
  return access;
}

Access &Space::addCoordinate(size_t axis) {
  Access &access = addFunction(Shape(extents.size() - 1));
  access.strides[axis] = 1;
  return access;
}

void Space::eraseAxis(size_t axis) {
  extents.erase(extents.begin() + axis);
  for (Access &access : accesses)
    access.strides.erase(access.strides.begin() + axis);
}

void Space::collapse() {
  for (size_t axis = extents.size(); axis-- > 0;)
    if (extents[axis].is(1))
      eraseAxis(axis);

  for (size_t inner = extents.size(); inner-- > 1;) {
    size_t outer = inner - 1;
    if (llvm::all_of(accesses, [&](const Access &access) {
          return isKnownProduct(access.strides[outer], access.strides[inner],
                                extents[inner]);
        })) {
      extents[inner] = extents[outer] * extents[inner];
      eraseAxis(outer);
    }
  }
}

bool Space::isDense(const Access &access) const {
  for (size_t axis = extents.size(); axis-- > 1;)
    if (!isKnownProduct(access.strides[axis - 1], access.strides[axis],
                        extents[axis]))
      return false;
  return access.getLaneStride().is(1);
}

VectorRules Space::getVectorRules() const {
  VectorRules rules;
  if (extents.empty())
    return rules;
  rules.rowLength = extents.back();
  for (const Access &access : accesses) {
    // Any other constant stride is served by one scalar access a lane.
    Int laneStride = access.getLaneStride();
    if (!access.buffer.memref || laneStride.getConstant().value_or(1) != 1)
      continue;
    Bool isBroadcast = access.mayBroadcast ? laneStride == 0 : false;
    if (!laneStride.is(1))
      rules.laneStrides.push_back(select(isBroadcast, 1, laneStride));
    auto require = [&](Int offset) {
      rules.offsets.push_back(
          {select(isBroadcast, 0, offset), access.buffer.getScalarBytes()});
    };
    require(access.buffer.address + access.origin);
    llvm::for_each(ArrayRef(access.strides).drop_back(), require);
    llvm::for_each(access.computedStrides, require);
  }
  return rules;
}

SmallVector<Int> Space::getBounds() const {
  SmallVector<Int> bounds{product(extents)};
  for (const Access &access : accesses)
    if (access.buffer.memref)
      bounds.push_back(access.buffer.size);
  llvm::append_range(bounds, otherBounds);
  return bounds;
}
