//===- Sources.h - Operands that may be computed --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_KERNELS_LOWER_SOURCES_H
#define IDX_LIB_CONVERSION_KERNELS_LOWER_SOURCES_H

#include "Conversion/Kernels/Lower/Emitter.h"
#include "Dialect/RT/RT.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace mlir::idx::kernels {

/// When the bad indices of a fused gather are reported.
enum class Reports {
  /// By the kernel that reads it, which must read all of it.
  OnRead,
  /// By a kernel of their own, which is launched at once.
  Ahead,
};

/// The data of an operand: what memory holds, or what fused ops compute.
struct Source {
  /// Describes `memref`, which is known to have `shape`. Emits the checks of
  /// the ops that compute it.
  static Source get(Emitter &emitter, Value memref, ArrayRef<Int> shape,
                    Reports reports);

  /// Describes what an element-wise op computes. Its operands are known to
  /// agree with `loops`. There is one source for each destination.
  static SmallVector<Source, 1> get(Emitter &emitter, linalg::LinalgOp op,
                                    ArrayRef<Int> loops, Reports reports);

  std::function<ReaderPtr(Space &)> makeReader;
  unsigned widestScalarBytes = 1;
};

/// Returns a shaped operand of `op` with one axis for each loop.
Array getLoopArray(ImplicitLocOpBuilder &b, linalg::LinalgOp op,
                   OpOperand &operand, ArrayRef<Int> loops);

/// Returns whether `op`, in the body of a `linalg` op, may fail the call.
bool isCheck(Operation *op);

/// Copies an op of such a body into a kernel.
void cloneIntoKernel(KernelBuilder &kernel, Operation &op, IRMapping &mapping);

/// Converts between a real element and the scalar that holds its bits.
Value toScalar(ImplicitLocOpBuilder &b, Value element);
Value fromScalar(ImplicitLocOpBuilder &b, Value scalar, Type elementType);

} // namespace mlir::idx::kernels

#endif // IDX_LIB_CONVERSION_KERNELS_LOWER_SOURCES_H
