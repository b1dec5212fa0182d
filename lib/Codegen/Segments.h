//===- Segments.h - Segments that are given as offsets --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_SEGMENTS_H
#define IDX_LIB_CODEGEN_SEGMENTS_H

#include "Codegen/Shapes.h"

namespace mlir::idx {

/// The offsets of an `idx.segment_ids`, as host code or a kernel reads them.
class Offsets {
public:
  /// Gives the element at a position.
  using Loader = function_ref<Value(Int position)>;
  using Reporter = function_ref<void(StringRef message, ArrayRef<Int> values)>;

  /// Emits the checks of the extents.
  Offsets(ImplicitLocOpBuilder &b, SegmentIdsOp op);

  /// Reports the offset `number` if it is an error.
  void check(Int number, Loader load, Reporter report) const;

  /// Returns the segment of `position`, as an `i64`. These ascend, whatever the
  /// offsets are.
  Value findSegment(Int position, Loader load) const {
    return findSegment(position, load, /*least=*/-1, numOffsets - 1);
  }

  /// Like the above, for one that lies between `least` and `most`.
  Value findSegment(Int position, Loader load, Int least, Int most) const;

  Int numOffsets;
  Int numPositions;

private:
  Int read(Int number, Loader load) const;

  ImplicitLocOpBuilder &b;
  Operation *op;
  bool isUnsigned;
};

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_SEGMENTS_H
