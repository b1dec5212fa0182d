//===- SourceText.h - Source files as editors save them -------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_SUPPORT_SOURCETEXT_H
#define IDX_LIB_SUPPORT_SOURCETEXT_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::idx {

/// Returns `source` as MLIR's parser needs it; bytecode is not copied. Fails on
/// what the parser would misread or crash on.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
getParsable(llvm::MemoryBufferRef source);

} // namespace mlir::idx

#endif // IDX_LIB_SUPPORT_SOURCETEXT_H
