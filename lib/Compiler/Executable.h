//===- Executable.h - Lowered code, loaded into the process ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_EXECUTABLE_H
#define IDX_LIB_COMPILER_EXECUTABLE_H

#include "Compiler/KernelLoader.h"
#include "Compiler/MachineCode.h"
#include "Runtime/Core/Invocation.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::idx {

class Executable {
public:
  using Entry = idxrt::Entry;

  /// `loader` has the kernels that `code` lacks, or is null.
  static llvm::Expected<std::unique_ptr<Executable>>
  load(const MachineCode &code, std::unique_ptr<KernelLoader> loader);

  Executable();
  ~Executable();

  Entry getEntry(size_t position) const { return entries[position]; }
  bool defersKernels() const { return loader != nullptr; }

private:
  llvm::Error link(const MachineCode &code);

  std::unique_ptr<llvm::orc::LLJIT> jit;
  SmallVector<Entry> entries;
  std::unique_ptr<KernelLoader> loader;
  /// Where launches keep the kernel images that they loaded, if there is no
  /// loader.
  SmallVector<void **> libraries;
};

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_EXECUTABLE_H
