//===- ConstantTerms.h - Reductions of constants --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_CONSTANTTERMS_H
#define IDX_LIB_DIALECT_IR_CONSTANTTERMS_H

#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

/// Combines integers or real floats, of which there is at least one, as
/// `reference` does.
Attribute combineConstants(CombinerKind kind, ArrayRef<Attribute> terms);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_CONSTANTTERMS_H
