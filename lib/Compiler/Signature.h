//===- Signature.h - What callers see of a function -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_COMPILER_SIGNATURE_H
#define IDX_LIB_COMPILER_SIGNATURE_H

#include "Runtime/Core/Arguments.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

struct Signature {
  /// Fails with a diagnostic if the C API cannot call `function`.
  static FailureOr<Signature> get(func::FuncOp function);

  idxrt::Prototype getPrototype() const {
    return {name.c_str(), parameters.data(), parameters.size(), results.data(),
            results.size()};
  }

  std::string name;
  SmallVector<idxrt::Parameter, 0> parameters;
  /// One for each parameter.
  SmallVector<std::optional<IdxIndexUse>, 0> indexUses;
  SmallVector<IdxValueType, 0> results;
};

} // namespace mlir::idx

#endif // IDX_LIB_COMPILER_SIGNATURE_H
