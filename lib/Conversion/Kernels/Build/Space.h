//===- Space.h - Iteration spaces and accesses to memory ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel walks the points of a space, and each operand's offset is a linear
// function of the point. Broadcasting, transposing and slicing all come down to
// strides, and axes that every operand walks alike merge into one.
//
// The `Int`s here are the host's: constants, or `index` values.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_BUILD_SPACE_H
#define IDX_LIB_CONVERSION_KERNELS_BUILD_SPACE_H

#include "Codegen/Shapes.h"

#include <deque>

namespace mlir::idx::kernels {

/// The widest access of one thread, which is also the alignment of allocations.
inline constexpr unsigned kMaxAccessBytes = 16;

/// The highest bound for which kernels compute in 32 bits. The spare bit lets
/// counters step past their end.
inline constexpr int64_t kMax32BitBound = INT32_MAX;

/// What memory moves at once. Rows shorter than this waste the rest.
inline constexpr int64_t kSectorBytes = 32;

/// Memory as kernels see it: a flat array of *scalars*, which are signless
/// integers or floats of 16 bits and more. A complex number is two of them.
struct Buffer {
  /// Allocates device memory, to be released with `free`.
  static Buffer allocate(ImplicitLocOpBuilder &b, Type scalarType, Int size);
  void free(ImplicitLocOpBuilder &b) const;

  /// Has the host set all of it to zeros.
  void clear(ImplicitLocOpBuilder &b) const;

  /// Returns an allocation's memory as scalars that are no wider than its own.
  Buffer viewAs(ImplicitLocOpBuilder &b, Type scalarType) const;

  /// Returns `count` scalars of an allocation, from an aligned byte on.
  Buffer view(ImplicitLocOpBuilder &b, Type scalarType, Int firstByte,
              Int count) const;

  Type getScalarType() const;
  unsigned getScalarBytes() const;
  Int getBytes() const { return size * getScalarBytes(); }

  /// A `memref<?xT>`.
  Value memref;
  Int size;
  /// The address in units of scalars, right in at least its low four bits.
  Int address;
};

/// Returns the scalar type that holds the bits of an element, or of its parts.
Type getScalarType(Type elementType);

/// Returns how many scalars make up an element.
int64_t getNumParts(Type elementType);

/// An operand. `origin` and `strides` count scalars of `buffer`.
struct Array {
  /// Describes `memref`, whose extents are known to equal `shape` if both are
  /// aligned to the right. Axes can only be merged if all operands spell their
  /// extents alike, so callers pass one spelling for all.
  static Array get(ImplicitLocOpBuilder &b, Value memref, ArrayRef<Int> shape);

  /// Returns all of `buffer` as a vector.
  static Array get(const Buffer &buffer) {
    return {buffer, /*origin=*/0, {buffer.size}, {1}};
  }

  /// Returns this array, expanded to `full` by strides of 0.
  Array broadcastTo(ArrayRef<Int> full) const;

  Buffer buffer;
  Int origin;
  Shape shape;
  Shape strides;
  int64_t numParts = 1;
  /// Whether a dynamic stride is likely to be 0.
  bool mayBroadcast = false;
};

/// How a kernel uses indices whose errors it need not report. Only their side
/// of the extent then matters, not how far beyond it they are.
struct QuietIndices {
  Int extent;
  bool isUnsigned;
};

/// The first lane of a vector's worth of a space.
struct Point {
  void advance(ArrayRef<Int> steps) {
    for (auto [coordinate, step] : llvm::zip_equal(coordinates, steps))
      coordinate = coordinate + step;
  }

  Shape coordinates;
  /// If false, this only pads a batch. It may be read, but not written.
  Bool isActive = true;
  /// Its number in a sorted order, if a kernel walks one.
  Int rank = 0;
};

/// A linear function of the points of a space: an offset into `buffer` or,
/// where that is null, a number such as one coordinate.
struct Access {
  Int getOffset(const Point &point) const;

  /// Makes it read `ranked[first + rank * step]`, whatever the coordinates.
  void readByRank(const Buffer &ranked, Int first, Int step);

  /// Returns whether indices pick among its elements.
  bool isTable() const { return buffer.memref && !computedStrides.empty(); }

  /// Returns the step from one lane of a vector to the next.
  Int getLaneStride() const { return strides.empty() ? 0 : strides.back(); }

  Buffer buffer;
  Int origin;
  Shape strides;
  /// The strides of the axes whose coordinates are computed, not walked.
  Shape computedStrides;
  /// Whether vectors are loaded even if a dynamic lane stride is 0.
  bool mayBroadcast = false;
  std::optional<QuietIndices> quietIndices = std::nullopt;
  /// Whether it is the index or the table of a gather that `isAtOwnRows`.
  bool isAtOwnRows = false;
  /// The step from one rank to the next, if `buffer` is in sorted order.
  Int rankStride = 0;
};

/// What must hold for a kernel to take several points of the innermost axis,
/// its *lanes*, at once.
struct VectorRules {
  /// Something that a vector's offset is made of.
  struct Offset {
    Int value;
    unsigned scalarBytes;

    /// Returns what `value` must be a multiple of.
    unsigned getAlignment(unsigned lanes) const {
      return std::min(lanes, kMaxAccessBytes / scalarBytes);
    }
  };

  /// Returns whether the rules can hold, going by constants. Emits nothing.
  bool mayHold(unsigned lanes) const;

  /// Returns whether the rules are known to hold. Emits nothing.
  bool mustHold(unsigned lanes) const;

  void forbidVectors() { rowLength = 1; }

  /// Emits the run-time test.
  Bool test(unsigned lanes) const;

  /// Must be a multiple of the lanes.
  Int rowLength = 1;
  /// Must each be 1.
  SmallVector<Int> laneStrides;
  SmallVector<Offset> offsets;
};

class Space {
public:
  /// Creates the space of the scalars of an array: `shape`, followed by an axis
  /// for the parts of an element.
  explicit Space(ArrayRef<Int> shape, int64_t numParts = 1);

  // Accesses are referred to by address, which a move keeps.
  Space(Space &&) = default;
  Space(const Space &) = delete;

  /// Adds an access that has `strides` on the axes of the space's shape.
  Access &add(const Array &array, ArrayRef<Int> strides);

  /// Adds an access to an array that has the space's shape.
  Access &add(const Array &array) { return add(array, array.strides); }

  /// Adds a linear function without memory. `partStride` is for the last axis.
  Access &addFunction(ArrayRef<Int> strides, Int partStride = 0);

  /// Adds the function that gives the coordinate on `axis`, and so keeps that
  /// axis from being merged.
  Access &addCoordinate(size_t axis);

  /// Notes that kernels compute with numbers up to `bound`.
  void addBound(Int bound) { otherBounds.push_back(bound); }

  /// Drops and merges axes, as far as all accesses allow. Nothing can be added
  /// afterwards.
  void collapse();

  ArrayRef<Int> getExtents() const { return extents; }

  /// In the order in which they were added.
  std::deque<Access> &getAccesses() { return accesses; }
  const std::deque<Access> &getAccesses() const { return accesses; }

  /// Returns whether `access` is known to walk memory in row-major order.
  bool isDense(const Access &access) const;

  VectorRules getVectorRules() const;

  /// Returns the numbers that bound every offset and count of a kernel.
  SmallVector<Int> getBounds() const;

private:
  void eraseAxis(size_t axis);

  Shape extents;
  std::deque<Access> accesses;
  Shape otherBounds;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_BUILD_SPACE_H
