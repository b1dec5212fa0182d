//===- Passes.td - Passes on the idx dialect ------------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef IDX_DIALECT_TRANSFORMS_PASSES_TD
#define IDX_DIALECT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def IdxFoldZeroInitPass : Pass<"idx-fold-zero-init"> {
  let summary = "Mark scatters into a tensor of zeros as zero_init";
  let description = [{
    Recognizes a `linalg.fill`, `tensor.splat` or constant of zeros, so that the
    destination is not filled only to be read back.
  }];
  let dependentDialects = ["tensor::TensorDialect"];
}

def IdxFusePass : Pass<"idx-fuse"> {
  let summary = "Group ops on tensors so that they run as one kernel";
  let description = [{
    A gather, an element-wise `linalg` op, or a gradient that sums nothing is
    fused into the one op that reads its result, if that is an element-wise op
    or the updates of a scatter. The result is then never stored. A scatter into
    zeros that is only added to a tensor becomes a scatter into that tensor.

    Each value is still rounded to its type, and each error still reported. The
    result is for `idx-bufferize`, and then the lowerings to loops and to `gpu`.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "linalg::LinalgDialect",
    "tensor::TensorDialect", "rt::RTDialect"
  ];
}

def IdxSeparateOperandsPass : Pass<"idx-separate-operands", "ModuleOp"> {
  let summary = "Give ops on overlapping memrefs a buffer of their own";
  let description = [{
    The lowerings take it that a memref destination overlaps no other operand.
    Where the two may be views of one buffer, this pass puts a temporary buffer
    between them, so that the op reads all of its inputs before it writes.

    It follows views, control flow, calls and globals. Arguments that come from
    outside the module are taken to be apart; the C API checks that they are.
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect"];
}

def IdxBufferizePass : Pass<"idx-bufferize", "ModuleOp"> {
  let summary = "Turn tensors into buffers, and free the temporary ones";
  let description = [{
    Runs one-shot bufferization across function boundaries, then ownership-based
    deallocation. Functions that use no tensors are left as they are; in the
    others, `cf` branches become `scf` ops, and an unregistered op is an error.

    A tensor argument becomes a dense memref, unless its
    `bufferization.buffer_layout` says otherwise. It is never written, unless it
    is marked `bufferization.writable = true`. The caller owns each result,
    except one that is such a writable argument.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "bufferization::BufferizationDialect",
    "func::FuncDialect", "linalg::LinalgDialect", "memref::MemRefDialect",
    "scf::SCFDialect", "tensor::TensorDialect", "ub::UBDialect", "rt::RTDialect"
  ];
}

def IdxInsertChecksPass : Pass<"idx-insert-checks", "ModuleOp"> {
  let summary = "Make upstream's ops fail the call where they would be undefined";
  let description = [{
    Runs after `idx-bufferize`. It checks at run time what the verifier could
    not: the indices of loads and stores, the ranges of slices and views, the
    extents and layouts of casts and reshapes, the steps of loops, and the
    operands of integer divisions, also in element-wise code.

    It looks into the regions of `func`, `scf`, `affine` and `linalg` ops only.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "memref::MemRefDialect", "scf::SCFDialect",
    "vector::VectorDialect", "rt::RTDialect"
  ];
}

def IdxExpandReshapesPass : Pass<"idx-expand-reshapes"> {
  let summary = "Restate the reshapes that upstream lowers wrongly";
  let description = [{
    Turns two kinds of view into `memref.reinterpret_cast`, ahead of upstream's
    `expand-strided-metadata`. That pass crashes on an `expand_shape` that splits
    an axis into several dynamic ones. For a `collapse_shape` of a strided memref,
    it takes the stride of a dynamic axis even if that turns out to be 1 long.
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect"];
}

#endif // IDX_DIALECT_TRANSFORMS_PASSES_TD
