//===- IdxInterfaces.td - Interfaces of the idx ops -----------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_IR_IDXINTERFACES_TD
#define IDX_DIALECT_IR_IDXINTERFACES_TD

include "mlir/IR/OpBase.td"

def Idx_IndexedOpInterface : OpInterface<"IndexedOpInterface"> {
  let cppNamespace = "::mlir::idx";
  let description = [{
    An op that addresses a *table* through index arrays.

    The indices broadcast to the *index shape* `I` and address `K` consecutive
    axes of the table, from `axis` on. With `packed`, a single array holds the
    `K`-tuples in its last dimension. With `batch_dims(b)`, the first `b` axes
    of the table and of `I` are paired. The *addressed shape* is
    `table[:axis] + I[b:] + table[axis+K:]`.

    An index in `[-n, 0)` wraps, unless the op has `no_wrap`. Any other index
    outside `[0, n)` follows `out_of_bounds`:

    - `error`: a read gives 0, a write is skipped, and the call fails.
    - `clamp`: the nearest valid index; an error if the axis is empty.
    - `drop`: a read gives 0 and a write is skipped.
    - `assume`: the caller promises that there is none; nothing is checked.

    `sorted` promises that within each batch the wrapped tuples ascend in
    row-major order of `I`, and `unique` that they differ. Only the scatters
    use them, and a false one fails their call; but on a real GPU `unique` is
    not checked. There it may give wrong values, never an access out of bounds.

    Constraints:

    - (A1) There is at least one index operand.
    - (A2) With `packed` there is exactly one, of integers, and its last
      dimension is static.
    - (A3) The `K` addressed axes lie within the table. A negative `axis` counts
      from the end.
    - (A4) The indices broadcast to one shape.
    - (A5) `batch_dims` is at least 0, and at most `axis` and the rank of `I`
      (not counting the axis of a mask).
    - (A6) The table and `I` have the same batch extents.
    - (A7) A mask has the extents of the axes that it addresses.
    - (A8) The addressed shape has fewer than 2^63 elements. An extent of 0
      counts as 1 here.
  }];

  let methods = [
    InterfaceMethod<"Returns the table, or null if the op has only its shape.",
      "::mlir::TypedValue<::mlir::ShapedType>", "getTable">,
    InterfaceMethod<"Returns the shape of the table.",
      "::llvm::ArrayRef<int64_t>", "getTableShape", (ins), "",
      "return $_op.getTable().getType().getShape();">,
    InterfaceMethod<"Returns the index arrays and masks.",
      "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"Returns the first addressed axis, as written.",
      "int64_t", "getAxis">,
    InterfaceMethod<"Returns the number of paired leading axes.",
      "int64_t", "getBatchDims">,
    InterfaceMethod<"Returns whether one array holds whole index tuples.",
      "bool", "getPacked">,
    InterfaceMethod<"Returns whether negative indices are out of range.",
      "bool", "getNoWrap">,
    InterfaceMethod<"Returns what an index out of range does.",
      "::mlir::idx::OutOfBounds", "getOutOfBounds">,
    InterfaceMethod<"Returns whether the indices are promised to ascend.",
      "bool", "getSorted">,
    InterfaceMethod<"Returns whether the indices are promised to differ.",
      "bool", "getUnique">,
  ];

  let extraClassDeclaration = [{
    /// Returns `axis`, counted from the front.
    int64_t getFirstAddressedAxis();

    /// Returns how many axes of the table the operand `index` addresses.
    int64_t getNumAxesAddressedBy(::mlir::Value index);

    /// Returns `K`, the number of addressed axes.
    int64_t getNumAddressedAxes();

    /// Returns `I`. The axis of a mask is dynamic unless an index fixes it.
    ::llvm::SmallVector<int64_t> getIndexShape();

    /// Returns `table[:axis] + I[b:] + table[axis+K:]`.
    ::llvm::SmallVector<int64_t> getAddressedShape();

    /// Returns whether some index value would make the call fail.
    bool canReportIndexError();
  }];
}

def Idx_ScatterOpInterface
    : OpInterface<"ScatterOpInterface", [Idx_IndexedOpInterface]> {
  let cppNamespace = "::mlir::idx";
  let description = [{
    An op that combines *updates*, which have the addressed shape, with the
    addressed elements of its destination.
  }];

  let methods = [
    InterfaceMethod<"Returns the updates.",
      "::mlir::TypedValue<::mlir::ShapedType>", "getUpdates">,
    InterfaceMethod<"Returns the operand of the updates.",
      "::mlir::OpOperand &", "getUpdatesMutable">,
    InterfaceMethod<"Returns the destination, which is the table.",
      "::mlir::TypedValue<::mlir::ShapedType>", "getDest">,
    InterfaceMethod<"Returns the operand of the destination.",
      "::mlir::OpOperand &", "getDestMutable">,
    InterfaceMethod<"Returns how the terms of one element become its value.",
      "::mlir::idx::CombinerKind", "getCombinerKind">,
    InterfaceMethod<"Returns the prepared sort, or null.",
      "::mlir::Value", "getOrder", (ins), "", "return nullptr;">,
    InterfaceMethod<"Returns the destination of the winners' positions, or null.",
      "::mlir::Value", "getArg", (ins), "", "return nullptr;">,
    InterfaceMethod<"Returns whether the destination's value is no term.",
      "bool", "getExcludeSelf", (ins), "", "return false;">,
    InterfaceMethod<"Returns whether the destination counts as zeros.",
      "bool", "getZeroInit", (ins), "", "return false;">,
    InterfaceMethod<"Returns whether the terms may be combined in any order.",
      "bool", "getRelaxed", (ins), "", "return false;">,
  ];

  let extraClassDeclaration = [{
    /// Returns whether the destination's value may be taken for a term, as it
    /// may where that makes no difference.
    bool includesSelf() {
      return !getExcludeSelf() || getCombinerKind() == CombinerKind::Last ||
             (getCombinerKind() == CombinerKind::Sum && getZeroInit());
    }

    /// Returns whether it computes what an `idx.scatter_add` does.
    bool isPlainSum() {
      return getCombinerKind() == CombinerKind::Sum && includesSelf();
    }
  }];
}

#endif // IDX_DIALECT_IR_IDXINTERFACES_TD
