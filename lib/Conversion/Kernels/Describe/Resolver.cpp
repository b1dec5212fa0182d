//===- Resolver.cpp - From indices to offsets, in kernels -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Describe/Resolver.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/Kernels/Build/KernelBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

//===----------------------------------------------------------------------===//
// On the host
//===----------------------------------------------------------------------===//

Resolver Resolver::forElements(ImplicitLocOpBuilder &b, Space &space,
                               const Addressing &addressing,
                               const Array &table) {
  const IndexedShapes &shapes = addressing.shapes;
  ArrayRef<Int> tableStrides = table.strides;
  Shape strides(tableStrides.take_front(shapes.axis));
  strides.append(shapes.index.size() - shapes.batchDims, Int(0));
  llvm::append_range(strides, tableStrides.take_back(shapes.getNumInnerAxes()));
  Access &access = space.add(table, strides);
  access.computedStrides =
      Shape(tableStrides.slice(shapes.axis, shapes.numAxes));
  access.isAtOwnRows = addressing.isAtOwnRows;

  SmallVector<size_t> spaceAxes;
  for (size_t axis : llvm::seq(shapes.index.size()))
    spaceAxes.push_back(shapes.getAddressedAxis(axis));
  return {b, space, addressing, access, spaceAxes};
}

Resolver Resolver::forRows(ImplicitLocOpBuilder &b, Space &space,
                           const Addressing &addressing) {
  const IndexedShapes &shapes = addressing.shapes;
  Shape rowStrides = getDenseStrides(shapes.getRows());
  Shape strides(ArrayRef<Int>(rowStrides).take_front(shapes.batchDims));
  strides.resize(shapes.index.size());
  Access &access = space.addFunction(strides);
  access.computedStrides =
      Shape(ArrayRef(rowStrides).drop_front(shapes.batchDims));
  return {b, space, addressing, access,
          llvm::to_vector(llvm::seq(shapes.index.size()))};
}

/// Returns the operand `index` with the index shape, and the axis of the tuples
/// if it is packed.
static Array getIndexArray(ImplicitLocOpBuilder &b, Addressing addressing,
                           Value index) {
  IndexedOpInterface op = addressing.op;
  Shape shape = addressing.shapes.index;
  if (op.getIndices().size() > 1)
    return Array::get(b, index, getShape(b, index)).broadcastTo(shape);
  if (op.getPacked())
    shape.push_back(op.getNumAddressedAxes());
  return Array::get(b, index, shape);
}

Resolver::Resolver(ImplicitLocOpBuilder &b, Space &space,
                   const Addressing &addressing, const Access &table,
                   ArrayRef<size_t> spaceAxes)
    : addressing(addressing), table(&table) {
  IndexedOpInterface op = addressing.op;
  const IndexedShapes &shapes = addressing.shapes;
  size_t axis = 0;
  for (Value index : op.getIndices()) {
    size_t numAxes = op.getNumAxesAddressedBy(index);
    if (isMask(index)) {
      maskTerms.push_back(
          {addressing.masks->lists.lookup(index), axis, numAxes});
      space.addBound(maskTerms.back().list.size);
      axis += numAxes;
      continue;
    }

    Array array = getIndexArray(b, addressing, index);
    Shape strides(space.getExtents().size() - 1);
    for (auto [spaceAxis, stride] : llvm::zip_first(spaceAxes, array.strides))
      strides[spaceAxis] = stride;
    for (int64_t part : llvm::seq<int64_t>(numAxes)) {
      Access &access = space.add(array, strides);
      if (op.getPacked())
        access.origin = access.origin + part * array.strides.back();
      bool isUnsigned = getElementTypeOrSelf(index).isUnsignedInteger();
      if (addressing.isReported)
        access.quietIndices = {shapes.table[shapes.axis + axis], isUnsigned};
      access.isAtOwnRows = addressing.isAtOwnRows;
      indexTerms.push_back({&access, axis++, isUnsigned});
    }
  }
  if (!maskTerms.empty())
    maskPosition = &space.addCoordinate(spaceAxes.back());
}

