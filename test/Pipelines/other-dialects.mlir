// Ops of other dialects pass through unharmed.

// DEFINE: %{opt} = idx-opt %s --allow-unregistered-dialect
// RUN: %{opt} --convert-tensor-to-idx --idx-fold-zero-init --idx-fuse | FileCheck %s
// RUN: %{opt} --convert-idx-to-linalg | FileCheck %s
// RUN: %{opt} --idx-bufferize | FileCheck %s
// RUN: %{opt} --idx-bufferize --convert-idx-to-loops | FileCheck %s
// RUN: %{opt} --idx-bufferize --convert-idx-to-xpu | FileCheck %s
// RUN: %{opt} --idx-lower-to-gpu | FileCheck %s
// RUN: %{opt} --idx-lower-to-nvvm | FileCheck %s
// RUN: %{opt} --idx-lower-to-cpu | FileCheck %s --check-prefixes=LLVM,KEPT
// RUN: %{opt} --idx-lower-to-sim | FileCheck %s --check-prefixes=LLVM,KEPT
// RUN: %{opt} --idx-lower-to-xpu | FileCheck %s --check-prefixes=LLVM,KEPT
// KEPT: "other.global"

!data = tensor<4xf32>
!ids = tensor<4xi64>

// CHECK: "other.global"() {value = 7 : i64}
"other.global"() {value = 7} : () -> ()

// CHECK: func.func private @external(i32) -> i1
// LLVM: llvm.func @external(i32) -> i1
func.func private @external(i32) -> i1

// CHECK-LABEL: func.func @memrefs(
// CHECK-SAME: attributes {other.tag}
// CHECK: "other.begin"(%arg3)
// CHECK: scf.while
// CHECK: call @external(%arg3)
// CHECK: scf.condition
// CHECK: "other.end"(%arg3)
// LLVM-LABEL: llvm.func @memrefs(
// LLVM-SAME: other.tag
// LLVM: llvm.call @external(
func.func @memrefs(%x: memref<4xf32>, %ids: memref<4xi64>, %y: memref<4xf32>,
    %token: i32) attributes {other.tag} {
  "other.begin"(%token) : (i32) -> ()
  scf.while : () -> () {
    %more = func.call @external(%token) : (i32) -> i1
    scf.condition(%more)
  } do {
    idx.gather %x[%ids] into %y : memref<4xf32>[memref<4xi64>] into memref<4xf32>
    scf.yield
  }
  "other.end"(%token) : (i32) -> ()
  return
}

// Upstream's deallocation takes no op of unknown effects, so none is here.
// CHECK-LABEL: func.func @tensors(
// CHECK: %[[MAGNITUDE:.*]] = math.absi %arg2
// CHECK: %[[TAKEN:.*]] = call @external(%[[MAGNITUDE]])
// CHECK: {{cf.cond_br|scf.if}} %[[TAKEN]]
// CHECK: call @external(%arg2)
// LLVM-LABEL: llvm.func @tensors(
// LLVM: llvm.intr.abs
// LLVM-COUNT-2: llvm.call @external(
func.func @tensors(%x: !data, %ids: !ids, %count: i32) -> !data {
  %magnitude = math.absi %count : i32
  %taken = call @external(%magnitude) : (i32) -> i1
  cf.cond_br %taken, ^gather, ^end(%x : !data)
^gather:
  %e = tensor.empty() : !data
  %read = idx.gather %x[%ids] into %e : !data[!ids] into !data
  %unused = call @external(%count) : (i32) -> i1
  cf.br ^end(%read : !data)
^end(%result: !data):
  return %result : !data
}
