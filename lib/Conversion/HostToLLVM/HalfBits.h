//===- HalfBits.h - Moves 16-bit floats as integers -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_HOSTTOLLVM_HALFBITS_H
#define IDX_LIB_CONVERSION_HOSTTOLLVM_HALFBITS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::idx {

/// Has `function` load, store and select 16-bit floats as their bits. LLVM
/// would widen and round each lane on a processor that lacks the type.
void moveHalvesAsBits(LLVM::LLVMFuncOp function);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_HOSTTOLLVM_HALFBITS_H
