//===- IdxOps.td - The idx operations -------------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_IR_IDXOPS_TD
#define IDX_DIALECT_IR_IDXOPS_TD

include "idx/Dialect/IR/IdxBase.td"
include "idx/Dialect/IR/IdxInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Idx_Op<string mnemonic, list<Trait> traits = []>
    : Op<Idx_Dialect, mnemonic, traits # [
        DestinationStyleOpInterface,
        InferTypeOpAdaptor,
        DeclareOpInterfaceMethods<ConditionallySpeculatable>,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                  ["reifyResultShapes"]>]> {
  let hasCanonicalizer = 1;
  let hasFolder = 1;
  let hasVerifier = 1;

  // These are the same for every op.
  let extraClassDefinition = [{
    LogicalResult $cppClass::reifyResultShapes(
        OpBuilder &builder, ReifiedRankedShapedTypeDims &shapes) {
      return reifyFromDestinations(builder, *this, shapes);
    }
    void $cppClass::getEffects(
        SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      addEffects(*this, effects);
    }

    Speculation::Speculatability $cppClass::getSpeculatability() {
      return findSpeculatability(*this);
    }
  }];
}

class Idx_IndexedOp<string mnemonic, list<Trait> traits = []>
    : Idx_Op<mnemonic, [Idx_IndexedOpInterface] # traits> {
  dag addressing = (ins
    DefaultValuedAttr<Idx_AxisAttr, "0">:$axis,
    DefaultValuedAttr<Idx_AxisAttr, "0">:$batch_dims,
    UnitAttr:$packed,
    UnitAttr:$no_wrap,
    DefaultValuedAttr<Idx_OutOfBoundsAttr,
                      "::mlir::idx::OutOfBounds::Error">:$out_of_bounds,
    UnitAttr:$sorted,
    UnitAttr:$unique);

  string addressingClauses = [{
      `axis` `(` $axis `)`
    | `batch_dims` `(` $batch_dims `)`
    | `packed` $packed
    | `no_wrap` $no_wrap
    | `out_of_bounds` `(` custom<OutOfBounds>($out_of_bounds) `)`
    | `sorted` $sorted
    | `unique` $unique
  }];
}

class Idx_ScatterLikeOp<string mnemonic, string combiner,
                        list<Trait> traits = []>
    : Idx_IndexedOp<mnemonic, traits # [Idx_ScatterOpInterface]> {
  let extraClassDeclaration = [{
    TypedValue<ShapedType> getTable() { return getDest(); }
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
    CombinerKind getCombinerKind() { return CombinerKind::}] # combiner # [{; }
  }];
}

def Idx_GatherOp : Idx_IndexedOp<"gather"> {
  let summary = "Reads the addressed elements of a table";
  let description = [{
    Writes `table[indices]` to `dest`, whose old contents are not read. See
    `IndexedOpInterface` for the addressing.

    ```mlir
    %rows = idx.gather %table[%ids] into %init out_of_bounds(drop)
        : tensor<100x64xf32>[tensor<8xi64>] into tensor<8x64xf32>
    ```

    Constraints, besides (C1) to (C4) and (A1) to (A6):

    - (G1) `dest` has the addressed shape.
  }];

  let arguments = !con(
    (ins Idx_Data:$table, Variadic<Idx_Indices>:$indices, Idx_Data:$dest),
    addressing);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $table `[` $indices `]` `into` $dest oilist(}] # addressingClauses # [{)
    attr-dict `:` type($table) `[` type($indices) `]` `into` type($dest)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Idx_ScatterAddOp : Idx_ScatterLikeOp<"scatter_add", "Sum",
                                         [AttrSizedOperandSegments]> {
  let summary = "Adds updates to the addressed elements of a table";
  let description = [{
    Adds `updates` to `dest[indices]`; updates of one element sum. With
    `zero_init`, `dest` counts as zeros and its old contents are not read. With
    `relaxed`, the op may add in any order and round in the element type. See
    `IndexedOpInterface` for the addressing.

    `order` spares the op a sort. The call fails unless it is the result of
    `idx.sort_indices` for the same indices, extents and clauses.

    ```mlir
    %sums = idx.scatter_add %updates into %init[%ids] zero_init
        : tensor<8x64xf32> into tensor<100x64xf32>[tensor<8xi64>]
    ```

    Constraints, besides (C1) to (C5) and (A1) to (A6):

    - (S1) `updates` has the addressed shape.
    - (S2) `order` has the shape `[2, N]`, where `I` has `N` elements.
  }];

  let arguments = !con(
    (ins Idx_Data:$updates, Variadic<Idx_Indices>:$indices,
         Optional<Idx_Order>:$order, Idx_Data:$dest),
    addressing,
    (ins UnitAttr:$zero_init, UnitAttr:$relaxed));
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $updates `into` $dest `[` $indices `]`
    (`order` `(` $order^ `:` type($order) `)`)?
    oilist(}] # addressingClauses # [{
      | `zero_init` $zero_init | `relaxed` $relaxed)
    attr-dict `:` type($updates) `into` type($dest) `[` type($indices) `]`
  }];
}

