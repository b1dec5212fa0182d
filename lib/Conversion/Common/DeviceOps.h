//===- DeviceOps.h - Programs whose memrefs are a device's ----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_COMMON_DEVICEOPS_H
#define IDX_LIB_CONVERSION_COMMON_DEVICEOPS_H

#include "Codegen/Shapes.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace mlir::idx {

/// The ops of a module that a lowering to a device has to replace.
struct DeviceOps {
  /// `memref.alloc` and `memref.dealloc`.
  SmallVector<Operation *> memory;
  /// The idx ops, `memref.copy` and the `linalg` ops.
  SmallVector<Operation *> compute;
};

/// Finds the ops to lower, and gives constants a copy on the device. Fails and
/// changes nothing if `checkCompute` refuses an op, or if the host would touch
/// an element. `device` is for messages, such as "a GPU".
FailureOr<DeviceOps>
prepareForDevice(ModuleOp module, StringRef device,
                 function_ref<LogicalResult(Operation *)> checkCompute);

inline bool isIdxOp(Operation *op) {
  return isa_and_present<IdxDialect>(op->getDialect());
}

/// Returns whether `op` is a copy or fill, which needs no arithmetic.
bool onlyMovesData(Operation *op);

/// Checks that the operands of `op` agree on its loops, and returns those.
Shape checkLoops(ImplicitLocOpBuilder &b, linalg::LinalgOp op);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_COMMON_DEVICEOPS_H
