//===- Windows.h - The dimension numbers of StableHLO ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IMPORT_STABLEHLO_WINDOWS_H
#define IDX_LIB_CONVERSION_IMPORT_STABLEHLO_WINDOWS_H

#include "Conversion/Import/Common/Coordinates.h"
#include "Conversion/Import/Common/Foreign.h"

namespace mlir::idx::hlo {

/// How a gather or a scatter addresses its table. Its *data* are the gathered
/// result or the updates, each point of which lies in one window.
class Windows {
public:
  /// Reads and checks the dimension numbers of `op`.
  static FailureOr<Windows> get(Operation *op, Value table, Value indices,
                                RankedTensorType data,
                                PatternRewriter &rewriter);

  /// Returns the axis of the data that walks the windows along `tableAxis`.
  std::optional<int64_t> getWindowAxis(int64_t tableAxis) const;

  /// Returns the static extent of the windows along `tableAxis`.
  int64_t getWindow(int64_t tableAxis) const;

  /// Returns the element of the indices that is `part` of each point's start.
  Spread getStart(size_t part) const;

  /// Returns one for each axis of the table, over the domain of the data.
  SmallVector<Coordinate> getCoordinates() const;

  Restatement::Promises getPromises() const;

  Operation *op;
  Value table;
  Value indices;
  RankedTensorType data;
  /// The axis of the table for each part of a start.
  Axes startAxes;
  /// The axis of the indices that lists those parts; their rank if none does.
  int64_t vectorAxis;

private:
  StringRef findFault() const;

  /// Of the data.
  Axes windowAxes;
  /// Of the table.
  Axes droppedAxes;
  Axes tableBatches;
  /// Of the indices.
  Axes indexBatches;
};

} // namespace mlir::idx::hlo

#endif // IDX_LIB_CONVERSION_IMPORT_STABLEHLO_WINDOWS_H