def Idx_ScatterOp : Idx_ScatterLikeOp<"scatter", "Last"> {
  let summary = "Overwrites the addressed elements of a table";
  let description = [{
    Writes `updates` to `dest[indices]`, bit for bit. This is what
    `tensor.scatter` becomes. Equal indices would race, so the op must promise
    `unique`. See `IndexedOpInterface` for the addressing.

    ```mlir
    %new = idx.scatter %rows into %table[%ids] unique
        : tensor<8x64xf32> into tensor<100x64xf32>[tensor<8xi64>]
    ```

    Constraints, besides (C1) to (C4) and (A1) to (A6):

    - (T1) `updates` has the addressed shape.
    - (T2) The op has `unique`, and does not clamp, which can make indices equal.
  }];

  let arguments = !con(
    (ins Idx_Data:$updates, Variadic<Idx_Indices>:$indices, Idx_Data:$dest),
    addressing);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $updates `into` $dest `[` $indices `]` oilist(}] # addressingClauses # [{)
    attr-dict `:` type($updates) `into` type($dest) `[` type($indices) `]`
  }];
}

def Idx_ScatterReduceOp : Idx_IndexedOp<"scatter_reduce", [
    AttrSizedOperandSegments, Idx_ScatterOpInterface]> {
  let summary = "Combines updates with the addressed elements of a table";
  let description = [{
    Each element of `dest` that has updates becomes a function of its *terms*:
    its old value, unless the op has `exclude_self`, and then its updates in
    row-major order of `I`. The others keep their bits.

    - `sum`, `prod`: as for `idx.scatter_add`. Integers wrap.
    - `mean`: the sum over the number of terms, rounded once. Integers are summed
      in 64 bits, and round down.
    - `max`, `min`: a NaN wins wherever it stands, and -0 is less than +0.
    - `last`: the last term, bit for bit.

    `arg` gets, for each element, the flat position within its batch of `I` of
    the update that gave the result, the first of a tie for `max` and `min`.
    Where there is none, it gets the number of those positions. On tensors, it is
    the second result.

    `order`, `zero_init` and `relaxed` are those of `idx.scatter_add`. See
    `IndexedOpInterface` for the addressing.

    ```mlir
    %max, %at = idx.scatter_reduce max %updates into %init[%ids]
        arg(%positions : tensor<100x64xi64>) zero_init exclude_self
        : tensor<8x64xf32> into tensor<100x64xf32>[tensor<8xi64>]
    ```

    Constraints, besides (C1) to (C4), (A1) to (A6), (S1) and (S2):

    - (R1) The elements can be combined: `last` takes any, `max` and `min` no
      complex numbers or 8-bit floats, and the others what (C5) allows.
    - (R2) Only `max`, `min` and `last` have an `arg`.
    - (R3) `arg` has the shape of `dest`.
  }];

  let arguments = !con(
    (ins Idx_CombinerKindAttr:$combiner_kind, Idx_Data:$updates,
         Variadic<Idx_Indices>:$indices, Optional<Idx_Order>:$order,
         Idx_Data:$dest, Optional<Idx_Positions>:$arg),
    addressing,
    (ins UnitAttr:$zero_init, UnitAttr:$exclude_self, UnitAttr:$relaxed));
  let results = (outs Variadic<AnyRankedTensor>:$results);

  let assemblyFormat = [{
    custom<CombinerKind>($combiner_kind) $updates `into` $dest `[` $indices `]`
    (`arg` `(` $arg^ `:` type($arg) `)`)?
    (`order` `(` $order^ `:` type($order) `)`)?
    oilist(}] # addressingClauses # [{
      | `zero_init` $zero_init | `exclude_self` $exclude_self
      | `relaxed` $relaxed)
    attr-dict `:` type($updates) `into` type($dest) `[` type($indices) `]`
  }];

  let extraClassDeclaration = [{
    TypedValue<ShapedType> getTable() { return getDest(); }
    MutableOperandRange getDpsInitsMutable();
  }];
}

