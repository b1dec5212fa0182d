//===- Description.h - The work that ops come down to ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every op is one or more maps, sums and scatters. A description says what one
// of them computes, over a collapsed space, and nothing of how.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_DESCRIBE_DESCRIPTION_H
#define IDX_LIB_CONVERSION_KERNELS_DESCRIBE_DESCRIPTION_H

#include "Conversion/Kernels/Describe/Resolver.h"

namespace mlir::idx::kernels {

/// Adds to a space what it takes to read the data at its points.
using ReaderFactory = function_ref<ReaderPtr(Space &)>;

/// Emits the test of the `bounds` of a description.
Bool fitIn32Bits(ArrayRef<Int> bounds);

/// What the planner needs to know of any description.
struct Description {
  Description(ArrayRef<Int> shape, int64_t numParts) : space(shape, numParts) {}

  /// Collapses the space, and derives the members below from it.
  void finish(unsigned widestScalarBytes);

  Space space;
  /// The size of the widest scalar that is moved.
  unsigned scalarBytes = 1;
  VectorRules vectorRules;
  /// Arithmetic in 32 bits is safe if these are all below 2^31.
  SmallVector<Int> bounds;
};

/// `dest[point] = source(point)`, before it is part of a space.
struct MapResult {
  Array dest;
  ReaderFactory makeSource;
  /// If false at run time, the destination is left alone.
  Bool isWanted = true;
};

/// A `MapResult` within a space.
struct Output {
  Output(Space &space, const MapResult &result)
      : dest(&space.add(result.dest)), source(result.makeSource(space)),
        isWanted(result.isWanted) {}

  const Access *dest;
  ReaderPtr source;
  Bool isWanted;
};

/// Reads the sources of `outputs` at `points`, and then writes them all.
void writeOutputs(KernelBuilder &kernel, ArrayRef<Output> outputs,
                  ArrayRef<Point> points);

/// One or more `MapResult`s of one shape.
struct MapDescription : Description {
  explicit MapDescription(ArrayRef<MapResult> results,
                          unsigned widestSourceBytes = 1);

  SmallVector<Output, 2> outputs;
};

/// The order of a sum over broadcast axes. Each output has `numTerms` terms, in
/// row-major order; partial sum `p` adds up the terms `p`, `p + numPartials`,
/// and so on. It follows from the shapes alone, so strides and alignment cannot
/// change a result.
struct SumOrder {
  /// How many partial sums become one in a round.
  static constexpr int64_t kFanIn = 32;

  SumOrder(const Array &dest, ArrayRef<Int> full);

  Int numOutputs;
  Int numTerms;
  Int numPartials;
  /// Whether neighbouring scalars are terms of one output.
  Bool sumsLastAxis = false;
  /// Whether they are also enough for vectors to run along them.
  Bool sumsRows = false;
};

/// `dest = source`, summed from the shape `full` down to that of `dest`.
struct SumDescription : Description {
  /// `sumsRows` is the run-time value of `order.sumsRows`.
  SumDescription(const Array &dest, ArrayRef<Int> full,
                 ReaderFactory makeSource, const SumOrder &order, bool sumsRows,
                 ArrayRef<MapResult> maps);

  /// Returns how many partial sums the first kernel adds into each that it
  /// stores.
  int64_t getPartialsPerStored() const {
    return sumsRows ? SumOrder::kFanIn : 1;
  }

  ReaderPtr source;
  /// Results of the full shape, which are written in the same pass.
  SmallVector<Output, 1> outputs;
  /// Has a stride of 0 on the summed axes.
  Access dest;
  /// Each extent of the space is in one of these, and 1 in the other.
  Shape keptExtents;
  Shape summedExtents;
  SumOrder order;
  bool sumsRows;
};

/// The index tuples of an op, without the elements that they address.
struct RowsDescription : Description {
  RowsDescription(ImplicitLocOpBuilder &b, const Addressing &addressing);

  /// Returns the row at each flat position, and reports bad indices.
  SmallVector<Target> getRows(KernelBuilder &kernel,
                              ArrayRef<Int> positions) const;

  /// Returns the row of a target, which is `numRows` for a bad index.
  Int toRow(const Target &target) const {
    return select(target.isValid, target.offset, numRows);
  }

  Resolver rows;
  Int numPositions;
  Int numRows;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_DESCRIBE_DESCRIPTION_H
