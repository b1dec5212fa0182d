//===- KernelOps.td - How kernels reach memory -------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_KERNELOPS_TD
#define IDX_LIB_DIALECT_RT_KERNELOPS_TD

include "RTBase.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def RT_ViewOp : RT_Op<"view", [Pure, ViewLikeOpInterface]> {
  let summary = "Views a memref's memory as a flat array of another type";
  let description = [{
    The view has `size` elements, and starts `offset` of them from the source's
    aligned pointer.
  }];
  let arguments = (ins AnyStridedMemRef:$source, Index:$offset, Index:$size);
  let results = (outs RT_Flat:$result);
  let assemblyFormat = [{
    $source `[` $offset `]` `[` $size `]` attr-dict
    `:` type($source) `to` type($result)
  }];
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
  }];
}

def RT_AtomicAddOp : RT_Op<"atomic_add"> {
  let summary = "Adds a scalar or vector to memory, each element atomically";
  let description = [{
    The address is aligned to the size of `value`. Only kernels hold this op.
  }];
  let arguments = (ins
    AnyTypeOf<[I32, I64, AnyFloat,
               FixedVectorOfLengthAndType<[2, 4, 8],
                                          [I32, I64, AnyFloat]>]>:$value,
    Arg<RT_Flat, "", [MemRead, MemWrite]>:$base, Index:$index);
  let assemblyFormat = [{
    $value `,` $base `[` $index `]` attr-dict `:` type($value) `,` type($base)
  }];
}

def RT_FenceOp : RT_Op<"fence"> {
  let summary = "Orders a thread's accesses, as the whole device sees them";
  let description = [{
    With one before and one after, an atomic hands data to another block.
  }];
  let assemblyFormat = "attr-dict";
}

#endif // IDX_LIB_DIALECT_RT_KERNELOPS_TD
