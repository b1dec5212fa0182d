//===- SlabGather.h - A gather along an inner axis ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SLABGATHER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SLABGATHER_H

#include "Conversion/IdxToGPU/Emit/Launch.h"

namespace mlir::idx::kernels {

/// A *slab* is all that one outer index has of the table, or of the result.
struct SlabGather : Description {
  SlabGather(const Addressing &addressing, const Array &tableArray,
             const Array &destArray);

  /// Returns whether a map would waste most of each sector that it reads, while
  /// the indices leave little of the table unread.
  Bool isNarrowAndDense() const;

  /// Returns where a slab of the table has each of some scalars of a slab of
  /// the result, or `ifBad`. Reports bad indices.
  SmallVector<Int> getSources(Kernel &kernel, const RowsDescription &indices,
                              ArrayRef<Int> scalars, Int ifBad) const;

  /// These take the number of a scalar among those of all slabs.
  Int getTableOffset(Kernel &kernel, Int scalar) const;
  Int getDestOffset(Kernel &kernel, Int scalar) const;

  const Addressing &addressing;
  const Access &dest;
  Space tableSpace;
  const Access &table;
  /// These count scalars.
  Int numSlabs;
  Int rowSize;
  Int tableSlab;
  Int destSlab;
};

/// Returns whether `emitSortedGather` can run, and beats a map.
Bool sortingPays(const SlabGather &gather);
void emitSortedGather(Lowering &lowering, const SlabGather &gather);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_EMIT_SLABGATHER_H
