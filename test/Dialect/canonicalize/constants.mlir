// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<3xi32>
!i = tensor<2xi64>
!r = tensor<2xi32>

// CHECK-LABEL: @each_op(
// CHECK-DAG: %[[READ:.*]] = arith.constant dense<[3, 1]>
// CHECK-DAG: %[[SUMS:.*]] = arith.constant dense<[2, 2, 6]>
// CHECK-DAG: %[[PUT:.*]] = arith.constant dense<[1, 2, 3]>
// CHECK-DAG: %[[REST:.*]] = arith.constant dense<[0, 2, 0]>
// CHECK-DAG: %[[WIDE:.*]] = arith.constant dense<[1, 0, 3]>
// CHECK-DAG: %[[KEPT:.*]] = arith.constant dense<[0, 1]>
// CHECK-NEXT: return %[[READ]], %[[SUMS]], %[[PUT]], %[[REST]], %[[WIDE]], %[[KEPT]]
func.func @each_op(%t: !t, %r: !r) -> (!r, !t, !t, !t, !t, !r) {
  %table = arith.constant dense<[1, 2, 3]> : !t
  %twos = arith.constant dense<2> : !t
  %ids = arith.constant dense<[-1, 0]> : !i
  %cond = arith.constant dense<[false, true]> : tensor<2xi1>
  %0 = idx.gather %table[%ids] into %r : !t[!i] into !r
  %1 = idx.scatter_add %0 into %table[%ids] : !r into !t[!i]
  %2 = idx.scatter %0 into %twos[%ids] unique : !r into !t[!i]
  %3 = idx.index_put_grad %table[%ids] x_grad(%t : !t) : !t[!i]
  %4 = idx.strided_slice_grad %0 into %t[::-2] : !r into !t
  %5 = idx.select_grad %cond, %0 x_grad(%r : !r) : tensor<2xi1>, !r
  return %0, %1, %2, %3, %4, %5 : !r, !t, !t, !t, !t, !r
}

// CHECK-LABEL: @bad_index(
// CHECK: idx.gather
// CHECK-NOT: assume
func.func @bad_index(%r: !r) -> !r {
  %table = arith.constant dense<[1, 2, 3]> : !t
  %ids = arith.constant dense<[0, 3]> : !i
  %0 = idx.gather %table[%ids] into %r : !t[!i] into !r
  return %0 : !r
}

// CHECK-LABEL: @destination_is_read(
// CHECK: idx.scatter_add
// CHECK: idx.scatter
func.func @destination_is_read(%t: !t) -> (!t, !t) {
  %rows = arith.constant dense<[1, 2]> : !r
  %ids = arith.constant dense<[0, 1]> : !i
  %0 = idx.scatter_add %rows into %t[%ids] : !r into !t[!i]
  %1 = idx.scatter %rows into %t[%ids] unique : !r into !t[!i]
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @dynamic_destination(
// CHECK: idx.gather
func.func @dynamic_destination(%r: tensor<?xi32>) -> tensor<?xi32> {
  %table = arith.constant dense<[1, 2, 3]> : !t
  %ids = arith.constant dense<[0, 1]> : !i
  %0 = idx.gather %table[%ids] into %r : !t[!i] into tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @large_result(
// CHECK: idx.strided_slice_grad
func.func @large_result(%t: tensor<4097xi32>) -> tensor<4097xi32> {
  %rows = arith.constant dense<[1, 2]> : !r
  %0 = idx.strided_slice_grad %rows into %t[:2] : !r into tensor<4097xi32>
  return %0 : tensor<4097xi32>
}

// CHECK-LABEL: @huge_sum(
// CHECK: idx.scatter_add
!many = tensor<1152921504606846976xi32>
func.func @huge_sum(%t: !t) -> !t {
  %ones = arith.constant dense<1> : !many
  %0 = idx.scatter_add %ones into %t[%ones] zero_init : !many into !t[!many]
  return %0 : !t
}

// CHECK-LABEL: @from_a_huge_table(
// CHECK-NEXT: arith.constant dense<7> : tensor<2xi32>
// CHECK-NEXT: return
func.func @from_a_huge_table(%r: !r) -> !r {
  %table = arith.constant dense<7> : !many
  %ids = arith.constant dense<[-1, 0]> : !i
  %0 = idx.gather %table[%ids] into %r : !many[!i] into !r
  return %0 : !r
}
