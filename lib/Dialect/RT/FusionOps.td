//===- FusionOps.td - Ops that run as one ------------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_FUSIONOPS_TD
#define IDX_LIB_DIALECT_RT_FUSIONOPS_TD

include "RTBase.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"

def RT_FusionOp : RT_Op<"fusion", [
    AllTypesMatch<["dest", "result"]>, DestinationStyleOpInterface,
    RecursiveMemoryEffects]> {
  let summary = "Holds ops that run as one";
  let description = [{
    The block has an argument for each operand, and uses no other tensor from
    outside. Its last op writes `dest`, and the others write transients.

    To bufferization it is one op, which reads its inputs while it writes
    `dest`, and so keeps the two apart. It then leaves its contents in its place.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs,
                       AnyRankedTensor:$dest);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $dest `:` type($dest) `)` attr-dict-with-keyword $body
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
}

def RT_YieldOp : RT_Op<"yield", [HasParent<"FusionOp">, Pure, Terminator]> {
  let summary = "Gives the result of a fusion";
  let arguments = (ins AnyRankedTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def RT_TransientOp : RT_Op<"transient"> {
  let summary = "Stands for an array that is never stored";
  let description = [{
    One op writes it and one reads it. The reader's lowering computes each
    element from the writer's operands, at the time that it needs it.
  }];
  let arguments = (ins Variadic<Index>:$sizes);
  let results = (outs Res<AnyTypeOf<[AnyRankedTensor, AnyMemRef], "",
                                    "::mlir::ShapedType">, "",
                          [MemAlloc<AutomaticAllocationScopeResource>]>:$result);
  let assemblyFormat = "`(` $sizes `)` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

#endif // IDX_LIB_DIALECT_RT_FUSIONOPS_TD
