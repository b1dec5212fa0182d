//===- RuntimeCalls.h - Emitting calls of the runtime ---------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
#define IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::idx {

/// The declarations, globals and stack space that the calls in a module share.
/// `ABI/RuntimeABI.h` has the functions.
class RuntimeCalls {
public:
  explicit RuntimeCalls(ModuleOp module);

  /// Calls `name`, declared to fit. Returns the result if there is a type.
  Value call(ImplicitLocOpBuilder &b, StringRef name, ValueRange arguments,
             Type resultType = {});

  /// Returns the address of `bytes`, followed by a 0.
  Value getString(ImplicitLocOpBuilder &b, StringRef bytes);

  /// Spares hashing a long string, such as all kernels' PTX, for each use.
  Value getString(ImplicitLocOpBuilder &b, StringAttr bytes);

  /// Returns the address of a pointer that starts out null, the same one for
  /// the same `key`. The global's name ends in `suffix`.
  Value getSlot(ImplicitLocOpBuilder &b, StringRef key, StringRef suffix);

  /// Returns the address of `values`, one in each 8 bytes. Like that of
  /// `storePointersTo`, it is valid up to the next call of either.
  Value storeWords(ImplicitLocOpBuilder &b, ValueRange values);

  /// Returns the address of an array of pointers to `values`.
  Value storePointersTo(ImplicitLocOpBuilder &b, ValueRange values);

  /// Adds a function that only this module sees, without a body.
  LLVM::LLVMFuncOp addFunction(Location loc, LLVM::LLVMFunctionType type);

private:
  /// What the calls of one function share, which keeps its frame small.
  struct Frame {
    LLVM::AllocaOp words;
    /// The address of each word. The entry block lists them once for all calls.
    LLVM::AllocaOp pointers;
  };

  std::string getFreeName(StringRef suffix);
  Frame &getFrame(ImplicitLocOpBuilder &b);

  /// Inserts at the start of the module.
  OpBuilder getModuleBuilder();

  ModuleOp module;
  llvm::StringSet<> names;
  unsigned nextNumber = 0;
  llvm::StringMap<LLVM::LLVMFuncOp> functions;
  DenseMap<StringAttr, LLVM::GlobalOp> strings;
  llvm::StringMap<LLVM::GlobalOp> slots;
  DenseMap<Region *, Frame> frames;
};

/// Returns the address of the word `position` of the array at `base`.
Value getWordAddress(ImplicitLocOpBuilder &b, Value base, size_t position);

} // namespace mlir::idx

#endif // IDX_LIB_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
