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

class CacheEntry {
public:
  CacheEntry(const Source &source, const Specialization *specialization);

  std::optional<Compilation> read() const;
  void write(const Compilation &compilation) const;

private:
  /// Empty if there is no cache.
  std::string path;
  std::string key;
};

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_CACHE_H
