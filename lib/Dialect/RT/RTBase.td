//===- RTBase.td - The internal idx_rt dialect -------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_RTBASE_TD
#define IDX_LIB_DIALECT_RT_RTBASE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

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

#endif // IDX_LIB_DIALECT_RT_RTBASE_TD
