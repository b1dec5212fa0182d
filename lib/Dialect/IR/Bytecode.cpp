//===- Bytecode.cpp - The version of the dialect's bytecode ---------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/IR/Bytecode.h"

using namespace mlir;
using namespace mlir::idx;

static constexpr uint64_t kCurrentVersion = 1;

void IdxBytecodeInterface::writeVersion(DialectBytecodeWriter &writer) const {
  writer.writeVarInt(kCurrentVersion);
}

std::unique_ptr<DialectVersion>
IdxBytecodeInterface::readVersion(DialectBytecodeReader &reader) const {
  uint64_t number = 0;
  if (failed(reader.readVarInt(number)))
    return nullptr;
  if (number <= kCurrentVersion)
    return std::make_unique<IdxVersion>(number);
  reader.emitError("the bytecode has version ")
      << number << " of the idx dialect, but this build reads versions up to "
      << kCurrentVersion << "; use a later release";
  return nullptr;
}
