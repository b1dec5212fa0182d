//===- Cache.h - Compilations kept on disk --------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each is one file, named by a hash of all that it depends on. Files appear
// atomically and end in a checksum, so processes need no lock. No failure here
// is an error: it only costs a compilation.
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_CACHE_H
#define IDX_LIB_COMPILER_CACHE_H

#include "Compiler/Compiler.h"

namespace mlir::idx {

/// Like `compile`, unless the cache of `source` has the outcome.
idxrt::Error compileWithCache(const Source &source,
                              const Specialization *specialization,
                              Compilation &result);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_CACHE_H
