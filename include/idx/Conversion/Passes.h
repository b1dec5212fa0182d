//===- Passes.h - Conversions to and from idx -----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_CONVERSION_PASSES_H
#define IDX_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::idx {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "idx/Conversion/Passes.h.inc"

} // namespace mlir::idx

#endif // IDX_CONVERSION_PASSES_H
