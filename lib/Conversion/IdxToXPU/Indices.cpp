//===- Indices.cpp - Index operands as rows that are in range -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Indices.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToXPU/Broadcasts.h"
#include "Conversion/IdxToXPU/Operands.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

Indices::Indices(Library &library, IndexedOpInterface op)
    : library(library), op(op),
      shapes(checkAddressing(library.b, op, [&](Value mask) {
        if (!masks.contains(mask))
          masks.insert({mask, library.countTrue(read(library, mask))});
        return masks.find(mask)->second.count;
      })) {}

Int Indices::getBatch() const {
  return product(ArrayRef(shapes.table).take_front(shapes.batchDims));
}

Int Indices::getOuter() const {
  return product(ArrayRef(shapes.table)
                     .take_front(shapes.axis)
                     .drop_front(shapes.batchDims));
}

Int Indices::getCountPerBatch() const {
  return product(ArrayRef(shapes.index).drop_front(shapes.batchDims));
}

//===----------------------------------------------------------------------===//
// Reading and bounding
//===----------------------------------------------------------------------===//

/// Adds `amount` to the negative elements of `values`.
static Array wrap(Library &library, const Array &values, Int amount) {
  Array isNegative = library.lessThan(values, 0);
  return library.select(isNegative, library.add(values, amount), values);
}

/// Converts indices to i64. XDNN takes unsigned ones for signed.
static Array widen(Library &library, const Array &indices, bool isUnsigned) {
  Array wide = library.cast(indices, Scalar::I64);
  int64_t bits = 8 * indices.element.getBytes();
  return isUnsigned && bits < 64 ? wrap(library, wide, int64_t{1} << bits)
                                 : wide;
}

Array Indices::bound(const Component &component) {
  Array values = component.written;
  Int extent = component.extent;
  if (!component.isUnsigned && !op.getNoWrap())
    values = wrap(library, values, extent);
  if (op.getOutOfBounds() == OutOfBounds::Assume)
    return values;

  // An unsigned index that looks negative is 2^63 or more.
  bool clamps = op.getOutOfBounds() == OutOfBounds::Clamp;
  Array isNegative = library.lessThan(values, 0);
  Int substitute = clamps && !component.isUnsigned ? 0 : extent;
  values = library.select(isNegative, library.constant(values.size, substitute),
                          values);
  if (!clamps)
    return values;
  Array isInside = library.lessThan(values, extent);
  return library.select(isInside, values,
                        library.constant(values.size, extent - 1));
}

void Indices::appendIntegers(Value index, size_t axis,
                             SmallVectorImpl<Component> &components) {
  int64_t depth = op.getNumAxesAddressedBy(index);
  if (depth == 0)
    return;
  Shape shape = getShape(library.b, index);
  shape.pop_back_n(op.getPacked() ? 1 : 0);
  Int count = product(shape);

  // XDNN can take one i32 index as it is, if that needs no arithmetic.
  Array all = read(library, index);
  bool isUnsigned = getElementTypeOrSelf(index).isUnsignedInteger();
  bool isReady = all.element.scalar == Scalar::I32 && !isUnsigned &&
                 op.getOutOfBounds() == OutOfBounds::Assume && op.getNoWrap() &&
                 op.getIndices().size() == 1 && depth == 1 &&
                 shapes.batchDims == 0;
  if (!isReady)
    all = widen(library, all, isUnsigned);
  if (depth > 1) {
    Array tuples = std::exchange(all, library.allocate(Scalar::I64, all.size));
    library.transpose(tuples, count, depth, all);
  }

  for (int64_t part : llvm::seq(depth)) {
    Array written = all.slice(count * part, count);
    components.push_back({written, written,
                          alignToRank(shape, shapes.index.size()),
                          shapes.table[axis + part], axis + part, isUnsigned,
                          /*isMask=*/false});
    components.back().values = bound(components.back());
  }
}

SmallVector<Indices::Component, 1> Indices::readComponents() {
  SmallVector<Component, 1> components;
  size_t axis = shapes.axis;
  auto appendPositions = [&](const Array &positions, Int extent) {
    components.push_back({positions, positions,
                          alignToRank(positions.size, shapes.index.size()),
                          extent, axis, /*isUnsigned=*/false, /*isMask=*/true});
  };
  for (Value index : op.getIndices()) {
    // The axes of a mask count as one, which its flat positions address.
    if (const auto *mask = masks.find(index); mask != masks.end())
      appendPositions(library.listTrue(mask->second), mask->second.flags.size);
    else
      appendIntegers(index, axis, components);
    axis += op.getNumAxesAddressedBy(index);
  }
  // Empty tuples all address the one row that there is.
  if (components.empty())
    appendPositions(library.constant(1, 0), 1);
  return components;
}

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