def Idx_SegmentIdsOp : Idx_Op<"segment_ids"> {
  let summary = "Turns the offsets of segments into an index for each position";
  let description = [{
    Segment `s` has the positions from `offsets[s]` up to `offsets[s + 1]`.
    `dest` gets the segment of each position: -1 before the first, and the number
    of segments after the last. These ascend, so a scatter that has `sorted`,
    `no_wrap` and `out_of_bounds(drop)` reduces the segments without a sort.

    The call fails if an offset is below the one before it, or is not from 0 to
    the number of positions.

    ```mlir
    %ids = idx.segment_ids %offsets into %init : tensor<4xi32> into tensor<9xi64>
    ```

    Constraints, besides (C1), (C2) and (C4):

    - (E1) Each operand has one axis.
    - (E2) There is at least one offset.
  }];

  let arguments = (ins Idx_Indices:$offsets, Idx_Positions:$dest);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $offsets `into` $dest attr-dict `:` type($offsets) `into` type($dest)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Idx_SegmentOffsetsOp : Idx_Op<"segment_offsets"> {
  let summary = "Finds where each run of equal indices starts";
  let description = [{
    `count` gets the number of runs in `ids`. `offsets` gets the first position of
    each, as far as it has room, and after those the number of positions.

    ```mlir
    %offsets, %count = idx.segment_offsets %ids into %0, %1
        : tensor<9xi32> into tensor<4xi64>, tensor<i64>
    ```

    Constraints, besides (C1), (C2) and (C4):

    - (F1) `ids` and `offsets` have one axis, and `count` has none.
  }];

  let arguments = (ins Idx_Indices:$ids, Idx_Positions:$offsets,
                       Idx_Positions:$count);
  let results = (outs Variadic<AnyRankedTensor>:$results);

  let assemblyFormat = [{
    $ids `into` $offsets `,` $count attr-dict
    `:` type($ids) `into` type($offsets) `,` type($count)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable();
  }];
}

def Idx_SumToOp : Idx_Op<"sum_to"> {
  let summary = "Sums an array down to a shape that broadcasts to it";
  let description = [{
    Each element of `dest` gets the sum of the elements of `source` to which it
    broadcasts. With a product of gathers fused into it, this is a dot product of
    gathered rows that stores none of them.

    ```mlir
    %dots = idx.sum_to %products into %init : tensor<8x64xf32> into tensor<8x1xf32>
    ```

    Constraints, besides (C1) to (C5):

    - (U1) `dest`, less any surplus leading extents of 1, broadcasts to the shape
      of `source`.
  }];

  let arguments = (ins Idx_Data:$source, Idx_Data:$dest);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $source `into` $dest attr-dict `:` type($source) `into` type($dest)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def Idx_SortIndicesOp : Idx_Op<"sort_indices", [
    AttrSizedOperandSegments, Idx_IndexedOpInterface]> {
  let summary = "Sorts indices once, for any number of scatters";
  let description = [{
    The indices address `extents`: the batch extents of a table, then its `K`
    addressed ones. The *row* of a position in `I` is the row-major number of
    its batch coordinates and wrapped tuple. A tuple that is out of range is
    clamped if the op has `clamp`, and otherwise gets the product of `extents`;
    it is for the scatter to report. Only clamping to an empty axis is an error.

    `dest[0]` gets the rows in ascending order, and `dest[1]` the flat position
    that each came from. Equal rows keep the order of their positions.

    ```mlir
    %order = idx.sort_indices [%ids] over [100] into %init
        : [tensor<8xi64>] into tensor<2x8xi32>
    ```

    Constraints, besides (C1), (C2), (C4) and (A1) to (A6):

    - (O1) There are `batch_dims + K` extents, none negative, with one operand
      for each that is dynamic.
    - (O2) `dest` has the shape `[2, N]`, where `I` has `N` elements.
    - (O3) `N` and the product of `extents` fit in the elements of `dest`.
  }];

  let arguments = (ins Variadic<Idx_Indices>:$indices,
                       Variadic<Index>:$dynamic_extents, Idx_Order:$dest,
                       DenseI64ArrayAttr:$extents,
                       DefaultValuedAttr<Idx_AxisAttr, "0">:$batch_dims,
                       UnitAttr:$packed, UnitAttr:$no_wrap, UnitAttr:$clamp);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    ` ` `[` $indices `]`
    `over` custom<DynamicIndexList>($dynamic_extents, $extents) `into` $dest
    oilist(`batch_dims` `(` $batch_dims `)` | `packed` $packed
           | `no_wrap` $no_wrap | `clamp` $clamp)
    attr-dict `:` ` ` `[` type($indices) `]` `into` type($dest)
  }];

  let hasFolder = 0;

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }

    TypedValue<ShapedType> getTable() { return {}; }
    ArrayRef<int64_t> getTableShape() { return getExtents(); }
    int64_t getAxis() { return getBatchDims(); }
    OutOfBounds getOutOfBounds() {
      return getClamp() ? OutOfBounds::Clamp : OutOfBounds::Drop;
    }
    bool getSorted() { return false; }
    bool getUnique() { return false; }
  }];
}

