//===- Fusable.h - What can be fused with what ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The fusion pass asks on tensors, and the lowerings ask again on memrefs.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_FUSION_FUSABLE_H
#define IDX_LIB_DIALECT_TRANSFORMS_FUSION_FUSABLE_H

#include "mlir/IR/Operation.h"

namespace mlir::idx {

/// Returns whether `op` is a `linalg` op that computes each element of its one
/// destination from real elements and scalars, by arithmetic alone.
bool isElementwise(Operation *op);

/// Returns whether `op` combines terms, each of which it reads once.
bool isReduction(Operation *op);

/// Returns whether `op` has one destination, any element of which it could
/// compute on demand. A `select_grad` must also be known to sum nothing.
bool canProduce(Operation *op);

/// Returns whether the owner of `use` reads each element of it once, and could
/// have it computed instead.
bool canConsume(OpOperand &use);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_FUSION_FUSABLE_H
