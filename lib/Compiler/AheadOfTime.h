//===- AheadOfTime.h - Object files with a C interface --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_AHEADOFTIME_H
#define IDX_LIB_COMPILER_AHEADOFTIME_H

#include "Compiler/Compiler.h"

namespace mlir::idx {

bool isIdentifier(StringRef name);

/// Compiles `module`, with a C function for each of `signatures`.
llvm::Expected<MachineCode> emitAheadOfTime(ModuleOp module,
                                            const Source &source,
                                            ArrayRef<Signature> signatures);

/// Returns the header that declares these functions.
std::string getHeader(const Source &source, ArrayRef<Signature> signatures);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_AHEADOFTIME_H
