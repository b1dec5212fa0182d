//===- LargeConstants.h - Constants that are larger than their text -------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_LARGECONSTANTS_H
#define IDX_LIB_COMPILER_LARGECONSTANTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::idx {

/// Readies the sparse and splat constants of a module in the LLVM dialect for
/// its translation, which lists their every element. Fails with a diagnostic if
/// one has too many.
LogicalResult prepareConstants(ModuleOp module);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_LARGECONSTANTS_H
