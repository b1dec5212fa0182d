//===- Passes.td - Conversions to and from idx ----------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_CONVERSION_PASSES_TD
#define IDX_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertStablehloToIdxPass : Pass<"convert-stablehlo-to-idx", "ModuleOp"> {
  let summary = "Convert StableHLO's gathers, scatters and gradients to idx ops";
  let description = [{
    Ops are matched by name, so the dialect need not be loaded.

    - `gather` becomes `idx.gather`, and clamps as in XLA.
    - `scatter` becomes a scatter for each table, if its body adds, subtracts,
      multiplies, takes an extreme or overwrites. It skips the whole of a window
      that leaves the table. Its promises are passed on, and so are checked.
    - A static `pad` that only adds zeros becomes `idx.strided_slice_grad`, with
      any `reverse` before it.
    - `cond ? g : 0` and `cond ? 0 : g` in one block become one
      `idx.select_grad`, with any sum of either.

    JAX's wrap of negative indices, its clamp, and its mask of those out of range
    become clauses, and are erased. A gather or scatter that cannot be converted
    is left, with a remark that says why.

    With `all-ops`, the common ops around them are lowered to `linalg` and
    `tensor` too, and any op that is left is an error.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "IdxDialect",
    "linalg::LinalgDialect", "math::MathDialect", "tensor::TensorDialect"
  ];
  let options = [
    Option<"allOps", "all-ops", "bool", "false",
           "Also lower the other ops, so that the module can run">,
  ];
}

