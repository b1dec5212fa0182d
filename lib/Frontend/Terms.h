//===- Terms.h - The arithmetic of an expression --------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_FRONTEND_TERMS_H
#define IDX_LIB_FRONTEND_TERMS_H

#include "Frontend/CallError.h"
#include "idx-c/Ops.h"
#include "mlir/IR/Builders.h"

namespace mlir::idx::frontend {

/// Returns whether `term` takes operands of the call.
inline bool isRead(const IdxTerm &term) {
  return term.kind == IdxTermRead || term.kind == IdxTermGather ||
         term.kind == IdxTermSliceGrad;
}

/// Checks the kind, element type and arguments of each term.
Expected<ArrayRef<IdxTerm>> readTerms(const IdxExpression &expression);

/// Emits one element of an expression, given one of each read.
Value emitTerms(ImplicitLocOpBuilder &b, ArrayRef<IdxTerm> terms,
                ValueRange reads);

} // namespace mlir::idx::frontend

#endif // IDX_LIB_FRONTEND_TERMS_H
