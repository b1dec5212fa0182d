//===- Transients.h - Fused ops, as lowerings find them -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// After bufferization, a fused op is one whose destination is an
// `idx_rt.transient`. It is lowered as part of the op that reads that.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_COMMON_TRANSIENTS_H
#define IDX_LIB_CONVERSION_COMMON_TRANSIENTS_H

#include "mlir/IR/Operation.h"

namespace mlir::idx {

/// Returns the op that computes `memref`, or null if that is real memory.
Operation *getProducer(Value memref);

/// Returns whether `op` writes a transient.
bool isProducer(Operation *op);

/// Makes real memory of each transient in `parent` that lacks a producer or a
/// consumer, as canonicalization erases a `linalg` op that has no elements.
void allocateUnpairedTransients(Operation *parent);

/// Erases `op`, and the ops that were fused into it.
void eraseWithProducers(Operation *op);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_COMMON_TRANSIENTS_H
