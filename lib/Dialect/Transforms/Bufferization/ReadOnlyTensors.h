//===- ReadOnlyTensors.h - Tensors that nothing overwrites ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_READONLYTENSORS_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_READONLYTENSORS_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

/// Upstream's analysis takes quadratic time in the uses of a *family*: tensors
/// that may share a buffer. One that nothing overwrites has no conflict to
/// find, so if it is large, this makes each of its uses look unrelated. In any
/// other family that would cost each write a copy.
void separateReadOnlyUses(func::FuncOp function,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_READONLYTENSORS_H
