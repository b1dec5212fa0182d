//===- Indexing.h - How the indices of a call address a table -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_INDEXING_H
#define IDX_LIB_FRONTEND_INDEXING_H

#include "Frontend/CallPlanner.h"

namespace mlir::idx::frontend {

/// Indices that are known to fit their table.
struct Indexing {
  enum class Masks { Refused, Taken };

  /// `tableName` is quoted as messages should show it.
  static Expected<Indexing> get(CallPlanner &planner, StringRef tableName,
                                ArrayRef<int64_t> table, Arrays indices,
                                const IdxAddressing &addressing,
                                Masks masks = Masks::Refused);

  /// Returns the shape of what one tuple of indices addresses.
  ArrayRef<int64_t> getRowShape() const {
    return ArrayRef(table).drop_front(clauses.axis + numAxes);
  }

  /// Gives an op with `IndexedOpInterface` its addressing.
  template <typename Op>
  void setClauses(Op op) const {
    op.setAxis(clauses.axis);
    op.setBatchDims(clauses.batchDims);
    op.setPacked(clauses.packed);
    op.setNoWrap(clauses.noWrap);
    op.setOutOfBounds(
        static_cast<decltype(op.getOutOfBounds())>(clauses.outOfBounds));
  }

  Shape table;
  Arrays indices;
  /// Its axis is not negative.
  IdxAddressing clauses{};
  /// How many axes the indices address.
  int64_t numAxes = 0;
  /// That to which the indices broadcast. A mask's count is dynamic.
  Shape indexShape;
  Shape addressedShape;
};

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_INDEXING_H
