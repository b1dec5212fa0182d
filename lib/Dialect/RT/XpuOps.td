//===- XpuOps.td - Calls of the XPU bridge -----------------*- tablegen -*-===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_LIB_DIALECT_RT_XPUOPS_TD
#define IDX_LIB_DIALECT_RT_XPUOPS_TD

include "RTBase.td"

def RT_XpuCallOp : RT_Op<"xpu"> {
  let summary = "Calls a function of the XPU bridge";
  let description = [{
    `ABI/XpuFunctions.def` lists the functions. Each argument is a number,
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

#endif // IDX_LIB_DIALECT_RT_XPUOPS_TD
