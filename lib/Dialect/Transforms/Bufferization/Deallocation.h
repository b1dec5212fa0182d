//===- Deallocation.h - Freeing what bufferization allocates --------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_DEALLOCATION_H
#define IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_DEALLOCATION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::idx {

/// The functions that use tensors, each with the arguments that it may write
/// and hand back as results.
using TensorFunctions = llvm::MapVector<func::FuncOp, llvm::BitVector>;

/// Runs passes on the module, from within a pass.
using PipelineRunner = function_ref<LogicalResult(OpPassManager &)>;

/// Leaves the buffers that the author frees out of `deallocate`.
void markManualBuffers(func::FuncOp function);

/// Frees the temporary buffers of `functions`, which are bufferized.
LogicalResult deallocate(ModuleOp module, const TensorFunctions &functions,
                         PipelineRunner run);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_BUFFERIZATION_DEALLOCATION_H
