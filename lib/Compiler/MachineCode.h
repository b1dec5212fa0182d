//===- MachineCode.h - A lowered module as an object file -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_MACHINECODE_H
#define IDX_LIB_COMPILER_MACHINECODE_H

#include "Compiler/Signature.h"
#include "Compiler/Source.h"
#include "Runtime/Core/Device.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
namespace orc {
class JITTargetMachineBuilder;
} // namespace orc
} // namespace llvm

namespace mlir::idx {

/// Code for this processor. Its only symbols are those named here.
struct MachineCode {
  /// Compiles `module`, with an `idxrt::Entry` for each of `signatures`.
  static llvm::Expected<MachineCode> emit(ModuleOp module, const Source &source,
                                          ArrayRef<Signature> signatures);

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

/// Gets an internal `idxrt::Entry` for each signature, and exports what it
/// needs.
using Exporter = function_ref<llvm::Error(llvm::Module &,
                                          ArrayRef<llvm::Function *> entries)>;

/// Returns an object file, whose only symbols are those that `exporter` makes.
/// It is for `defaultProcessor`, unless the options of `source` name another.
llvm::Expected<std::string> emitObject(ModuleOp module, const Source &source,
                                       StringRef defaultProcessor,
                                       ArrayRef<Signature> signatures,
                                       Exporter exporter);

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_MACHINECODE_H
