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
  /// How a kernel pairs updates with ranks.
  enum class Use {
    /// By `getPayloads` if there are any, and else by `getPosition`.
    Updates,
    /// By `getRanks`.
    Ranks,
  };

  /// Sorts the indices, unless that is promised or prepared, and reports the
  /// bad ones, or the false promise on which it relied. Prepares `getRun` if
  /// the job goes by rows. A sort takes `payload` along in place of the
  /// positions.
  Order(const ScatterJob &job, Use use,
        const std::optional<Payload> &payload = std::nullopt);

  /// Frees the scratch.
  ~Order();

  /// Only checks the prepared order of a job that does not go by rows.
  static void check(const ScatterJob &job) { Order order(job, Use::Updates); }

  /// Returns the scratch of an order for the widest arithmetic of `plan`,
  /// without the sort's own workspace.
  static Int countScratchBytes(const ScatterDescription &scatter,
                               const Plan &plan, Bool goesByRows,
                               Use use = Use::Updates,
                               unsigned payloadBytes = 1);

  /// Returns the payload of each rank; null if none was taken along.
  const Buffer &getPayloads() const { return payloads; }

  /// Returns the row of a rank. It is `numRows` or more for a bad index.
  Int getRow(Kernel &kernel, Int rank) const;
  Int getPosition(Kernel &kernel, Int rank) const;
  Run getRun(Kernel &kernel, Int row) const;

  /// Returns the ranks of `count` positions, from a multiple of `count` on.
  SmallVector<Int> getRanks(Kernel &kernel, Int position, unsigned count) const;

  /// Returns whether `rank`, which has `row`, is the first of a valid run.
  Bool isHead(Kernel &kernel, Int rank, Int row) const;

  /// Returns where the run that starts at `head` ends, without `findRuns`.
  Int findEnd(Kernel &kernel, Int head, Int row) const;

private:
  Buffer allocate(Int size, unsigned fewestBytes = 1);
  void allocateRuns();
  void sort(const std::optional<Payload> &payload);
  void listSortedRows();
  void findRuns(Use use);
  void noteRuns(Kernel &kernel, Int rank, Int rowBefore, Int row) const;
  Bool hasRow(Kernel &kernel, Int rank, Int row) const;

  const ScatterJob &job;
  const ScatterDescription &scatter;
  SmallVector<Buffer> scratch;
  Array rows;
  /// Its buffer is null if each position is its own rank.
  Array positions;
  Buffer payloads;
  /// The begin and end of each row's run, then any tally of `emitOrderCheck`.
  Buffer runs;
  Buffer ranks;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_ORDER_H
