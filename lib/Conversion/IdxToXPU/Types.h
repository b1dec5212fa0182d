//===- Types.h - Element types as XDNN sees them --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_TYPES_H
#define IDX_LIB_CONVERSION_IDXTOXPU_TYPES_H

#include "ABI/XpuSupport.h"
#include "Codegen/Arithmetic.h"

namespace mlir::idx::xpu {

using idxrt::xpu::Arch;
using idxrt::xpu::Operator;
using idxrt::xpu::Scalar;

/// An element of `parts` scalars.
struct Element {
  Element(Scalar scalar, int64_t parts = 1) : scalar(scalar), parts(parts) {}

  /// Types that XDNN lacks, such as f64 and ui8, become signed integers.
  static Element get(Type type);

  int64_t getBytes() const { return getSize(scalar) * parts; }
  bool isHalf() const {
    return scalar == Scalar::F16 || scalar == Scalar::BF16;
  }
  bool isByte() const { return getSize(scalar) == 1; }
  bool isNarrow() const { return getSize(scalar) < 4; }

  /// Returns the element of 32-bit scalars that stands in for a narrow one.
  Element getWidened() const {
    return {isHalf() ? Scalar::F32 : Scalar::I32, parts};
  }

  Scalar scalar;
  int64_t parts;
};

/// Returns the form in which `op` can move `element`: its own, or else that of
/// the widest scalar that divides it.
std::optional<Element> findCarrier(Arch arch, Operator op, Element element);

/// Returns whether XDNN can sum `type`, if need be in a wider one.
bool canSum(Type type);

/// Returns the end of a message that `arch` cannot `verb` elements of `type`.
std::string getRefusal(Arch arch, StringRef verb, Type type);

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_TYPES_H
