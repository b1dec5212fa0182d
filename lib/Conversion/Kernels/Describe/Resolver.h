//===- Resolver.h - From indices to offsets, in kernels -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_DESCRIBE_RESOLVER_H
#define IDX_LIB_CONVERSION_KERNELS_DESCRIBE_RESOLVER_H

#include "Conversion/Kernels/Describe/Readers.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::idx::kernels {

/// The true elements of an op's masks. How many there are is known only on the
/// device, so the host plans for a bound and kernels skip what lies beyond.
struct MaskLists {
  /// By mask: its count, then the flat positions of its true elements.
  llvm::MapVector<Value, Buffer> lists;
  /// One word: the true extent of the index shape's last axis.
  Buffer length;
};

/// The indices of an op, as the host knows them.
struct Addressing {
  /// Checks the addressing of `op`, as if each mask had one true element.
  static Addressing check(ImplicitLocOpBuilder &b, IndexedOpInterface op) {
    return {op, checkAddressing(b, op, [](Value) { return Int(1); })};
  }

  IndexedOpInterface op;
  IndexedShapes shapes;
  /// Null if no index is a mask.
  const MaskLists *masks = nullptr;
  /// Whether an earlier kernel has reported the bad ones.
  bool isReported = false;
  /// Whether the rows of the scatter that reads this gather can stand for them.
  bool isAtOwnRows = false;
};

/// Where an index tuple points.
struct Target {
  Int offset;
  Bool isValid;
  /// The tuple's integer indices, wrapped but not clamped.
  Shape wrapped = {};
};

/// Reads, wraps and checks indices, and turns them into offsets of a table.
class Resolver {
public:
  /// For a space of the addressed shape.
  static Resolver forElements(ImplicitLocOpBuilder &b, Space &space,
                              const Addressing &addressing, const Array &table);

  /// For a space of the index shape. The offsets are the numbers of rows.
  static Resolver forRows(ImplicitLocOpBuilder &b, Space &space,
                          const Addressing &addressing);

  const Access &getTable() const { return *table; }

  /// Returns whether the lanes of a vector have different indices.
  bool variesByLane() const;

  /// Returns the target of each point or, if `variesByLane()`, of each lane of
  /// each point. Reports the indices that are errors.
  SmallVector<Target> resolve(KernelBuilder &kernel,
                              ArrayRef<Point> points) const;

  /// Returns a resolver that reports nothing.
  Resolver quieten() const {
    Resolver quiet = *this;
    quiet.addressing.isReported = true;
    return quiet;
  }

  /// Returns whether the tuple of `lhs` comes before that of `rhs`.
  Bool isLess(const Target &lhs, const Target &rhs) const;

private:
  /// An integer index, which addresses one axis.
  struct IndexTerm {
    const Access *indices;
    size_t axis;
    bool isUnsigned;
  };

  /// A mask, which addresses the axes from `axis` on.
  struct MaskTerm {
    Buffer list;
    size_t axis;
    size_t numAxes;
  };

  /// `spaceAxes` has the axis of `space` for each axis of the index shape.
  Resolver(ImplicitLocOpBuilder &b, Space &space, const Addressing &addressing,
           const Access &table, ArrayRef<size_t> spaceAxes);

  unsigned getTargetsPerPoint(const KernelBuilder &kernel) const;
  SmallVector<Int> getByLane(const KernelBuilder &kernel, const Access &access,
                             ArrayRef<Point> points) const;
  SmallVector<Int> loadIndices(KernelBuilder &kernel, const IndexTerm &term,
                               ArrayRef<Point> points) const;
  void applyMasks(KernelBuilder &kernel, ArrayRef<Point> points,
                  MutableArrayRef<Target> targets) const;
  void applyIndices(KernelBuilder &kernel, const IndexTerm &term,
                    ArrayRef<Int> indices, ArrayRef<Target> masked,
                    MutableArrayRef<Target> targets) const;

  Addressing addressing;
  const Access *table;
  SmallVector<IndexTerm> indexTerms;
  SmallVector<MaskTerm> maskTerms;
  /// The coordinate on the masks' axis; null without masks.
  const Access *maskPosition = nullptr;
};

/// Reads `table[indices]` over the addressed shape, with zeros where an index
/// is invalid.
ReaderPtr readGathered(ImplicitLocOpBuilder &b, Space &space,
                       const Addressing &addressing, const Array &table);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_DESCRIBE_RESOLVER_H
