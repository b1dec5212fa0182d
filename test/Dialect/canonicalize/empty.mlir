// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<5xf32>
!none = tensor<0xf32>
!i = tensor<0xi64>

// CHECK-LABEL: @no_indices(
// CHECK-NEXT: %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<5xf32>
// CHECK-NEXT: return %arg2, %arg0, %arg0, %[[ZEROS]]
func.func @no_indices(%t: !t, %ids: !i, %none: !none) -> (!none, !t, !t, !t) {
  %0 = idx.gather %t[%ids] into %none : !t[!i] into !none
  %1 = idx.scatter %none into %t[%ids] unique : !none into !t[!i]
  %2 = idx.scatter_add %none into %t[%ids] : !none into !t[!i]
  %3 = idx.scatter_add %none into %t[%ids] zero_init : !none into !t[!i]
  return %0, %1, %2, %3 : !none, !t, !t, !t
}

// CHECK-LABEL: @no_puts(
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0.0{{.*}}> : tensor<f32>
// CHECK-NEXT: return %arg0, %[[ZERO]]
func.func @no_puts(%grad: !t, %ids: !i, %x: !t, %v: tensor<f32>)
    -> (!t, tensor<f32>) {
  %0:2 = idx.index_put_grad %grad[%ids]
      x_grad(%x : !t) value_grad(%v : tensor<f32>) : !t[!i]
  return %0#0, %0#1 : !t, tensor<f32>
}

// CHECK-LABEL: @empty_rows(
// CHECK-NEXT: %[[CHECKED:.*]] = idx.gather
// CHECK-NEXT: return %[[CHECKED]], %arg2
!rows = tensor<3x0xf32>
func.func @empty_rows(%t: !rows, %ids: tensor<3xi64>, %r: !rows)
    -> (!rows, !rows) {
  %0 = idx.gather %t[%ids] into %r : !rows[tensor<3xi64>] into !rows
  %1 = idx.gather %t[%ids] into %r out_of_bounds(drop)
      : !rows[tensor<3xi64>] into !rows
  return %0, %1 : !rows, !rows
}

// CHECK-LABEL: @extent_to_check(
// CHECK-NEXT: idx.scatter_add
func.func @extent_to_check(%t: !t, %ids: !i, %u: tensor<?xf32>) -> !t {
  %0 = idx.scatter_add %u into %t[%ids] : tensor<?xf32> into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.scatter_add
func.func @memrefs(%t: memref<5xf32>, %ids: memref<0xi64>, %u: memref<0xf32>) {
  idx.scatter_add %u into %t[%ids] zero_init
      : memref<0xf32> into memref<5xf32>[memref<0xi64>]
  return
}

// CHECK-LABEL: @empty_slice(
// CHECK-NEXT: arith.constant dense<0.0{{.*}}> : tensor<5xf32>
// CHECK-NEXT: return
func.func @empty_slice(%none: !none, %t: !t) -> !t {
  %0 = idx.strided_slice_grad %none into %t[3:3] : !none into !t
  return %0 : !t
}

// CHECK-LABEL: @slice_to_check(
// CHECK-NEXT: idx.strided_slice_grad
func.func @slice_to_check(%none: !none, %t: !t, %end: index) -> !t {
  %0 = idx.strided_slice_grad %none into %t[3:%end] : !none into !t
  return %0 : !t
}
