//===- SeparateOperands.h - Buffers between overlapping memrefs -----------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SEPARATEOPERANDS_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SEPARATEOPERANDS_H

#include "mlir/IR/Operation.h"

namespace mlir::idx {

/// Does the work of `idx-separate-operands`, looking only within `root`.
void separateOperands(Operation *root);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_SEPARATEOPERANDS_H
