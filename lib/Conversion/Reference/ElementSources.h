//===- ElementSources.h - Operands that may be computed -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_REFERENCE_ELEMENTSOURCES_H
#define IDX_LIB_CONVERSION_REFERENCE_ELEMENTSOURCES_H

#include "Codegen/Shapes.h"

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace mlir::idx::loops {

/// Gives the element at a point.
using Source = std::function<Value(ArrayRef<Int>)>;

/// Returns the elements of `memref`: those in memory, or those that fused ops
/// compute. Emits the checks of these ops.
Source getSource(ImplicitLocOpBuilder &b, Value memref);

/// Like `getSource`, for what an op computes.
Source getResult(ImplicitLocOpBuilder &b, GatherOp op);
Source getResult(ImplicitLocOpBuilder &b, StridedSliceGradOp op);
Source getResult(ImplicitLocOpBuilder &b, linalg::LinalgOp op);

} // namespace mlir::idx::loops

#endif // IDX_LIB_CONVERSION_REFERENCE_ELEMENTSOURCES_H
