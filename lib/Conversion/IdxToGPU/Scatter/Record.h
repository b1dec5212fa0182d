//===- Record.h - A position's indices and weights in one word ------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RECORD_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RECORD_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"
#include "Conversion/Kernels/Describe/ScatterDescription.h"

namespace mlir::idx::kernels {

/// The layout of a word that holds one scalar of each of a scatter's
/// `gathers.scalars`. Indices take 32 bits where their extent allows.
class Record {
public:
  /// Returns nothing if there are no `arrays`, or they exceed
  /// `kMaxPayloadBytes`.
  static std::optional<Record> get(ArrayRef<Access *> arrays,
                                   unsigned indexBits);

  unsigned getBytes() const { return bytes; }

  /// Loads the scalars at `point`, and returns their word.
  Int pack(Kernel &kernel, const Point &point) const;

  /// Points the arrays at their fields of `words`, which are in sorted order.
  void redirect(ImplicitLocOpBuilder &b, const Buffer &words) const;

private:
  struct Field {
    Access *array;
    Type type;
    unsigned firstByte = 0;

    unsigned getBytes() const { return type.getIntOrFloatBitWidth() / 8; }
  };

  SmallVector<Field> fields;
  unsigned bytes = 0;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_RECORD_H
