//===- SimOps.td - Calls of the simulator ------------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_SIMOPS_TD
#define IDX_LIB_DIALECT_RT_SIMOPS_TD

include "RTBase.td"
include "mlir/IR/SymbolInterfaces.td"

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

#endif // IDX_LIB_DIALECT_RT_SIMOPS_TD
