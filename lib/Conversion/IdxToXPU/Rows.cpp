//===- Rows.cpp - Reading, storing and adding rows of a table -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Rows.h"

#include "Codegen/ControlFlow.h"
#include "Conversion/IdxToXPU/Broadcasts.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

Rows Rows::stack(Library &library, ArrayRef<Array> components,
                 ArrayRef<Int> extents, Int batch, Int outer, Int count,
                 Int inner) {
  SmallVector<Array> columns(components);
  Shape merged(extents);
  Int numTables = batch * outer;
  if (!numTables.is(1)) {
    Shape given{batch, 1, count};
    Array starts = library.range(numTables, 0, extents.front());
    columns.front() =
        library.add(starts, {batch, outer, 1}, columns.front(), given);
    for (Array &column : llvm::drop_begin(columns))
      column = broadcast(library, column, given, {batch, outer, count});
    merged.front() = numTables * extents.front();
  }

  Rows rows{columns.front(), numTables * count, 1, merged, inner};
  if (columns.size() > 1) {
    rows.tuples = library.allocate(Scalar::I64, rows.count * rows.getDepth());
    Shape addresses;
    for (const Array &column : columns)
      addresses.push_back(column.address);
    library.call("concat", Scalar::I64,
                 {addresses, rows.tuples, Shape{rows.count, 1}, 1});
  }
  return rows;
}

Rows Rows::flatten(Library &library) const {
  if (outer.is(1))
    return *this;
  return stack(library, library.cast(tuples, Scalar::I64), extents, 1, outer,
               count, inner);
}

size_t xpu::getMaxDepth(const Library &library, Element element) {
  bool hasGatherNd =
      library.findCarrier(Operator::GatherNd, element).has_value();
  return hasGatherNd ? idxrt::xpu::kMaxTableRank - 1 : 1;
}

/// Returns whether one `gather` or `gather_grad` takes all the indices.
static Bool fitsOneGather(const Rows &rows) {
  return !ult(idxrt::xpu::kMaxGatherIndices, rows.count);
}

/// Returns the shape that `gather_nd` and `scatter_nd` take for flat `rows`.
static Shape getTableShape(const Rows &rows, Element carrier) {
  Shape shape = rows.extents;
  shape.push_back(rows.inner * carrier.parts);
  return shape;
}

//===----------------------------------------------------------------------===//
// Reading and storing
//===----------------------------------------------------------------------===//

void xpu::readRows(Library &library, const Array &table, const Rows &rows,
                   const Array &values) {
  if (rows.extents.size() == 1) {
    auto gather = [&](const Rows &some) {
      library.gather(table, some.outer, some.extents.front(), some.inner,
                     some.tuples, values);
    };
    // Only the values of flat rows can be split among several calls.
    return emitIf(
        rows.outer.is(1) ? true : fitsOneGather(rows), [&] { gather(rows); },
        [&] { gather(rows.flatten(library)); });
  }
  Element carrier = *library.findCarrier(Operator::GatherNd, table.element);
  library.call("gather_nd", {carrier.scalar, rows.tuples.element.scalar},
               {table, rows.tuples, values, getTableShape(rows, carrier),
                Shape{rows.count, rows.getDepth()}});
}

Array xpu::readRows(Library &library, const Array &table, const Rows &rows) {
  Array values = library.allocate(table.element, rows.getNumValues());
  readRows(library, table, rows, values);
  return values;
}

static void scatter(Library &library, const Array &table, const Rows &rows,
                    const Array &values, Element carrier, bool overwrites) {
  Rows flat = rows.flatten(library);
  library.call("scatter_nd", {carrier.scalar, flat.tuples.element.scalar},
               {values, table, flat.tuples, getTableShape(flat, carrier),
                Shape{flat.count, flat.getDepth()}, overwrites});
}

void xpu::storeRows(Library &library, const Array &table, const Rows &rows,
                    const Array &values) {
  if (auto carrier = library.findCarrier(Operator::ScatterNd, table.element))
    return scatter(library, table, rows, values, *carrier, /*overwrites=*/true);

  // XDNN cannot scatter these elements, but it can gather them. So put the new
  // rows behind the old ones, and scatter only the numbers of the rows to take.
  Array both = library.allocate(table.element, table.size + values.size);
  library.copy(table, both.slice(0, table.size));
  library.copy(values, both.slice(table.size, values.size));
  Int numOld = rows.outer * product(rows.extents);
  Int numNew = rows.outer * rows.count;
  Array sources = library.range(numOld, 0, 1);
  Rows numbers = rows;
  numbers.inner = 1;
  storeRows(library, sources, numbers, library.range(numNew, numOld, 1));
  readRows(library, both, Rows::at(sources, numOld + numNew, rows.inner),
           table);
}

//===----------------------------------------------------------------------===//
// Adding
//===----------------------------------------------------------------------===//

static bool isInPlace(const Array &initial, const Array &result) {
  return initial.address.getValue() == result.address.getValue();
}

void xpu::initialize(Library &library, std::optional<Array> initial,
                     const Array &result) {
  if (!initial)
    library.fill(result, 0);
  else if (!isInPlace(*initial, result))
    library.copy(*initial, result);
}

/// Sums narrow elements in 32 bits, so that halves are rounded once.
static void addWidened(Library &library, std::optional<Array> initial,
                       const Rows &rows, const Array &values,
                       const Array &result) {
  Array terms = library.widen(values);
  if (!initial) {
    Array sums = library.allocate(terms.element, result.size);
    addRows(library, std::nullopt, rows, terms, sums, /*isRelaxed=*/false);
    return library.narrow(sums, result);
  }
  Rows flat = rows.flatten(library);
  Array sums = library.widen(*initial);
  addRows(library, sums, flat, terms, sums, /*isRelaxed=*/false);
  if (!result.element.isHalf())
    return library.narrow(sums, result);
  // The casts would flush the subnormals of the rows that got no update.
  initialize(library, initial, result);
  Array touched = readRows(library, sums, flat);
  storeRows(library, result, flat,
            library.cast(touched, result.element.scalar));
}

void xpu::addRows(Library &library, std::optional<Array> initial,
                  const Rows &rows, const Array &values, const Array &result,
                  bool isRelaxed) {
  Element element = result.element;
  auto canUse = [&](Operator op) {
    return library.supports(op, element) && (isRelaxed || !element.isHalf());
  };
  auto inGeneral = [&] {
    if (!canUse(Operator::ScatterNd))
      return addWidened(library, initial, rows, values, result);
    initialize(library, initial, result);
    scatter(library, result, rows, values, element, /*overwrites=*/false);
  };
  // Nothing says that the result of index_add may be its input.
  if (rows.extents.size() != 1 || (initial && isInPlace(*initial, result)) ||
      !canUse(initial ? Operator::IndexAdd : Operator::GatherGrad))
    return inGeneral();

  Int extent = rows.extents.front();
  Shape shape{rows.outer, extent, rows.inner * element.parts};
  if (initial)
    return library.call(
        "index_add", {element.scalar, rows.tuples.element.scalar},
        {*initial, values, result, rows.tuples, shape, rows.count, 1});

  // gather_grad takes only i32 indices. It clears its result, so several calls
  // cannot share a sum.
  auto useGatherGrad = [&] {
    Array index = library.cast(rows.tuples, Scalar::I32);
    library.call("gather_grad", element.scalar,
                 {values, index, result, shape, rows.count, 1});
  };
  emitIf(fitsOneGather(rows) & !ult(INT32_MAX, extent), useGatherGrad,
         inGeneral);
}