def Idx_IndexPutGradOp
    : Idx_IndexedOp<"index_put_grad", [AttrSizedOperandSegments]> {
  let summary = "Computes the gradients of `x[indices] = value`";
  let description = [{
    `x_grad` is `out_grad` with the addressed elements set to 0; with
    `accumulate`, the gradient of `x[indices] += value`, it is `out_grad`.
    `value_grad` is `out_grad[indices]`, summed down to the shape of its
    destination, so every duplicate writer gets its gradient. On tensors, the
    results are those of the two that are present, in this order.

    An `i1` index of rank `k` is a mask. It addresses `k` axes, and broadcasts
    like a vector of its true elements in row-major order. See
    `IndexedOpInterface` for the rest of the addressing.

    ```mlir
    %dx, %dv = idx.index_put_grad %grad[%rows]
        x_grad(%x : tensor<8x4xf32>) value_grad(%v : tensor<4xf32>)
        : tensor<8x4xf32>[tensor<3xi64>]
    ```

    Constraints, besides (C1) to (C5) and (A1) to (A8):

    - (P1) `x_grad`, `value_grad` or both are present.
    - (P2) `x_grad` has the shape of `out_grad`.
    - (P3) `value_grad`, less any surplus leading extents of 1, broadcasts to
      the addressed shape.
  }];

  let arguments = !con(
    (ins Idx_Data:$out_grad, Variadic<Idx_IndicesOrMask>:$indices,
         Optional<Idx_Data>:$x_grad, Optional<Idx_Data>:$value_grad),
    addressing,
    (ins UnitAttr:$accumulate, UnitAttr:$relaxed));
  let results = (outs Variadic<AnyRankedTensor>:$results);

  let assemblyFormat = [{
    $out_grad `[` $indices `]`
    (`x_grad` `(` $x_grad^ `:` type($x_grad) `)`)?
    (`value_grad` `(` $value_grad^ `:` type($value_grad) `)`)?
    oilist(}] # addressingClauses # [{
      | `accumulate` $accumulate | `relaxed` $relaxed)
    attr-dict `:` type($out_grad) `[` type($indices) `]`
  }];

  let extraClassDeclaration = [{
    TypedValue<ShapedType> getTable() { return getOutGrad(); }
    MutableOperandRange getDpsInitsMutable();
  }];
}