bool Resolver::variesByLane() const {
  auto varies = [](const Access *access) {
    return access && !access->getLaneStride().is(0);
  };
  // Rows are looked up one at a time, whatever the kernel's vectors are.
  if (!table->buffer.memref)
    return false;
  return varies(maskPosition) ||
         llvm::any_of(indexTerms, [&](const IndexTerm &term) {
           return varies(term.indices);
         });
}

//===----------------------------------------------------------------------===//
// In the kernel
//===----------------------------------------------------------------------===//

unsigned Resolver::getTargetsPerPoint(const KernelBuilder &kernel) const {
  return variesByLane() ? kernel.getLanes() : 1;
}

/// Returns the offset of `access` for each target.
SmallVector<Int> Resolver::getByLane(const KernelBuilder &kernel,
                                     const Access &access,
                                     ArrayRef<Point> points) const {
  SmallVector<Int> offsets;
  for (const Point &point : points) {
    Int first = access.getOffset(point);
    for (unsigned lane : llvm::seq(getTargetsPerPoint(kernel)))
      offsets.push_back(first + lane * access.getLaneStride());
  }
  return offsets;
}

/// Returns the index of each target, widened to 64 bits.
SmallVector<Int> Resolver::loadIndices(KernelBuilder &kernel,
                                       const IndexTerm &term,
                                       ArrayRef<Point> points) const {
  ImplicitLocOpBuilder &b = kernel.getBuilder();
  Type i64 = b.getI64Type();
  SmallVector<Int> indices;
  for (const Point &point : points) {
    Int offset = term.indices->getOffset(point);
    Value loaded = variesByLane() ? kernel.load(*term.indices, offset)
                                  : kernel.load(term.indices->buffer, offset);
    for (unsigned lane : llvm::seq(getTargetsPerPoint(kernel))) {
      Value index = kernel.getLane(loaded, lane);
      if (!term.isUnsigned && index.getType() != i64)
        index = arith::ExtSIOp::create(b, i64, index);
      indices.push_back(Int(b, index).castTo(i64));
    }
  }
  return indices;
}

void Resolver::applyMasks(KernelBuilder &kernel, ArrayRef<Point> points,
                          MutableArrayRef<Target> targets) const {
  Int length = kernel.loadInt(addressing.masks->length, 0);
  ArrayRef<Int> extents =
      ArrayRef(addressing.shapes.table).drop_front(addressing.shapes.axis);

  for (auto [target, position] :
       llvm::zip_equal(targets, getByLane(kernel, *maskPosition, points))) {
    target.isValid = ult(position, length);
    for (const MaskTerm &term : maskTerms) {
      // A single true element broadcasts. Beyond the length, any word will do.
      Int entry = select(kernel.loadInt(term.list, 0) == 1, 1, position + 1);
      Int flat = kernel.loadInt(term.list, select(target.isValid, entry, 0));
      Shape tuple =
          kernel.delinearize(flat, extents.slice(term.axis, term.numAxes));
      for (auto [part, coordinate] : llvm::enumerate(tuple))
        target.offset = target.offset +
                        coordinate * table->computedStrides[term.axis + part];
    }
  }
}

