//===- Loops.h - The loops by which an op is tiled ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_TRANSFORMS_TILING_LOOPS_H
#define IDX_LIB_DIALECT_TRANSFORMS_TILING_LOOPS_H

#include "idx/Dialect/IR/Idx.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

namespace mlir::idx {

/// An op as a nest of loops, one for each axis of one of its operands.
struct Loops {
  /// Stands for the loop of an axis that every tile has in full.
  static constexpr int64_t kWhole = -1;

  struct Operand {
    /// The loop that runs along each axis; empty if no tile takes a part.
    SmallVector<int64_t> loops;
    /// Whether an extent of 1 stands for any.
    bool broadcasts = false;
  };

  explicit Loops(Operation *op);

  const Operand &operator[](OpOperand &operand) const {
    return operands[operand.getOperandNumber()];
  }

  size_t size() const { return iterators.size(); }
  bool isReduction(int64_t loop) const {
    return iterators[loop] == utils::IteratorType::reduction;
  }

  /// Returns whether `loop` runs along an axis. Any other loop runs once.
  bool isTiled(int64_t loop) const {
    return (*this)[*domain].loops[loop] != kWhole;
  }

  /// Returns whether `axis` of `operand` may be 1 where its loop is longer.
  bool mayBroadcast(OpOperand &operand, int64_t axis) const;

  /// The operand whose extents are those of the loops.
  OpOperand *domain = nullptr;
  SmallVector<utils::IteratorType> iterators;
  SmallVector<Operand, 4> operands;
  /// Whether the op does not read its destinations.
  bool overwrites = true;
};

} // namespace mlir::idx

#endif // IDX_LIB_DIALECT_TRANSFORMS_TILING_LOOPS_H
