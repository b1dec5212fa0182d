//===- LowerIndexedOps.cpp - The ops that take indices, on XPU ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToXPU/Indices.h"
#include "Conversion/IdxToXPU/Lowerings.h"
#include "Conversion/IdxToXPU/Operands.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::xpu;

/// Writes the addressed elements, with zeros where an index is not valid.
static void gather(Library &library, const Array &table,
                   const Selection &selection, const Array &result) {
  if (!selection.places)
    return readRows(library, table, selection.rows, result);
  library.fill(result, 0);
  storeRows(library, result, *selection.places,
            readRows(library, table, selection.rows));
}

void xpu::lower(Library &library, GatherOp op) {
  Indices indices(library, op);
  checkShape(library.b, op, "'dest'", op.getDest(),
             indices.getShapes().getAddressed());
  Array table = read(library, op.getTable());
  write(library, op.getDest(), [&](const Array &dest) {
    indices.resolve(
        [&](const Selection &selection) {
          gather(library, table, selection, dest);
        },
        [&] { library.fill(dest, 0); });
  });
}

void xpu::lower(Library &library, ScatterOpInterface op, Value initial) {
  Indices indices(library, op);
  // XDNN has no use for an order.
  checkScatter(library.b, op, indices.getShapes());
  Array updates = read(library, op.getUpdates());
  auto add = [&](std::optional<Array> start, const Array &dest) {
    indices.resolve(
        [&](const Selection &selection) {
          Array values = selection.places
                             ? readRows(library, updates, *selection.places)
                             : updates;
          addRows(library, start, selection.rows, values, dest,
                  op.getRelaxed());
        },
        [&] { initialize(library, start, dest); });
  };
  if (!op.getZeroInit() && !initial)
    return update(library, op.getDest(),
                  [&](const Array &dest) { add(dest, dest); });
  std::optional<Array> start;
  if (!op.getZeroInit())
    start = read(library, initial);
  write(library, op.getDest(), [&](const Array &dest) { add(start, dest); });
}

LogicalResult xpu::lower(Library &library, IndexPutGradOp op) {
  Indices indices(library, op);
  const IndexedShapes &shapes = indices.getShapes();
  if (op.getXGrad())
    checkShape(library.b, op, "'x_grad'", op.getXGrad(), shapes.table);
  FailureOr<Gradient> valueGrad = Gradient::check(
      library, "'value_grad'", op.getValueGrad(), shapes.getAddressed());
  if (failed(valueGrad))
    return failure();

  Array outGrad = read(library, op.getOutGrad());
  // `overwritten` is the copy of `outGrad` whose addressed elements become 0.
  auto visitRows = [&](std::optional<Array> overwritten) {
    if (!overwritten && !valueGrad->dest &&
        !cast<IndexedOpInterface>(*op).canReportIndexError())
      return;
    valueGrad->write(library, [&](const Array &terms) {
      auto use = [&](const Selection &selection) {
        if (valueGrad->dest)
          gather(library, outGrad, selection, terms);
        if (!overwritten)
          return;
        Array zeros =
            library.allocate(outGrad.element, selection.rows.getNumValues());
        library.fill(zeros, 0);
        storeRows(library, *overwritten, selection.rows, zeros);
      };
      indices.resolve(use, [&] { library.fill(terms, 0); });
    });
  };
  if (!op.getXGrad()) {
    visitRows(std::nullopt);
    return success();
  }
  write(library, op.getXGrad(), [&](const Array &xGrad) {
    library.copy(outGrad, xGrad);
    visitRows(op.getAccumulate() ? std::nullopt : std::optional(xGrad));
  });
  return success();
}