void Resolver::applyIndices(KernelBuilder &kernel, const IndexTerm &term,
                            ArrayRef<Int> indices, ArrayRef<Target> masked,
                            MutableArrayRef<Target> targets) const {
  IndexedOpInterface op = addressing.op;
  size_t tableAxis = addressing.shapes.axis + term.axis;
  Int extent = addressing.shapes.table[tableAxis];
  bool wraps = !term.isUnsigned && !op.getNoWrap();
  OutOfBounds mode = op.getOutOfBounds();

  Bool anyIsBad = false;
  Int badIndex = indices.front();
  for (auto [written, before, target] :
       llvm::zip_equal(indices, masked, targets)) {
    Int index = written;
    if (wraps)
      index = select(slt(index, 0), index + extent, index);
    target.wrapped.push_back(index);
    Bool isInRange = true;
    if (mode == OutOfBounds::Clamp) {
      index = umin(term.isUnsigned ? index : smax(index, 0), extent - 1);
      isInRange = extent != 0;
    } else if (mode != OutOfBounds::Assume) {
      isInRange = ult(index, extent);
    }
    target.offset = target.offset + index.castTo(kernel.getIndexType()) *
                                        table->computedStrides[term.axis];
    target.isValid = target.isValid & isInRange;
    if (mode == OutOfBounds::Drop || addressing.isReported)
      continue;
    Bool isBad = before.isValid & !isInRange;
    anyIsBad = anyIsBad | isBad;
    badIndex = select(isBad, written, badIndex);
  }

  emitIf(anyIsBad, [&] {
    kernel.report(KernelBuilder::ErrorKind::Index,
                  getIndexErrorMessage(op, tableAxis, term.isUnsigned),
                  {badIndex, wraps ? 0 - extent : 0, extent});
  });
}

SmallVector<Target> Resolver::resolve(KernelBuilder &kernel,
                                      ArrayRef<Point> points) const {
  // A report is a branch, which no load would be moved above.
  auto indices = llvm::map_to_vector(indexTerms, [&](const IndexTerm &term) {
    return loadIndices(kernel, term, points);
  });

  SmallVector<Target> masked;
  for (Int offset : getByLane(kernel, *table, points))
    masked.push_back({offset, true});
  if (maskPosition)
    applyMasks(kernel, points, masked);

  SmallVector<Target> targets = masked;
  for (auto [term, loaded] : llvm::zip_equal(indexTerms, indices))
    applyIndices(kernel, term, loaded, masked, targets);
  return targets;
}

Bool Resolver::isLess(const Target &lhs, const Target &rhs) const {
  Bool result = false;
  for (auto [term, left, right] :
       llvm::reverse(llvm::zip_equal(indexTerms, lhs.wrapped, rhs.wrapped)))
    result = (term.isUnsigned ? ult(left, right) : slt(left, right)) |
             ((left == right) & result);
  return result;
}

//===----------------------------------------------------------------------===//
// Gathering
//===----------------------------------------------------------------------===//

namespace {
class GatherReader final : public Reader {
public:
  explicit GatherReader(Resolver resolver) : resolver(std::move(resolver)) {}

  bool addressesEachLane() const override { return resolver.variesByLane(); }

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    const Access &table = resolver.getTable();
    SmallVector<Target> targets = resolver.resolve(kernel, points);
    Value zero =
        kernel.getZero(table.buffer.getScalarType(),
                       resolver.variesByLane() ? 1 : kernel.getLanes());
    if (!resolver.variesByLane())
      return llvm::map_to_vector(targets, [&](const Target &target) {
        return emitGuarded(
            target.isValid, [&] { return kernel.load(table, target.offset); },
            zero);
      });

    auto scalars = llvm::map_to_vector(targets, [&](const Target &target) {
      return emitGuarded(
          target.isValid,
          [&] { return kernel.load(table.buffer, target.offset); }, zero);
    });
    SmallVector<Value> data;
    for (size_t first = 0; first < scalars.size(); first += kernel.getLanes())
      data.push_back(
          kernel.fromLanes(ArrayRef(scalars).slice(first, kernel.getLanes())));
    return data;
  }

  void prefetch(KernelBuilder &kernel, const Point &point,
                bool) const override {
    if (resolver.variesByLane())
      return;
    Target target = resolver.quieten().resolve(kernel, point).front();
    kernel.prefetch(resolver.getTable().buffer,
                    select(target.isValid, target.offset, 0));
  }

private:
  Resolver resolver;
};
} // namespace

ReaderPtr kernels::readGathered(ImplicitLocOpBuilder &b, Space &space,
                                const Addressing &addressing,
                                const Array &table) {
  return std::make_unique<GatherReader>(
      Resolver::forElements(b, space, addressing, table));
}
