//===- ExactSums.h - Floats as integers -----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A float is an integer times a power of two. Sums of integers are exact, and
// so the same in any order; only the last step rounds.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EXACTSUMS_H
#define IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EXACTSUMS_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"
#include "Conversion/Kernels/Describe/ScatterDescription.h"

namespace mlir::idx::kernels {

/// For a scatter that sums floats of at most 32 bits.
class ExactSums {
public:
  explicit ExactSums(const ScatterDescription &scatter);

  /// Like `readElements`, but a zero does not count, as it changes no sum.
  SmallVector<ElementUpdate> read(Kernel &kernel, ArrayRef<Item> batch) const;

  /// Returns the exponent field of `value`, and 1 for that of a subnormal.
  Int getExponent(Kernel &kernel, Value value) const;

  /// Returns a finite `value` as an `i64` of units of its exponent.
  Int getAmount(Kernel &kernel, Value value) const;

  /// Returns an `i64` whose halves count the infinities of each sign. A NaN
  /// counts as one of each, which is what they add up to.
  Int getSpecialAmount(Kernel &kernel, Value value) const;

  /// Returns the `f64` `total` plus the signed `amount` of units of `exponent`.
  Value addUnits(Kernel &kernel, Value total, Int amount, Int exponent) const;

  /// Returns the `f64` that a sum of special amounts is.
  static Value getSpecialTotal(Kernel &kernel, Int amount);

  /// Rounds the `f64` `total`, and adds it to an element of the destination.
  void apply(Kernel &kernel, Int element, Value total) const;

  const ScatterDescription &scatter;
  Int numElements;
  int64_t fractionBits;
  int64_t bias;
  /// That of infinities and NaNs.
  int64_t specialExponent;

private:
  Int getMagnitudeBits(Kernel &kernel, Value value) const;
};

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_SCATTER_EXACTSUMS_H
