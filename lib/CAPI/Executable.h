//===- Executable.h - Lowered code, loaded into the process ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_EXECUTABLE_H
#define IDX_LIB_CAPI_EXECUTABLE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::idx {

class Executable {
public:
  /// A function that takes and returns words; see `Arguments.h`.
  using Entry = void (*)(const int64_t *arguments, int64_t *results);

  /// Compiles `module`, which is in the LLVM dialect, with an entry for each of
  /// `functions`. Returns null after a diagnostic.
  static std::unique_ptr<Executable>
  create(ModuleOp module, ArrayRef<StringRef> functions, bool optimize);

  Executable();
  ~Executable();

  Entry getEntry(StringRef function) const { return entries.lookup(function); }

private:
  llvm::Error load(ModuleOp module, ArrayRef<StringRef> functions,
                   bool optimize);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  llvm::StringMap<Entry> entries;
  /// Where launches keep the kernel images that they loaded.
  SmallVector<void **> libraries;
};

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_EXECUTABLE_H
