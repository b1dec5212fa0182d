//===- SourceLimits.h - Refuses sources that MLIR cannot bear -------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_SUPPORT_SOURCELIMITS_H
#define IDX_LIB_SUPPORT_SOURCELIMITS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace mlir::idx {

/// Fails if parsing, verifying or printing `source`, which `getParsable` gave,
/// would overflow the stack or all but hang, or if it is StableHLO's bytecode.
/// Other errors are left for the parser to report. This loads the source's
/// dialects into `context`.
llvm::Error checkLimits(llvm::MemoryBufferRef source, MLIRContext &context);

} // namespace mlir::idx

#endif // IDX_LIB_SUPPORT_SOURCELIMITS_H
