// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<3xi8>
!f = tensor<3xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @each_kind(
// CHECK-DAG: %[[SUM:.*]] = arith.constant dense<[-2, 5, 104]>
// CHECK-DAG: %[[MEAN:.*]] = arith.constant dense<[-1, 5, 52]>
// CHECK-DAG: %[[PROD:.*]] = arith.constant dense<[-42, 5, -112]>
// CHECK-DAG: %[[MAX:.*]] = arith.constant dense<[3, 5, 100]>
// CHECK-DAG: %[[MIN:.*]] = arith.constant dense<[-7, 5, 4]>
// CHECK-DAG: %[[LAST:.*]] = arith.constant dense<[2, 5, 100]>
// CHECK-NEXT: return %[[SUM]], %[[MEAN]], %[[PROD]], %[[MAX]], %[[MIN]], %[[LAST]]
func.func @each_kind() -> (!t, !t, !t, !t, !t, !t) {
  %t = arith.constant dense<[3, 5, 4]> : !t
  %u = arith.constant dense<[-7, 100, 2]> : !t
  %ids = arith.constant dense<[0, -1, 0]> : !i
  %0 = idx.scatter_reduce sum %u into %t[%ids] : !t into !t[!i]
  %1 = idx.scatter_reduce mean %u into %t[%ids] : !t into !t[!i]
  %2 = idx.scatter_reduce prod %u into %t[%ids] : !t into !t[!i]
  %3 = idx.scatter_reduce max %u into %t[%ids] : !t into !t[!i]
  %4 = idx.scatter_reduce min %u into %t[%ids] : !t into !t[!i]
  %5 = idx.scatter_reduce last %u into %t[%ids] : !t into !t[!i]
  return %0, %1, %2, %3, %4, %5 : !t, !t, !t, !t, !t, !t
}

// A mean rounds down, and its sum does not wrap.
// CHECK-LABEL: @exclude_self(
// CHECK-DAG: %[[KEPT:.*]] = arith.constant dense<[-101, 5, 3]>
// CHECK-DAG: %[[ZERO:.*]] = arith.constant dense<[-100, 0, 3]>
// CHECK-DAG: %[[TERM:.*]] = arith.constant dense<[0, 0, 3]>
// CHECK-NEXT: return %[[KEPT]], %[[ZERO]], %[[TERM]]
func.func @exclude_self(%any: !t) -> (!t, !t, !t) {
  %t = arith.constant dense<5> : !t
  %u = arith.constant dense<[-100, 3, -101]> : !t
  %ids = arith.constant dense<[0, 2, 0]> : !i
  %0 = idx.scatter_reduce mean %u into %t[%ids] exclude_self : !t into !t[!i]
  %1 = idx.scatter_reduce max %u into %any[%ids] zero_init exclude_self : !t into !t[!i]
  %2 = idx.scatter_reduce max %u into %any[%ids] zero_init : !t into !t[!i]
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: @nan_and_zeros(
// CHECK-DAG: %[[MAX:.*]] = arith.constant dense<[0x7FC00000, 0.0{{0*}}e+00, 0.0{{0*}}e+00]>
// CHECK-DAG: %[[MIN:.*]] = arith.constant dense<[0x7FC00000, -0.0{{0*}}e+00, -0.0{{0*}}e+00]>
// CHECK-NEXT: return %[[MAX]], %[[MIN]]
func.func @nan_and_zeros() -> (!f, !f) {
  %t = arith.constant dense<[1.0, 0.0, -0.0]> : !f
  %u = arith.constant dense<[0x7FC00000, -0.0, 0.0]> : !f
  %ids = arith.constant dense<[0, 1, 2]> : !i
  %0 = idx.scatter_reduce max %u into %t[%ids] : !f into !f[!i]
  %1 = idx.scatter_reduce min %u into %t[%ids] : !f into !f[!i]
  return %0, %1 : !f, !f
}

// CHECK-LABEL: @true_is_greater(
// CHECK-NEXT: arith.constant dense<[true, true, false]>
// CHECK-NEXT: return
!b = tensor<3xi1>
func.func @true_is_greater() -> !b {
  %b = arith.constant dense<[true, false, false]> : !b
  %ids = arith.constant dense<[1, 0, 2]> : !i
  %0 = idx.scatter_reduce max %b into %b[%ids] : !b into !b[!i]
  return %0 : !b
}

// CHECK-LABEL: @not_folded(
// CHECK: idx.scatter_reduce max {{.*}} exclude_self
// CHECK: idx.scatter_reduce min {{.*}} arg(
func.func @not_folded(%unknown: !t, %at: !i) -> (!t, !t, !i) {
  %u = arith.constant dense<[1, 2, 3]> : !t
  %ids = arith.constant dense<[0, 2, 0]> : !i
  %0 = idx.scatter_reduce max %u into %unknown[%ids] exclude_self : !t into !t[!i]
  %1:2 = idx.scatter_reduce min %u into %u[%ids] arg(%at : !i) : !t into !t[!i]
  return %0, %1#0, %1#1 : !t, !t, !i
}

// CHECK-LABEL: @segment_ids(
// CHECK-NEXT: arith.constant dense<[-1, 0, 0, 2, 3]>
// CHECK-NEXT: return
func.func @segment_ids(%dest: tensor<5xi64>) -> tensor<5xi64> {
  %offsets = arith.constant dense<[1, 3, 3, 4]> : tensor<4xi32>
  %0 = idx.segment_ids %offsets into %dest : tensor<4xi32> into tensor<5xi64>
  return %0 : tensor<5xi64>
}

// They stay even though they are unused.
// CHECK-LABEL: @bad_offsets(
// CHECK-COUNT-3: idx.segment_ids
func.func @bad_offsets(%dest: !i) {
  %descending = arith.constant dense<[0, 2, 1]> : !t
  %negative = arith.constant dense<[-1, 0, 3]> : !t
  %past_the_end = arith.constant dense<[0, 2, 4]> : !t
  %0 = idx.segment_ids %descending into %dest : !t into !i
  %1 = idx.segment_ids %negative into %dest : !t into !i
  %2 = idx.segment_ids %past_the_end into %dest : !t into !i
  return
}

// CHECK-LABEL: @segment_offsets(
// CHECK-DAG: %[[PADDED:.*]] = arith.constant dense<[0, 2, 3, 4, 4]>
// CHECK-DAG: %[[CUT:.*]] = arith.constant dense<[0, 2]>
// CHECK-DAG: %[[COUNT:.*]] = arith.constant dense<3> : tensor<i64>
// CHECK-NEXT: return %[[PADDED]], %[[CUT]], %[[COUNT]]
func.func @segment_offsets(%long: tensor<5xi64>, %short: tensor<2xi64>, %n: tensor<i64>)
    -> (tensor<5xi64>, tensor<2xi64>, tensor<i64>) {
  %ids = arith.constant dense<[7, 7, -1, 7]> : tensor<4xi8>
  %0:2 = idx.segment_offsets %ids into %long, %n
      : tensor<4xi8> into tensor<5xi64>, tensor<i64>
  %1:2 = idx.segment_offsets %ids into %short, %n
      : tensor<4xi8> into tensor<2xi64>, tensor<i64>
  return %0#0, %1#0, %1#1 : tensor<5xi64>, tensor<2xi64>, tensor<i64>
}

// CHECK-LABEL: @sum_to(
// CHECK-DAG: %[[DOWN:.*]] = arith.constant dense<[5, 7, 9]>
// CHECK-DAG: %[[ACROSS:.*]] = arith.constant dense<{{\[}}[6], [15]]>
// CHECK-NEXT: return %[[DOWN]], %[[ACROSS]]
func.func @sum_to(%row: !t, %column: tensor<2x1xi8>) -> (!t, tensor<2x1xi8>) {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %0 = idx.sum_to %x into %row : tensor<2x3xi8> into !t
  %1 = idx.sum_to %x into %column : tensor<2x3xi8> into tensor<2x1xi8>
  return %0, %1 : !t, tensor<2x1xi8>
}

// CHECK-LABEL: @huge_operands(
// CHECK: idx.sum_to
// CHECK: idx.segment_offsets
!many = tensor<1152921504606846976xi8>
func.func @huge_operands(%sum: tensor<i8>, %offsets: !i, %n: tensor<i64>)
    -> (tensor<i8>, !i) {
  %ones = arith.constant dense<1> : !many
  %0 = idx.sum_to %ones into %sum : !many into tensor<i8>
  %1:2 = idx.segment_offsets %ones into %offsets, %n : !many into !i, tensor<i64>
  return %0, %1#0 : tensor<i8>, !i
}