def Idx_StridedSliceGradOp : Idx_Op<"strided_slice_grad"> {
  let summary = "Computes the gradient of `x[start:end:step, ...]`";
  let description = [{
    Writes zeros to `dest`, which has the shape of `x`, with `out_grad` at the
    slices. Bounds follow NumPy; each is a constant, an `index` value or left
    out. The slices apply to `axes`, or else to the leading axes. The sliced
    axes in `squeeze` select one element and are missing from `out_grad`.
    Negative axes count from the end.

    ```mlir
    %dx = idx.strided_slice_grad %grad into %init[1:%end, ::-2] axes [0, -1]
        : tensor<?x5x4xf32> into tensor<6x5x8xf32>
    ```

    Constraints, besides (C1) to (C4):

    - (L1) There is one axis for each slice, within `dest` and named once.
    - (L2) There is one operand for each dynamic bound.
    - (L3) No step is 0.
    - (L4) Each axis in `squeeze` is sliced, is named once, and selects one
      element.
    - (L5) `out_grad` has the shape of the slice, less the axes in `squeeze`.
  }];

  let arguments = (ins Idx_Data:$out_grad, Variadic<Index>:$dynamic_bounds,
                       Idx_Data:$dest, Idx_SliceArrayAttr:$slices,
                       OptionalAttr<DenseI64ArrayAttr>:$axes,
                       OptionalAttr<DenseI64ArrayAttr>:$squeeze);
  let results = (outs Optional<AnyRankedTensor>:$result);

  let assemblyFormat = [{
    $out_grad `into` $dest `` custom<Slices>($slices, $dynamic_bounds)
    oilist(`axes` custom<Axes>($axes) | `squeeze` custom<Axes>($squeeze))
    attr-dict `:` type($out_grad) `into` type($dest)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }

    /// Returns the slice of each axis of `dest`.
    SmallVector<AxisSlice> getAxisSlices();
  }];
}

def Idx_SelectGradOp : Idx_Op<"select_grad", [AttrSizedOperandSegments]> {
  let summary = "Computes the gradients of `cond ? x : y`";
  let description = [{
    `x_grad` is `cond ? out_grad : 0` and `y_grad` is `cond ? 0 : out_grad`,
    each summed down to the shape of its destination. Elements are selected, not
    multiplied, so a NaN does not reach the other side. On tensors, the results
    are those of the two that are present, in this order.

    ```mlir
    %dx, %dy = idx.select_grad %cond, %grad
        x_grad(%x : tensor<8x4xf32>) y_grad(%y : tensor<4xf32>)
        : tensor<8x1xi1>, tensor<8x4xf32>
    ```

    Constraints, besides (C1) to (C5):

    - (W1) `x_grad`, `y_grad` or both are present.
    - (W2) `cond` broadcasts to the shape of `out_grad`.
    - (W3) Each gradient, less any surplus leading extents of 1, broadcasts to
      the shape of `out_grad`.
  }];

  let arguments = (ins Idx_Mask:$cond, Idx_Data:$out_grad,
                       Optional<Idx_Data>:$x_grad, Optional<Idx_Data>:$y_grad,
                       UnitAttr:$relaxed);
  let results = (outs Variadic<AnyRankedTensor>:$results);

  let assemblyFormat = [{
    $cond `,` $out_grad
    (`x_grad` `(` $x_grad^ `:` type($x_grad) `)`)?
    (`y_grad` `(` $y_grad^ `:` type($y_grad) `)`)?
    (`relaxed` $relaxed^)?
    attr-dict `:` type($cond) `,` type($out_grad)
  }];

  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable();
  }];
}

#endif // IDX_DIALECT_IR_IDXOPS_TD
