// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<5x4xf32>
!r = tensor<5x3xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @only_the_check(
// CHECK: idx.gather %{{.*}}[%arg1] into %{{.*}} axis(1) : tensor<5x4x0xf32>[tensor<3xi64>] into tensor<5x3x0xf32>
// CHECK: idx.scatter_add {{.*}}[%arg1] axis(1) : tensor<5x3x0xf32> into tensor<5x4x0xf32>
// CHECK: idx.scatter {{.*}}[%arg1] axis(1) unique : tensor<5x3x0xf32> into tensor<5x4x0xf32>
func.func @only_the_check(%t: !t, %ids: !i, %r: !r) {
  %0 = idx.gather %t[%ids] into %r axis(-1) : !t[!i] into !r
  %1 = idx.scatter_add %r into %t[%ids] axis(-1) : !r into !t[!i]
  %2 = idx.scatter %r into %t[%ids] axis(-1) unique : !r into !t[!i]
  return
}

// CHECK-LABEL: @no_axis_to_spare(
// CHECK-NEXT: idx.gather %arg0[%arg1] into %arg0
!deep = tensor<3x1x1x1x1x1x1x2xf32>
func.func @no_axis_to_spare(%t: !deep, %ids: !i) {
  %0 = idx.gather %t[%ids] into %t : !deep[!i] into !deep
  return
}

// CHECK-LABEL: @nothing_to_report(
// CHECK-NEXT: return
func.func @nothing_to_report(%t: !t, %ids: !i, %r: !r) {
  %valid = arith.constant dense<[3, -4, 0]> : !i
  %0 = idx.gather %t[%valid] into %r axis(1) : !t[!i] into !r
  %1 = idx.scatter %r into %t[%ids] axis(1) out_of_bounds(drop) unique
      : !r into !t[!i]
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.scatter %arg0 into %arg2[%arg1]
func.func @memrefs(%u: memref<3xf32>, %ids: memref<3xi64>, %t: memref<5xf32>) {
  idx.scatter %u into %t[%ids] out_of_bounds(drop) unique
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @one_put_gradient(
// CHECK-NEXT: idx.index_put_grad %arg0[%arg1] x_grad(%arg0 : tensor<5x4xf32>) axis(1) {note} :
// CHECK-NEXT: idx.index_put_grad %arg0[%arg1] value_grad(%arg2 : tensor<5x3xf32>) axis(1) :
func.func @one_put_gradient(%t: !t, %ids: !i, %r: !r) -> (!t, !r) {
  %0:2 = idx.index_put_grad %t[%ids] x_grad(%t : !t) value_grad(%r : !r) axis(1)
      {note} : !t[!i]
  %1:2 = idx.index_put_grad %t[%ids] x_grad(%t : !t) value_grad(%r : !r) axis(1)
      : !t[!i]
  return %0#0, %1#1 : !t, !r
}

// CHECK-LABEL: @one_select_gradient(
// CHECK-NEXT: idx.select_grad %arg0, %arg1 y_grad(%arg2 : tensor<f32>) relaxed :
func.func @one_select_gradient(%c: tensor<4xi1>, %t: !t, %y: tensor<f32>)
    -> tensor<f32> {
  %0:2 = idx.select_grad %c, %t x_grad(%t : !t) y_grad(%y : tensor<f32>) relaxed
      : tensor<4xi1>, !t
  return %0#1 : tensor<f32>
}

// CHECK-LABEL: @accumulate(
// CHECK: idx.index_put_grad
// CHECK-NEXT: return %arg0
func.func @accumulate(%t: !t, %ids: !i, %x: !t) -> !t {
  %0 = idx.index_put_grad %t[%ids] x_grad(%x : !t) accumulate : !t[!i]
  return %0 : !t
}
