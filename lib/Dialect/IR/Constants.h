//===- Constants.h - Constant tensors -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_CONSTANTS_H
#define IDX_LIB_DIALECT_IR_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace mlir::idx {

/// Returns the value of a constant tensor, or null.
DenseElementsAttr getConstant(Value value);

/// Returns whether folding may make a constant of `type`: a static tensor of
/// the elements that `arith` computes with.
bool canBeConstant(Type type);

/// Returns a constant of such a type, all of whose bits are 0.
DenseElementsAttr getZeros(ShapedType type);

/// Returns whether `shape` is static, and has at most `limit` elements.
bool hasAtMost(ArrayRef<int64_t> shape, int64_t limit);

/// Calls `body` with each point of `shape`, in row-major order.
void forEachPoint(ArrayRef<int64_t> shape,
                  function_ref<void(ArrayRef<int64_t>)> body);

/// Returns the flat number of the element of `shape` that broadcasts to
/// `point`.
int64_t getBroadcastOffset(ArrayRef<int64_t> shape, ArrayRef<int64_t> point);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_CONSTANTS_H
