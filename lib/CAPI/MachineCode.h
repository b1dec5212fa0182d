//===- MachineCode.h - A lowered module as an object file -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_MACHINECODE_H
#define IDX_LIB_CAPI_MACHINECODE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm::orc {
class JITTargetMachineBuilder;
} // namespace llvm::orc

namespace mlir::idx {

/// Code for this processor. Its only symbols are those named here.
struct MachineCode {
  /// Compiles `module`, with an `Executable::Entry` for each of `functions`.
  static llvm::Expected<MachineCode>
  emit(ModuleOp module, ArrayRef<StringRef> functions, bool optimize);

  static std::string getEntryName(size_t position) {
    return "idx.entry." + std::to_string(position);
  }

  /// Names a global that holds a loaded image of kernels, or null.
  static std::string getLibraryName(size_t position) {
    return "idx.library." + std::to_string(position);
  }

  std::string object;
  size_t numEntries = 0;
  size_t numLibraries = 0;
};

/// Returns the machine that `MachineCode` is for.
llvm::Expected<llvm::orc::JITTargetMachineBuilder> detectHost();

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_MACHINECODE_H
