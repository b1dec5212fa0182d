//===- Order.h - A scatter's positions, sorted by row ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The *rank* of a position is its number in that order. The ranks of one row
// are adjacent, and are its *run*.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_ORDER_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_ORDER_H

#include "Conversion/IdxToGPU/Emit/Sort.h"
#include "Conversion/IdxToGPU/Scatter/Strategy.h"

namespace mlir::idx::kernels {

/// Writes the rows and positions of `indices`, sorted, to `order`.
void emitSort(Lowering &lowering, const RowsDescription &indices,
              const Array &order);

/// The ranks from `begin` up to `end`.
struct Run {
  Int begin;
  Int end;
};

/// A word that a sort takes along for each position.
struct Payload {
  /// The word may be wider.
  unsigned bytes;
  std::function<SmallVector<Int>(Kernel &, ArrayRef<Int> positions)> getWords;
};

/// A false promise can make this anything but sorted. Even then, all that it
/// returns is in range.
class Order {
public:
  /// What a strategy needs besides the row and position of each rank.
  struct Needs {
    /// Whether it calls `getRanks`.
    bool ranks = false;
    /// How many counters it wants for `count`.
    Int numCounters = 0;
    /// What a sort takes along in place of the positions.
    std::optional<Payload> payload = std::nullopt;
  };

  /// Sorts the indices, unless that is promised or prepared, and reports the
  /// bad ones, or the false promise on which it relied. Prepares `getRun` if
  /// the job goes by rows.
  Order(const ScatterJob &job, const Needs &needs);

  /// Only checks the prepared order of a job that does not go by rows.
  static void check(const ScatterJob &job) { Order order(job, Needs()); }

  /// Returns the scratch of an order for the widest arithmetic of `plan`,
  /// without the sort's own workspace.
  static Int countScratchBytes(const ScatterDescription &scatter,
                               const Plan &plan, Bool goesByRows,
                               const Needs &needs);

  /// Returns the payload of each rank; null if none was taken along.
  const Buffer &getPayloads() const { return payloads; }

  const Array &getRows() const { return rows; }

  /// Returns the row of a rank. It is `numRows` or more for a bad index.
  Int getRow(Kernel &kernel, Int rank) const;
  Int getPosition(Kernel &kernel, Int rank) const;
  Run getRun(Kernel &kernel, Int row) const;

  /// Returns the ranks of `count` positions, from a multiple of `count` on.
  SmallVector<Int> getRanks(Kernel &kernel, Int position, unsigned count) const;

  /// Returns whether `rank`, which has `row`, is the first of a valid run.
  Bool isHead(Kernel &kernel, Int rank, Int row) const;

  /// Returns the end of the run that starts at `head`, without `getRun`.
  Int findEnd(Kernel &kernel, Int head, Int row) const;

  /// Adds 1 to a counter that starts at 0, and returns what it held.
  Int count(Kernel &kernel, Int counter) const;

private:
  void allocate(const Needs &needs);
  void sortByRows(const std::optional<Payload> &payload);
  void listSortedRows();
  void checkPrepared();
  void listRanks();
  void noteRuns(Kernel &kernel, Int rank, Int rowBefore, Int row) const;
  Bool hasRow(Kernel &kernel, Int rank, Int row) const;

  const ScatterJob &job;
  const ScatterDescription &scatter;
  Scratch scratch;
  /// Even without a sort, its zeros hold the begin and end of each row's run,
  /// the counters, and any tally of `emitOrderCheck`.
  Sort sort;
  Array rows;
  /// Its buffer is null if each position is its own rank.
  Array positions;
  Buffer payloads;
  Int numRuns;
  Buffer ranks;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_ORDER_H
