//===- Summation.h - How one thread adds ----------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SUMMATION_H
#define IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SUMMATION_H

#include "Conversion/IdxToGPU/Kernel/Kernel.h"

namespace mlir::idx::kernels {

/// Returns the type in which scalars of `scalarType` are summed.
Type getAccumulatorType(Type scalarType);

/// Rounds or widens floating-point data to `scalarType`, if it has another.
Value convertScalars(ImplicitLocOpBuilder &b, Value data, Type scalarType);

Value add(ImplicitLocOpBuilder &b, Value lhs, Value rhs);

/// Returns the data whose addition changes nothing: for floats -0, which leaves
/// even the sign of a zero.
Value getNeutral(ImplicitLocOpBuilder &b, Type type);

/// Gives the data of the terms that have these numbers.
using TermReader = function_ref<SmallVector<Value>(ArrayRef<Int>)>;

/// Adds to `total` the terms `first`, `first + step`, and so on below `end`.
/// They are loaded `batchSize` at a time, and added one by one.
Value addTerms(Kernel &kernel, Value total, Int first, Int step, Int end,
               TermReader read, int64_t batchSize = kBatchSize);

/// Returns the sum of the terms from `first` up to `end`, which is of `type`.
/// They are added in blocks, so that thousands of them do not stall.
Value sumInBlocks(Kernel &kernel, Type type, Int first, Int end,
                  TermReader read);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_IDXTOGPU_KERNEL_SUMMATION_H
