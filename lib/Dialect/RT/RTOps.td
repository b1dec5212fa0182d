//===- RTOps.td - Ops between idx and the LLVM dialect --------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_RTOPS_TD
#define IDX_LIB_DIALECT_RT_RTOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def RT_Dialect : Dialect {
  let name = "idx_rt";
  let cppNamespace = "::mlir::idx::rt";
  let summary = "What the idx lowerings need and upstream dialects lack";
  let description = [{
    These ops exist only between the stages of a pipeline, and may change in any
    release. A `message` is a format in which each `%d` or `%u` takes the next
    value.
  }];
}

class RT_Op<string mnemonic, list<Trait> traits = []>
    : Op<RT_Dialect, mnemonic, traits>;

def RT_Flat : MemRefRankOf<[AnySignlessInteger, AnyFloat], [1]>;
def RT_Words : MemRefRankOf<[I32, I64], [1]>;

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

//===----------------------------------------------------------------------===//
// Fusion
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

def RT_ShapeErrorOp : RT_Op<"shape_error"> {
  let summary = "Fails the call and leaves it";
  let arguments = (ins StrAttr:$message, Variadic<Index>:$values);
  let assemblyFormat = "$message `(` $values `)` attr-dict";
}

def RT_IndexErrorOp : RT_Op<"index_error"> {
  let summary = "Fails the call, which goes on";
  let arguments = (ins StrAttr:$message, Variadic<Index>:$values);
  let assemblyFormat = "$message `(` $values `)` attr-dict";
}

def RT_StatusOp : RT_Op<"status"> {
  let summary = "Returns the record in which kernels report an error";
  let description = [{
    Its layout is `StatusRecord` in `Runtime/ABI.h`.
  }];
  let results = (outs MemRefRankOf<[I64], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def RT_AlarmOp : RT_Op<"alarm"> {
  let summary = "Returns the word by which kernels tell the host of an error";
  let description = [{
    It is host memory, so that the host can see it without waiting.
  }];
  let results = (outs MemRefRankOf<[I64], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def RT_MessageOp : RT_Op<"message"> {
  let summary = "Returns the number by which a kernel names a message";
  let arguments = (ins StrAttr:$message, UnitAttr:$is_shape_error);
  let results = (outs I64:$result);
  let assemblyFormat = "(`shape_error` $is_shape_error^)? $message attr-dict";
}

//===----------------------------------------------------------------------===//
// Library calls, all in stream order
//===----------------------------------------------------------------------===//

def RT_SortPairsOp : RT_Op<"sort_pairs", [
    AllTypesMatch<["keys", "sorted_keys"]>,
    AllTypesMatch<["values", "sorted_values"]>,
    PredOpTrait<"the values are as wide as the keys or wider", CPred<[{
      getValues().getType().getElementTypeBitWidth() >=
      getKeys().getType().getElementTypeBitWidth()}]>>]> {
  let summary = "Sorts pairs stably by the low `bits` bits of their keys";
  let arguments = (ins Arg<RT_Words, "", [MemRead]>:$keys,
                       Arg<RT_Words, "", [MemRead]>:$values,
                       Arg<RT_Words, "", [MemWrite]>:$sorted_keys,
                       Arg<RT_Words, "", [MemWrite]>:$sorted_values,
                       Index:$bits);
  let assemblyFormat = [{
    $keys `,` $values `into` $sorted_keys `,` $sorted_values `bits` $bits
    attr-dict `:` type($keys) `,` type($values)
  }];
}

def RT_NonZeroOp : RT_Op<"nonzero"> {
  let summary = "Lists the positions of the flags that are set";
  let description = [{
    `list` has one element more than `flags`. It gets the number of positions,
    and then the positions in ascending order.
  }];
  let arguments = (ins Arg<MemRefRankOf<[I8], [1]>, "", [MemRead]>:$flags,
                       Arg<MemRefRankOf<[I64], [1]>, "", [MemWrite]>:$list);
  let assemblyFormat = [{
    $flags `into` $list attr-dict `:` type($flags) `into` type($list)
  }];
}

def RT_ClearOp : RT_Op<"clear"> {
  let summary = "Sets every byte of a flat array to 0";
  let arguments = (ins Arg<RT_Flat, "", [MemWrite]>:$array);
  let assemblyFormat = "$array attr-dict `:` type($array)";
}

def RT_UploadOp : RT_Op<"upload", [AllTypesMatch<["host", "device"]>]> {
  let summary = "Copies a dense host array to the device";
  let arguments = (ins Arg<AnyStaticShapeMemRef, "", [MemRead]>:$host,
                       Arg<AnyStaticShapeMemRef, "", [MemWrite]>:$device);
  let assemblyFormat = "$host `to` $device attr-dict `:` type($host)";
}

def RT_XpuCallOp : RT_Op<"xpu"> {
  let summary = "Calls a function of the XPU bridge";
  let description = [{
    `Runtime/Xpu/Functions.def` lists the functions. Each argument is a number,
    a list of numbers or a text, and addresses are numbers too. A number that is
    `ShapedType::kDynamic` stands for the next of `values`.

    ```mlir
    idx_rt.xpu gather<f32, i64>(%table, %ids, %rows, [%n, 64], 8, 0)
    ```
  }];
  let arguments = (ins StrAttr:$callee, DenseI64ArrayAttr:$scalars,
                       ArrayAttr:$arguments, Variadic<Index>:$values);
  let results = (outs Optional<Index>:$result);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Returns the name of the C function.
    std::string getSymbolName();
  }];
}

//===----------------------------------------------------------------------===//
// The simulator
//===----------------------------------------------------------------------===//

def RT_SimulateOp : RT_Op<"simulate"> {
  let summary = "Calls a function once for each thread of a grid";
  let description = [{
    The function takes the block's id, the thread's id, `blocks` and `threads`,
    and then `arguments`. Only if the op is `cooperative` may it hold barriers.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Index:$blocks, Index:$threads,
                       Index:$shared_bytes, Variadic<AnyType>:$arguments,
                       UnitAttr:$cooperative);
  let assemblyFormat = [{
    $kernel `blocks` $blocks `threads` $threads `shared` $shared_bytes
    (`cooperative` $cooperative^)?
    (`(` $arguments^ `:` type($arguments) `)`)? attr-dict
  }];
}

def RT_BarrierOp : RT_Op<"barrier"> {
  let summary = "Waits for all threads of the simulated block";
  let assemblyFormat = "attr-dict";
}

def RT_SharedMemoryOp : RT_Op<"shared_memory"> {
  let summary = "Returns the shared memory of the simulated block";
  let results = (outs MemRefRankOf<[I8], [1]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def RT_CheckAccessOp : RT_Op<"check_access"> {
  let summary = "Faults the simulated kernel unless an access is legal";
  let description = [{
    Returns whether `count` elements at `index` lie within `base`, at an address
    that is a multiple of `alignment`.
  }];
  let arguments = (ins RT_Flat:$base, Index:$index, I64Attr:$count,
                       I64Attr:$alignment);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $base `[` $index `]` `count` $count `alignment` $alignment attr-dict
    `:` type($base)
  }];
}

def RT_ClaimOp : RT_Op<"claim"> {
  let summary = "Returns whether a number is new to the simulated launch";
  let arguments = (ins Index:$number);
  let results = (outs I1:$result);
  let assemblyFormat = "$number attr-dict";
}

#endif // IDX_LIB_DIALECT_RT_RTOPS_TD
