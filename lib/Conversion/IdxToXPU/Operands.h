//===- Operands.h - Memrefs as the dense arrays that XDNN takes -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A memref that is not dense goes through scratch. Its array may be empty.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOXPU_OPERANDS_H
#define IDX_LIB_CONVERSION_IDXTOXPU_OPERANDS_H

#include "Conversion/IdxToXPU/Library.h"

namespace mlir::idx::xpu {

Array read(Library &library, Value memref);

/// Gives `memref` what `produce` writes to the array that it is passed.
void write(Library &library, Value memref,
           function_ref<void(const Array &)> produce);

/// Like `write`, but the array starts with the contents of `memref`.
void update(Library &library, Value memref,
            function_ref<void(const Array &)> change);

/// The destination of a gradient, which is absent if `dest` is null.
struct Gradient {
  /// Checks the operand `name`, which is a sum over terms of the shape `full`.
  /// Fails with a diagnostic if it is known that XDNN cannot do that sum.
  static FailureOr<Gradient> check(Library &library, StringRef name, Value dest,
                                   ArrayRef<Int> full);

  /// Gives `dest` the sums of the terms that `produce` writes. If the gradient
  /// is absent, `produce` gets an array at the address 0.
  void write(Library &library, function_ref<void(const Array &)> produce) const;

  Value dest;
  Shape full;
  GradientShape shape;
};

} // namespace mlir::idx::xpu

#endif // IDX_LIB_CONVERSION_IDXTOXPU_OPERANDS_H
