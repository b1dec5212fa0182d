//===- LowerSCF.h - Loops and assertions to branches ----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_HOSTTOLLVM_LOWERSCF_H
#define IDX_LIB_CONVERSION_HOSTTOLLVM_LOWERSCF_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::idx {

/// Turns `scf` ops, and the host's `cf.assert` ops, into branches.
void lowerControlFlow(ModuleOp module);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_HOSTTOLLVM_LOWERSCF_H
