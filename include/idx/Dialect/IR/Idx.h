//===- Idx.h - The idx dialect --------------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_IR_IDX_H
#define IDX_DIALECT_IR_IDX_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <array>
#include <optional>

#include "idx/Dialect/IR/IdxDialect.h.inc"
#include "idx/Dialect/IR/IdxEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "idx/Dialect/IR/IdxAttrs.h.inc"

namespace mlir::idx {

/// The highest rank of an operand.
inline constexpr int64_t kMaxRank = 8;

/// What an op writes when it reports a bad index. The effect keeps such an op
/// alive even if its results are unused.
struct StatusResource : SideEffects::Resource::Base<StatusResource> {
  StringRef getName() final { return "<IdxStatus>"; }
};

/// What `idx.strided_slice_grad` does to one axis. A bound that is left out is
/// null.
struct AxisSlice {
  OpFoldResult start;
  OpFoldResult end;
  OpFoldResult step;
  bool isSqueezed = false;
};

/// Returns whether the index operand `index` is a mask.
bool isMask(Value index);

/// Returns whether an op of this dialect reads the contents of `operand`.
bool isRead(OpOperand &operand);

/// Returns whether the data of an op can have elements of this type.
bool isElement(Type type);

/// Returns whether elements of this type can be summed.
bool isSummable(Type elementType);

/// Returns whether elements of this type can be combined by `kind`.
bool isCombinable(CombinerKind kind, Type elementType);

/// Returns whether `kind` gives one of its terms, which is then the *winner*.
inline bool hasWinner(CombinerKind kind) {
  return kind == CombinerKind::Max || kind == CombinerKind::Min ||
         kind == CombinerKind::Last;
}

} // namespace mlir::idx

#include "idx/Dialect/IR/IdxInterfaces.h.inc"

#define GET_OP_CLASSES
#include "idx/Dialect/IR/IdxOps.h.inc"

#endif // IDX_DIALECT_IR_IDX_H
