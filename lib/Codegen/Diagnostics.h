//===- Diagnostics.h - Errors that lowered code reports -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CODEGEN_DIAGNOSTICS_H
#define IDX_LIB_CODEGEN_DIAGNOSTICS_H

#include "Codegen/Arithmetic.h"
#include "idx/Dialect/IR/Idx.h"

namespace mlir::idx {

/// Returns the message of the runtime that prints as `text`.
std::string escapeMessage(StringRef text);

/// Returns the location and name of `op`, with which its errors start.
std::string getMessagePrefix(Operation *op);

/// Returns `format` behind the location and name of `op`, as a message of the
/// runtime, where each `%d` or `%u` stands for a value.
std::string getRuntimeMessage(Operation *op, const Twine &format);

/// Emits host code that fails the call and leaves it, unless `holds`.
void emitShapeCheck(ImplicitLocOpBuilder &b, Operation *op, Bool holds,
                    const Twine &format, ArrayRef<Int> values);

/// Calls `emit`, and turns the errors that it emits into `cf.assert` ops, for
/// code that must not depend on the runtime. Their messages lack the values.
void emitWithAssertions(ImplicitLocOpBuilder &b, function_ref<void()> emit);

/// Fails with a diagnostic if a lowering cannot take the operands of `op`.
LogicalResult checkIsBufferized(Operation *op, bool takesAnySpace = false);

} // namespace mlir::idx

#endif // IDX_LIB_CODEGEN_DIAGNOSTICS_H
