//===- SlabGather.cpp - A gather along an inner axis ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/IdxToGPU/Emit/SlabGather.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

SlabGather::SlabGather(const Addressing &addressing, const Array &tableArray,
                       const Array &destArray)
    : Description(destArray.shape, destArray.numParts), addressing(addressing),
      dest(space.add(destArray)),
      tableSpace(tableArray.shape, tableArray.numParts),
      table(tableSpace.add(tableArray)) {
  const IndexedShapes &shapes = addressing.shapes;
  numSlabs = product(ArrayRef(shapes.table).take_front(shapes.axis));
  rowSize = shapes.getInnerSize() * destArray.numParts;
  tableSlab = product(shapes.getRows()) * rowSize;
  destSlab = product(shapes.index) * rowSize;
  finish(destArray.buffer.getScalarBytes());
  tableSpace.collapse();
  llvm::append_range(bounds, tableSpace.getBounds());
  vectorRules.offsets.push_back({destSlab, scalarBytes});
}

Bool SlabGather::isNarrowAndDense() const {
  return ult(rowSize * scalarBytes, kSectorBytes) & (tableSlab != 0) &
         ule(tableSlab, destSlab * 4);
}

SmallVector<Int> SlabGather::getSources(Kernel &kernel,
                                        const RowsDescription &indices,
                                        ArrayRef<Int> scalars,
                                        Int ifBad) const {
  SmallVector<Int> positions, columns, sources;
  for (Int scalar : scalars)
    std::tie(positions.emplace_back(), columns.emplace_back()) =
        kernel.divide(scalar, rowSize);
  for (auto [row, column] :
       llvm::zip_equal(indices.getRows(kernel, positions), columns))
    sources.push_back(
        select(row.isValid, row.offset * rowSize + column, ifBad));
  return sources;
}

Int SlabGather::getTableOffset(Kernel &kernel, Int scalar) const {
  return table.getOffset({kernel.delinearize(scalar, tableSpace.getExtents())});
}

Int SlabGather::getDestOffset(Kernel &kernel, Int scalar) const {
  return dest.getOffset({kernel.delinearize(scalar, space.getExtents())});
}
