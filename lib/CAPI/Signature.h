//===- Signature.h - What callers see of a function -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_CAPI_SIGNATURE_H
#define IDX_LIB_CAPI_SIGNATURE_H

#include "idx-c/Program.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::idx {

struct Parameter {
  /// For messages: that of the argument's location in quotes, or its number.
  std::string name;
  IdxValueType type;
  /// Whether a memref's strides follow from its shape.
  bool isDense;
  /// The offset that a memref's layout fixes, or else 0.
  int64_t offset;
  std::optional<IdxIndexUse> indexUse;
};

struct Signature {
  /// Fails with a diagnostic if the C API cannot call `function`.
  static FailureOr<Signature> get(func::FuncOp function);

  std::string name;
  SmallVector<Parameter, 0> parameters;
  SmallVector<IdxValueType, 0> results;
};

} // namespace mlir::idx

#endif // IDX_LIB_CAPI_SIGNATURE_H
