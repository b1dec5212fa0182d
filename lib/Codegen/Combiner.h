//===- Combiner.h - How several terms become one value --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_COMBINER_H
#define IDX_LIB_CODEGEN_COMBINER_H

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::idx {

/// All that a lowering needs to know of a reduction. Its terms are elements, or
/// vectors of scalars.
class Combiner {
public:
  explicit Combiner(CombinerKind kind) : kind(kind) {}
  static Combiner sum() { return Combiner(CombinerKind::Sum); }
  static Combiner last() { return Combiner(CombinerKind::Last); }

  bool isSum() const { return kind == CombinerKind::Sum; }

  /// Returns whether the result is one of the terms, whatever came before it.
  /// Such a combiner has no identity.
  bool overwrites() const { return kind == CombinerKind::Last; }

  /// Returns whether terms of `type` give the same bits in any order.
  bool commutes(Type type) const;

  /// Returns the narrowest type in which terms of `type` may be combined.
  Type getAccumulatorType(Type type) const;

  /// Returns the type in which the reference lowerings combine them.
  Type getReferenceType(Type type) const;

  /// Returns the term that changes no total.
  Value getIdentity(ImplicitLocOpBuilder &b, Type type) const;

  /// Returns `total` with `term`, which is first converted to its type.
  Value combine(ImplicitLocOpBuilder &b, Value total, Value term) const;

  /// Returns the atomic form for scalars of `type`, if GPUs have one.
  std::optional<arith::AtomicRMWKind> getAtomicKind(Type type) const;

  /// Combines `term` with a device's memory at `index`, each scalar atomically.
  void combineAtomically(ImplicitLocOpBuilder &b, Value term, Value memref,
                         Value index) const;

private:
  CombinerKind kind;
};

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_COMBINER_H
