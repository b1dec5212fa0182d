//===- Combiner.h - How several terms become one value --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_COMBINER_H
#define IDX_LIB_CODEGEN_COMBINER_H

#include "Codegen/Arithmetic.h"
#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::idx {

/// All that a lowering needs to know of a reduction. Its terms are elements, or
/// vectors of scalars.
class Combiner {
public:
  static Combiner get(ScatterOpInterface op);

  static Combiner sum() { return Combiner(CombinerKind::Sum); }
  static Combiner min() { return Combiner(CombinerKind::Min); }
  static Combiner last() { return Combiner(CombinerKind::Last); }

  /// Returns whether it only adds to the destination.
  bool isSum() const { return kind == CombinerKind::Sum && includesSelf; }
  bool isMean() const { return kind == CombinerKind::Mean; }
  bool isMax() const { return kind == CombinerKind::Max; }
  bool isMin() const { return kind == CombinerKind::Min; }

  /// Returns whether the result is the last term, whatever came before it.
  bool overwrites() const { return kind == CombinerKind::Last; }

  /// Returns whether the destination's value matters where there are updates.
  bool readsDest() const { return includesSelf && !overwrites(); }

  /// Returns whether an element needs all of its updates at once, to know how
  /// many there are, or that there are any.
  bool needsCounts() const { return isMean() || !includesSelf; }

  /// Returns whether the parts of a complex number cannot be combined apart.
  bool mixesParts() const { return isComplex && kind == CombinerKind::Prod; }

  /// Returns whether terms of `type` give the same bits in any order.
  bool commutes(Type type) const;

  /// Returns the narrowest type in which terms of `type` may be combined.
  Type getAccumulatorType(Type type) const;

  /// Returns the type in which the reference lowerings combine them.
  Type getReferenceType(Type type) const;

  /// Widens or rounds an element, or a vector of them, to elements of `type`.
  Value convert(ImplicitLocOpBuilder &b, Value value, Type type) const;

  /// Returns the term that changes no total; if it overwrites, any term.
  Value getIdentity(ImplicitLocOpBuilder &b, Type type) const;

  /// Returns `total` with `term`, which is first converted to its type.
  Value combine(ImplicitLocOpBuilder &b, Value total, Value term) const;

  /// Returns the result for a `total` of `numUpdates`, and of the destination's
  /// value if that is a term.
  Value finish(ImplicitLocOpBuilder &b, Value total, Int numUpdates) const;

  /// Returns whether the scalar `term` is the extreme `result`.
  static Bool isExtreme(ImplicitLocOpBuilder &b, Value term, Value result);

  /// Returns the atomic form for scalars of `type`, if GPUs have one.
  std::optional<arith::AtomicRMWKind> getAtomicKind(Type type) const;

  /// Combines `term` with a device's memory at `index`, each scalar atomically.
  void combineAtomically(ImplicitLocOpBuilder &b, Value term, Value memref,
                         Value index) const;

private:
  explicit Combiner(CombinerKind kind) : kind(kind) {}

  TypedAttr getIdentityAttr(Type scalarType) const;
  arith::AtomicRMWKind getStep(Type scalarType) const;

  CombinerKind kind;
  bool includesSelf = true;
  bool isUnsigned = false;
  bool isComplex = false;
};

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_COMBINER_H
