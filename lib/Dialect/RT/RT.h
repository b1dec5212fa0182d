//===- RT.h - The internal idx_rt dialect ---------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_RT_H
#define IDX_LIB_DIALECT_RT_RT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "Dialect/RT/RTDialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/RT/RTOps.h.inc"

namespace mlir::idx::rt {

/// Marks the ops whose memrefs are the host's on every target, such as those
/// with which deallocation keeps its books. All other memrefs are the device's.
inline constexpr StringLiteral kHostAttrName = "idx_rt.host";

/// Marks a scatter that stands for one into zeros and an add. It rounds each
/// sum to the element type before it adds that to the destination.
inline constexpr StringLiteral kRoundsSumAttrName = "idx_rt.rounds_sum";

/// Marks a scatter that only checks its promises, and touches no data.
inline constexpr StringLiteral kOnlyChecksAttrName = "idx_rt.only_checks";

/// Names the op that the user wrote, for the messages of one that replaces it.
inline constexpr StringLiteral kOriginAttrName = "idx_rt.origin";

/// Marks a launch that may start before the kernel ahead of it in the stream
/// has ended, because its own kernel first waits for that.
inline constexpr StringLiteral kStartsEarlyAttrName = "idx_rt.starts_early";

} // namespace mlir::idx::rt

#endif // IDX_LIB_DIALECT_RT_RT_H
