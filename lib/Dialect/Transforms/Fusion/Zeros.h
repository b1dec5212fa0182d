//===- Zeros.h - Recognizes tensors of zeros ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_FUSION_ZEROS_H
#define IDX_LIB_DIALECT_TRANSFORMS_FUSION_ZEROS_H

#include "mlir/IR/Builders.h"

namespace mlir::idx {

/// Returns whether `value` is 0, or a fill, splat or constant of zeros. A -0
/// does not count, as the zeros that idx ops write have no sign.
bool isZeros(Value value);

/// Returns a tensor like `zeros` whose contents are unused, so that nothing has
/// to fill it.
Value getUnfilled(ImplicitLocOpBuilder &b, Value zeros);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_FUSION_ZEROS_H
