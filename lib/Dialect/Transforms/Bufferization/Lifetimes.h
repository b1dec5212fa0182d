//===- Lifetimes.h - Freeing buffers after their last use -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_LIFETIMES_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_LIFETIMES_H

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Returns whether a call gives new buffers, and keeps none of its operands.
using CallPredicate = function_ref<bool(func::CallOp)>;

/// Takes the buffers that do not leave their block out of `dealloc`, which
/// ends that block, and frees each after its last use. This lowers the peak of
/// memory, and spares upstream comparing each buffer with every other.
void freeAfterLastUse(bufferization::DeallocOp dealloc,
                      CallPredicate givesNewBuffers);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_LIFETIMES_H