Tally Indices::countValid(ArrayRef<Component> components,
                          ArrayRef<Array> columns) {
  Int size = columns.front().size;
  std::optional<Array> isValid;
  for (auto [component, column] : llvm::zip_equal(components, columns)) {
    if (component.isMask)
      continue;
    // Where an earlier component is not valid, nothing is below the limit.
    Array limit = library.constant(isValid ? size : 1, component.extent);
    if (isValid)
      limit = library.select(*isValid, limit, library.constant(size, 0));
    isValid = library.lessThan(column, limit, size);
  }
  return library.countTrue(*isValid);
}

void Indices::reportBadIndices(ArrayRef<Component> components) {
  for (const Component &component : components) {
    if (component.isMask)
      continue;
    auto report = [&](Int position) {
      emitIndexError(library.b, op, component.axis, component.isUnsigned,
                     library.download(component.written, position),
                     component.extent);
    };
    if (op.getOutOfBounds() == OutOfBounds::Clamp) {
      emitIf(component.extent == 0, [&] { report(0); });
      continue;
    }
    Tally bad = library.countTrue(
        library.lessThan(library.constant(1, component.extent - 1),
                         component.values, component.values.size));
    emitIf(bad.count != 0,
           [&] { report(library.download(library.listTrue(bad), 0)); });
  }
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

Rows Indices::getRows(ArrayRef<Component> components, ArrayRef<Array> columns) {
  // Tuples that are too long for XDNN have their last components multiplied
  // out.
  Element element = Element::get(getElementTypeOrSelf(op.getTable()));
  SmallVector<Array> merged;
  Shape extents;
  for (auto [component, column] : llvm::zip_equal(components, columns)) {
    if (merged.size() < getMaxDepth(library, element)) {
      merged.push_back(column);
      extents.push_back(component.extent);
      continue;
    }
    merged.back() =
        library.add(library.multiply(merged.back(), component.extent),
                    column.size, column, column.size);
    extents.back() = extents.back() * component.extent;
  }

  Int inner =
      product(ArrayRef(shapes.table).take_back(shapes.getNumInnerAxes()));
  if (merged.size() == 1 && shapes.batchDims == 0)
    return {merged.front(), merged.front().size, getOuter(), extents, inner};
  Int batch = getBatch(), outer = getOuter();
  return Rows::stack(library, merged, extents, batch, outer, getCountPerBatch(),
                     inner);
}

Selection Indices::keepValid(const Rows &rows, const Tally &valid) {
  Rows flat = rows.flatten(library);
  Tally kept = valid;
  if (Int outer = getOuter(); !outer.is(1)) {
    Int batch = getBatch(), count = getCountPerBatch();
    kept = library.countTrue(broadcast(library, valid.flags, {batch, 1, count},
                                       {batch, outer, count}));
  }
  Array positions = library.listTrue(kept);
  Rows places = Rows::at(positions, flat.count, flat.inner);
  flat.tuples = readRows(library, flat.tuples,
                         Rows::at(positions, flat.count, flat.getDepth()));
  flat.count = kept.count;
  return {flat, places};
}

void Indices::resolve(function_ref<void(const Selection &)> use,
                      function_ref<void()> useNone) {
  Int size = product(shapes.index);
  emitIf(size == 0, useNone, [&] {
    SmallVector<Component, 1> components = readComponents();
    SmallVector<Array> columns;
    for (const Component &component : components)
      columns.push_back(
          broadcast(library, component.values, component.shape, shapes.index));

    OutOfBounds mode = op.getOutOfBounds();
    std::optional<Tally> valid;
    if ((mode == OutOfBounds::Error || mode == OutOfBounds::Drop) &&
        !llvm::all_of(components, std::mem_fn(&Component::isMask)))
      valid = countValid(components, columns);
    Bool areAllValid = valid ? valid->count == size : true;
    if (op.canReportIndexError())
      emitIf(valid ? !areAllValid : true,
             [&] { reportBadIndices(components); });

    Bool isNone = product(shapes.table) == 0;
    emitIf(isNone | (valid ? valid->count == 0 : false), useNone, [&] {
      Rows rows = getRows(components, columns);
      emitIf(
          areAllValid, [&] { use({rows, std::nullopt}); },
          [&] { use(keepValid(rows, *valid)); });
    });
  });
}