def ConvertTorchToIdxPass : Pass<"convert-torch-to-idx"> {
  let summary = "Convert the gathers and scatters of torch-mlir and IREE";
  let description = [{
    - A `tensor.extract` in the body of a `linalg.generic`, at a position that
      the body reads from a tensor, becomes an `idx.gather` ahead of that op.
      A wrap, a clamp and assertions on the position become its clauses.
    - `tm_tensor.scatter` and `iree_linalg_ext.scatter` become a scatter, if their
      body adds, multiplies, takes an extreme or overwrites. They are matched by
      name. The first wraps negative indices, and its `unique_indices` is not
      believed.

    These ops leave an index out of range undefined, so `out-of-bounds` may say
    what it does. One that cannot be converted is left, with a remark that says
    why.

    With `all-ops`, it also restates what else of theirs a device cannot run:
    extractions at any other position, and a dynamic `tensor.reshape`. A scatter
    that is left is then an error.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "IdxDialect", "linalg::LinalgDialect",
    "tensor::TensorDialect"
  ];
  let options = [
    Option<"outOfBounds", "out-of-bounds", "std::string", "\"error\"",
           "What a bad index does: error, clamp, drop or assume">,
    Option<"allOps", "all-ops", "bool", "false",
           "Also restate what a device cannot run">,
  ];
}

def ConvertTensorToIdxPass : Pass<"convert-tensor-to-idx"> {
  let summary = "Convert upstream's gathers, scatters and gradients to idx ops";
  let description = [{
    `tensor.gather` and `tosa.gather` become `idx.gather`, and `tensor.scatter`
    becomes `idx.scatter`. These ops leave an index out of range undefined, so
    `out-of-bounds` may say what it does; a scatter drops where a gather clamps.
    Negative indices do not wrap. An op whose types idx does not take is left,
    with a warning.

    With `raise-gradients`, two forms that front ends emit are raised too:

    - A `tensor.insert_slice` into zeros, with constant positive strides, becomes
      `idx.strided_slice_grad`.
    - `cond ? g : 0` and `cond ? 0 : g` in one block become one
      `idx.select_grad`. Each may be an `arith.select` with a tensor as its
      condition, a static `tosa.select`, or a `linalg` op that only selects.

    Zeros are a constant, `linalg.fill` or `tensor.splat` of 0, and not of -0.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "IdxDialect", "linalg::LinalgDialect",
    "tensor::TensorDialect"
  ];
  let options = [
    Option<"outOfBounds", "out-of-bounds", "std::string", "\"error\"",
           "What a bad index does: error, clamp, drop or assume">,
    Option<"raiseGradients", "raise-gradients", "bool", "true",
           "Also raise slices inserted into zeros, and pairs of selects">,
  ];
}

def ConvertIdxToLinalgPass : Pass<"convert-idx-to-linalg"> {
  let summary = "Restate idx ops in upstream dialects, for any back end";
  let description = [{
    Ops on tensors or memrefs become `linalg.generic` ops on the same. A scatter
    has `scf` loops over its indices around those. Floats are summed in `f64` in
    the order of `convert-idx-to-loops`, or with `relaxed` in their own type.

    Each error becomes a `cf.assert`; static extents with `drop`, `clamp` or
    `assume` need none. Overlapping memrefs are parted as by
    `idx-separate-operands`. It must run before `idx-fuse`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "complex::ComplexDialect",
    "linalg::LinalgDialect", "memref::MemRefDialect", "scf::SCFDialect",
    "tensor::TensorDialect", "rt::RTDialect"
  ];
}

def ConvertIdxToLoopsPass : Pass<"convert-idx-to-loops", "ModuleOp"> {
  let summary = "Lower idx ops on memrefs to plain loops";
  let description = [{
    The reference lowering: one element at a time, with floating-point sums in
    `f64`. It also lowers `memref.copy`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "memref::MemRefDialect",
    "scf::SCFDialect", "rt::RTDialect"
  ];
}

def ConvertIdxToCPUPass : Pass<"convert-idx-to-cpu", "ModuleOp"> {
  let summary = "Lower idx ops on memrefs to vector code that threads share";
  let description = [{
    Each kernel becomes a function of a task's number, which idx's runtime calls.
    The pass also takes `memref.copy`, and the `linalg` ops that only compute. It
    leaves other `linalg` ops, what is fused with them, and products of complex
    numbers to `convert-idx-to-loops`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "complex::ComplexDialect", "func::FuncDialect",
    "gpu::GPUDialect", "math::MathDialect", "memref::MemRefDialect",
    "scf::SCFDialect", "vector::VectorDialect", "rt::RTDialect"
  ];
}

def ConvertIdxToGPUPass : Pass<"convert-idx-to-gpu", "ModuleOp"> {
  let summary = "Lower idx ops on memrefs to gpu kernels and their host code";
  let description = [{
    Every memref is taken to be in device memory. So besides the idx ops, this
    lowers allocations, constants, `memref.copy` and `linalg` ops, and rejects any
    other op that would touch an element from the host.

    With `standalone`, it lowers the idx ops alone and leaves all else as it is.
    Their code then has only ops of upstream's dialects, and needs no idx runtime.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "complex::ComplexDialect",
    "gpu::GPUDialect", "LLVM::LLVMDialect", "math::MathDialect",
    "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect",
    "rt::RTDialect"
  ];
  let options = [
    Option<"printPlan", "print-plan", "bool", "false",
           "Emit each plan as a remark">,
    Option<"scatterStrategy", "scatter-strategy", "std::string", "\"auto\"",
           "Force a strategy of the scatters, such as sorted">,
    Option<"reuseSorts", "reuse-sorts", "bool", "true",
           "Keep the sorts of indices that come again">,
    Option<"maxVectorBytes", "max-vector-bytes", "unsigned", "16",
           "The widest access of one thread: 1, 2, 4, 8 or 16">,
    Option<"indexBits", "index-bits", "unsigned", "32",
           "The narrowest address arithmetic to use: 32 or 64">,
    Option<"maxBlocks", "max-blocks", "unsigned", "2147483647",
           "The largest grid; threads loop over any work beyond it">,
    Option<"checkUnique", "check-unique", "bool", "false",
           "Report a false promise of unique indices, by a kernel that only "
           "cuda-sim can run">,
    Option<"chip", "chip", "std::string", "\"sm_90\"",
           "The chip to plan for, sm_75 or later">,
    Option<"multiprocessors", "multiprocessors", "unsigned", "0",
           "How many the GPU has; 0 for those of a typical one with its chip">,
    Option<"l2Bytes", "l2-bytes", "unsigned", "0",
           "The size of its L2 cache; 0 for that of a typical one">,
    Option<"generateSorts", "generate-sorts", "bool", "false",
           "Emit kernels in place of the runtime's sorts, which are faster">,
    Option<"standalone", "standalone", "bool", "false",
           "Lower only idx's ops, for upstream's runtime">,
  ];
}

def IdxGPUToNVVMPass : Pass<"idx-gpu-to-nvvm", "ModuleOp"> {
  let summary = "Lower the kernels to the nvvm dialect for one chip";
  let description = [{
    Picks the chip's instructions for atomic adds, attaches the NVVM target with
    a PTX version that fits the chip, and converts idx's `gpu.module`. From sm_90
    on, each kernel starts by waiting for the one ahead of it in the stream, so
    that it can be launched before that one ends.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "LLVM::LLVMDialect",
    "memref::MemRefDialect", "NVVM::NVVMDialect", "vector::VectorDialect"
  ];
  let options = [
    Option<"chip", "chip", "std::string", "\"sm_90\"",
           "The target chip, sm_75 or later">,
  ];
}

def IdxGPUToSimPass : Pass<"idx-gpu-to-sim", "ModuleOp"> {
  let summary = "Turn the kernels into host functions for cuda-sim";
  let description = [{
    Each kernel becomes a function that runs one thread, with every access
    checked for bounds and alignment. Grids, blocks and memrefs must be
    one-dimensional, as those of `convert-idx-to-gpu` are.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "func::FuncDialect", "memref::MemRefDialect",
    "scf::SCFDialect", "vector::VectorDialect", "rt::RTDialect"
  ];
}

def ConvertIdxToXPUPass : Pass<"convert-idx-to-xpu", "ModuleOp"> {
  let summary = "Lower idx ops on memrefs to calls of Kunlunxin's XDNN library";
  let description = [{
    Every memref is taken to be in device memory, so this also lowers constants,
    copies and fills. The ops for which XDNN has no call, such as reductions
    other than sums, `idx.sort_indices` and other `linalg` ops, are given copies
    of their operands on the host, and left for `convert-idx-to-loops` and
    `convert-linalg-to-loops`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "memref::MemRefDialect", "scf::SCFDialect",
    "rt::RTDialect"
  ];
  let options = [
    Option<"arch", "arch", "std::string", "\"kl3\"",
           "The architecture: kl2 or kl3">,
  ];
}

def IdxHostToLLVMPass : Pass<"idx-host-to-llvm", "ModuleOp"> {
  let summary = "Lower host code to the LLVM dialect and the idx runtime";
  let description = [{
    Allocations, launches and errors become calls of the idx runtime. A function
    returns early once one of them has stopped the call. Kernels must already be
    in a `gpu.binary`, or have been turned into functions for the simulator.

    It also converts `arith`, `cf`, `complex`, `func`, `index`, `math`, `memref`,
    `scf` and simple `vector` ops. Any other op is left. In the user's kernels,
    only `scf` is lowered, to `cf`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "LLVM::LLVMDialect",
    "rt::RTDialect"
  ];
}

#endif // IDX_CONVERSION_PASSES_TD
