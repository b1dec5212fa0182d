// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!u = tensor<3xf32>
!t = tensor<5xf32>
!d = tensor<?xf32>
!i = tensor<3xi64>
!at = tensor<5xi64>

// CHECK-LABEL: @plain_sums(
// CHECK-NEXT: idx.scatter_add %arg0 into %arg2[%arg1] order(%arg3 : tensor<2x3xi32>) no_wrap out_of_bounds(drop) sorted relaxed :
// CHECK-NEXT: idx.scatter_add %arg0 into %arg2[%arg1] unique zero_init :
// CHECK-NEXT: idx.scatter_reduce sum %arg0 into %arg2[%arg1] exclude_self :
func.func @plain_sums(%u: !u, %ids: !i, %t: !t, %order: tensor<2x3xi32>) -> (!t, !t, !t) {
  %0 = idx.scatter_reduce sum %u into %t[%ids] order(%order : tensor<2x3xi32>)
      no_wrap out_of_bounds(drop) sorted relaxed : !u into !t[!i]
  %1 = idx.scatter_reduce sum %u into %t[%ids] unique zero_init exclude_self
      : !u into !t[!i]
  %2 = idx.scatter_reduce sum %u into %t[%ids] exclude_self : !u into !t[!i]
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: @one_result_of_two(
// CHECK-NEXT: %0 = idx.scatter_reduce max %arg0 into %arg2[%arg1] exclude_self {note} :
// CHECK-NEXT: %1:2 = idx.scatter_reduce min {{.*}} arg(%arg3
// CHECK-NEXT: return %0, %1#1
func.func @one_result_of_two(%u: !u, %ids: !i, %t: !t, %at: !at) -> (!t, !at) {
  %0:2 = idx.scatter_reduce max %u into %t[%ids] arg(%at : !at) exclude_self {note}
      : !u into !t[!i]
  %1:2 = idx.scatter_reduce min %u into %t[%ids] arg(%at : !at) : !u into !t[!i]
  return %0#0, %1#1 : !t, !at
}

// CHECK-LABEL: @only_the_checks(
// CHECK: idx.scatter_reduce max {{.*}}[%arg1] : tensor<3x0xf32> into tensor<5x0xf32>
// CHECK-NEXT: idx.segment_ids
// CHECK-NEXT: return
func.func @only_the_checks(%u: !u, %ids: !i, %t: !t, %at: !at, %n: tensor<i64>,
    %sum: tensor<f32>) {
  %0:2 = idx.scatter_reduce max %u into %t[%ids] arg(%at : !at) : !u into !t[!i]
  %1 = idx.scatter_reduce min %u into %t[%ids] out_of_bounds(drop) : !u into !t[!i]
  %2 = idx.segment_ids %ids into %at : !i into !at
  %3:2 = idx.segment_offsets %ids into %at, %n : !i into !at, tensor<i64>
  %4 = idx.sum_to %u into %sum : !u into tensor<f32>
  return
}

// An `arg` has yet to be filled.
// CHECK-LABEL: @no_indices(
// CHECK-NEXT: %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<5xf32>
// CHECK-NEXT: %[[BOTH:.*]]:2 = idx.scatter_reduce max
// CHECK-NEXT: return %arg2, %[[ZEROS]], %[[BOTH]]#1
!none = tensor<0xf32>
func.func @no_indices(%u: !none, %ids: tensor<0xi64>, %t: !t, %at: !at) -> (!t, !t, !at) {
  %0 = idx.scatter_reduce mean %u into %t[%ids] exclude_self : !none into !t[tensor<0xi64>]
  %1 = idx.scatter_reduce prod %u into %t[%ids] zero_init : !none into !t[tensor<0xi64>]
  %2:2 = idx.scatter_reduce max %u into %t[%ids] arg(%at : !at)
      : !none into !t[tensor<0xi64>]
  return %0, %1, %2#1 : !t, !t, !at
}

// CHECK-LABEL: @promises(
// CHECK: idx.scatter_reduce last %arg0 into %arg1[%{{.*}}] out_of_bounds(assume) sorted :
func.func @promises(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[1, 4, -1]> : !i
  %0 = idx.scatter_reduce last %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// A dynamic extent of the destination may be 1.
// CHECK-LABEL: @nothing_to_sum(
// CHECK-NEXT: %[[SUMS:.*]] = idx.sum_to %arg2 into %arg3
// CHECK-NEXT: return %arg0, %[[SUMS]]
func.func @nothing_to_sum(%x: !t, %t: !t, %y: !d, %d: !d) -> (!t, !d) {
  %0 = idx.sum_to %x into %t : !t into !t
  %1 = idx.sum_to %y into %d : !d into !d
  return %0, %1 : !t, !d
}

// CHECK-LABEL: @static_shapes(
// CHECK-NEXT: idx.scatter_reduce max %arg0 into %arg2[%arg1] arg(%arg3 : tensor<5xi64>)
// CHECK: idx.segment_ids %arg1 into %arg3 : tensor<3xi64> into tensor<5xi64>
// CHECK: idx.segment_offsets %arg1 into %arg3, %arg4 : tensor<3xi64> into tensor<5xi64>,
// CHECK: idx.sum_to %arg0 into %arg5 : tensor<3xf32> into
!some = tensor<?xi64>
func.func @static_shapes(%u: !u, %ids: !i, %t: !t, %at: !at, %n: tensor<i64>,
    %sum: tensor<f32>) -> (!some, !some, !some, tensor<f32>) {
  %dest = tensor.cast %at : !at to !some
  %source = tensor.cast %u : !u to !d
  %0:2 = idx.scatter_reduce max %u into %t[%ids] arg(%dest : !some) : !u into !t[!i]
  %1 = idx.segment_ids %ids into %dest : !i into !some
  %2:2 = idx.segment_offsets %ids into %dest, %n : !i into !some, tensor<i64>
  %3 = idx.sum_to %source into %sum : !d into tensor<f32>
  return %0#1, %1, %2#0, %3 : !some, !some, !some, tensor<f32>
}
