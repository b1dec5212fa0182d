//===- HostOps.td - Calls of the runtime -------------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_HOSTOPS_TD
#define IDX_LIB_DIALECT_RT_HOSTOPS_TD

include "RTBase.td"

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
    Its layout is `StatusRecord` in `ABI/RuntimeABI.h`.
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

def RT_RunTasksOp : RT_Op<"run_tasks"> {
  let summary = "Calls a function for each number below `count`, on any threads";
  let description = [{
    The function takes the number as an `i64`, and then `arguments`. An error
    that it leaves in the status word fails the call.
  }];
  let arguments = (ins FlatSymbolRefAttr:$task, Index:$count,
                       Variadic<AnyType>:$arguments);
  let assemblyFormat = [{
    $task `count` $count (`(` $arguments^ `:` type($arguments) `)`)? attr-dict
  }];
}

def RT_SortRowsOp : RT_Op<"sort_rows", [
    AllTypesMatch<["keys", "sorted_keys"]>,
    AllElementTypesMatch<["keys", "zeros"]>,
    OptionalTypesMatchWith<"the values keep their type", "sorted_values",
                           "values", "$_self">,
    PredOpTrait<"the values are as wide as the keys or wider", CPred<[{
      getSortedValues().getType().getElementTypeBitWidth() >=
      getKeys().getType().getElementTypeBitWidth()}]>>]> {
  let summary = "Sorts pairs stably by the low `bits` bits of their keys";
  let description = [{
    Without `values`, each key is paired with its position. `zeros` holds zeros.
    For each key below `num_runs`, it gets the first rank that has the key and
    the rank after the last. Its last `kSortStateBytes` are the sort's to use.
    With `may_reuse`, a GPU may keep the order, for a later sort of equal keys.
  }];
  let arguments = (ins Arg<RT_Words, "", [MemRead]>:$keys,
                       Arg<Optional<RT_Words>, "", [MemRead]>:$values,
                       Arg<RT_Words, "", [MemWrite]>:$sorted_keys,
                       Arg<RT_Words, "", [MemWrite]>:$sorted_values,
                       Arg<RT_Words, "", [MemRead, MemWrite]>:$zeros,
                       Index:$bits, Index:$num_runs, UnitAttr:$may_reuse);
  let assemblyFormat = [{
    $keys (`,` $values^)? `into` $sorted_keys `,` $sorted_values `bits` $bits
    `runs` $num_runs `in` $zeros (`may_reuse` $may_reuse^)? attr-dict
    `:` type($keys) `,` type($sorted_values) `,` type($zeros)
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

#endif // IDX_LIB_DIALECT_RT_HOSTOPS_TD
