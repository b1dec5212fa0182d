//===- Bytecode.h - The version of the dialect's bytecode -----------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_IR_BYTECODE_H
#define IDX_LIB_DIALECT_IR_BYTECODE_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::idx {

/// What `DialectBytecodeReader::getDialectVersion` gives to an op's reader.
struct IdxVersion final : DialectVersion {
  explicit IdxVersion(uint64_t number) : number(number) {}

  uint64_t number;
};

/// Stamps bytecode with the version of the ops' format, and refuses a later
/// one. "Changing the format" in docs/architecture.md says when to raise it.
struct IdxBytecodeInterface final : BytecodeDialectInterface {
  explicit IdxBytecodeInterface(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override;
  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override;
};

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_IR_BYTECODE_H
