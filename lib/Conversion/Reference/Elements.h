//===- Elements.h - Single elements in the reference loops ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_REFERENCE_ELEMENTS_H
#define IDX_LIB_CONVERSION_REFERENCE_ELEMENTS_H

#include "Codegen/Arrays.h"
#include "Codegen/Combiner.h"
#include "Codegen/Scalars.h"

namespace mlir::idx::loops {

/// Loads the element at `point`, aligned to the right and broadcast.
Value loadBroadcast(ImplicitLocOpBuilder &b, Value memref, ArrayRef<Int> point);
void storeBroadcast(ImplicitLocOpBuilder &b, Value element, Value memref,
                    ArrayRef<Int> point);

void fillWithZeros(ImplicitLocOpBuilder &b, Value memref);

/// Loads the element at `point` if it `exists`, and otherwise gives zero.
Value loadOrZero(ImplicitLocOpBuilder &b, Bool exists, Value memref,
                 ArrayRef<Int> point);

/// Allocates a dense memref, which the caller deallocates.
Value allocate(ImplicitLocOpBuilder &b, Type elementType, ArrayRef<Int> shape);

/// Receives a term, and the point of the destination to which it belongs.
using TermCallback = function_ref<void(Value term, ArrayRef<Int> point)>;

/// Combines the terms that `forEachTerm` lists with `dest`, whose points
/// broadcast. Totals have the combiner's reference type, and are rounded at the
/// end. `forEachTerm` is called several times. With `roundsSum`, the terms are
/// summed and rounded by themselves.
void accumulate(ImplicitLocOpBuilder &b, Combiner combiner, Value dest,
                function_ref<void(TermCallback)> forEachTerm,
                bool roundsSum = false);

} // namespace mlir::idx::loops

#endif // IDX_LIB_CONVERSION_REFERENCE_ELEMENTS_H
