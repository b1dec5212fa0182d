//===- SliceSyntax.h - Directives for slices and their axes ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_SLICESYNTAX_H
#define IDX_LIB_DIALECT_IR_SLICESYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::idx {

/// Parses `[start:end:step, ...]`, where a bound is an integer, an operand or
/// nothing.
ParseResult
parseSlices(OpAsmParser &parser, ArrayAttr &slices,
            SmallVectorImpl<OpAsmParser::UnresolvedOperand> &dynamicBounds);

void printSlices(OpAsmPrinter &printer, Operation *op, ArrayAttr slices,
                 OperandRange dynamicBounds);

/// Parses `[0, -1]`.
ParseResult parseAxes(OpAsmParser &parser, DenseI64ArrayAttr &axes);
void printAxes(OpAsmPrinter &printer, Operation *op, DenseI64ArrayAttr axes);

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_SLICESYNTAX_H
