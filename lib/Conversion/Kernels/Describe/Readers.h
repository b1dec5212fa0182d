//===- Readers.h - The values that kernels move and sum -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An emitter never loads its operand. It asks a reader, so that the same
// emitter serves loaded, gathered and computed values.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_DESCRIBE_READERS_H
#define IDX_LIB_CONVERSION_KERNELS_DESCRIBE_READERS_H

#include "Conversion/Kernels/Build/Space.h"

#include <memory>

namespace mlir::idx::kernels {

class KernelBuilder;

/// Gives the data at points of a space.
class Reader {
public:
  virtual ~Reader() = default;

  /// Returns the data at each of `points`, with all loads in flight together.
  virtual SmallVector<Value> read(KernelBuilder &kernel,
                                  ArrayRef<Point> points) const = 0;

  /// Returns whether each lane has an address of its own to compute, which
  /// takes as many registers as a batch does.
  virtual bool addressesEachLane() const { return false; }

  /// Has a CPU fetch what `read` would load at `point`. If the points come in
  /// order, the hardware foresees all but the gathered rows.
  virtual void prefetch(KernelBuilder &kernel, const Point &point,
                        bool comesInOrder) const {}
};

using ReaderPtr = std::unique_ptr<Reader>;

// These add their accesses to `space`.

/// Reads an array that has the space's shape.
ReaderPtr readArray(Space &space, const Array &array);

/// Gives one element everywhere: the host's scalars `parts`, of which a complex
/// number has two.
ReaderPtr readElement(Space &space, ArrayRef<Value> parts);

ReaderPtr readZeros(ImplicitLocOpBuilder &b, Space &space, Type scalarType);

/// Gives `source` where `condition` equals `wanted`, and zeros elsewhere.
ReaderPtr readWhere(Space &space, const Array &condition, bool wanted,
                    ReaderPtr source);

/// Returns a factory for `condition == wanted ? values : 0`.
inline auto makeWhere(const Array &condition, bool wanted,
                      const Array &values) {
  return [&, wanted](Space &space) {
    return readWhere(space, condition, wanted, readArray(space, values));
  };
}

/// Gives `source` where `marks` is 0, and elsewhere zeros without reading it.
/// `marks` is broadcast along the innermost axis.
ReaderPtr readUnmarked(Space &space, const Array &marks, const Array &source);

/// Gives zeros, with `values` at `ranges`. `values` lacks the squeezed axes.
ReaderPtr readSlice(Space &space, const Array &values,
                    ArrayRef<SliceRange> ranges);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_DESCRIBE_READERS_H
