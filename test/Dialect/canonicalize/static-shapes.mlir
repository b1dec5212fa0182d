// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!d = tensor<?xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @operands(
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather %arg0[%arg1] into %arg2 : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
// CHECK-NEXT: tensor.cast %[[ROWS]] : tensor<3xf32> to tensor<?xf32>
func.func @operands(%t: tensor<5xf32>, %ids: !i, %r: tensor<3xf32>) -> !d {
  %table = tensor.cast %t : tensor<5xf32> to !d
  %dest = tensor.cast %r : tensor<3xf32> to !d
  %0 = idx.gather %table[%ids] into %dest : !d[!i] into !d
  return %0 : !d
}

// CHECK-LABEL: @cast_that_claims_more(
// CHECK-NEXT: %[[TABLE:.*]] = tensor.cast
// CHECK-NEXT: idx.gather %[[TABLE]]
func.func @cast_that_claims_more(%t: !d, %ids: !i) -> !d {
  %table = tensor.cast %t : !d to tensor<5xf32>
  %0 = idx.gather %table[%ids] into %t : tensor<5xf32>[!i] into !d
  return %0 : !d
}

// CHECK-LABEL: @sure_to_fail(
// CHECK-NEXT: %[[FALSE:.*]] = arith.constant false
// CHECK: cf.assert %[[FALSE]], "'idx.gather' op 'dest' must have the addressed shape, [3], but has [4] (G1)"
// CHECK-NOT: idx.gather
func.func @sure_to_fail(%t: !d, %ids: !i) -> !d {
  %c4 = arith.constant 4 : index
  %dest = tensor.empty(%c4) : !d
  %0 = idx.gather %t[%ids] into %dest : !d[!i] into !d
  return %0 : !d
}

// CHECK-LABEL: @result_cast(
// CHECK: cf.assert %{{.*}}, "'idx.gather' op must have a destination with the extent 3 on axis 0"
// CHECK-NEXT: %[[DEST:.*]] = tensor.cast %arg2 : tensor<?xf32> to tensor<3xf32>
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather %arg0[%arg1] into %[[DEST]]
// CHECK-NEXT: return %[[ROWS]]
func.func @result_cast(%t: !d, %ids: !i, %r: !d) -> tensor<3xf32> {
  %0 = idx.gather %t[%ids] into %r : !d[!i] into !d
  %1 = tensor.cast %0 : !d to tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: @result_cast_that_cannot_hold(
// CHECK-NEXT: idx.gather %arg0[%arg1] into %arg0
func.func @result_cast_that_cannot_hold(%t: !d, %ids: !i) -> tensor<4xf32> {
  %0 = idx.gather %t[%ids] into %t : !d[!i] into !d
  %1 = tensor.cast %0 : !d to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @result_cast_in_a_branch(
// CHECK-NEXT: idx.scatter_add %arg0 into %arg0[%arg1]
func.func @result_cast_in_a_branch(
    %t: !d, %ids: !i, %taken: i1, %other: tensor<3xf32>) -> tensor<3xf32> {
  %0 = idx.scatter_add %t into %t[%ids] : !d into !d[!i]
  cf.cond_br %taken, ^cast, ^other
^cast:
  %1 = tensor.cast %0 : !d to tensor<3xf32>
  return %1 : tensor<3xf32>
^other:
  return %other : tensor<3xf32>
}

// CHECK-LABEL: @bounds(
// CHECK-NEXT: idx.strided_slice_grad %arg0 into %arg1[-2:%arg2:-2]
func.func @bounds(%grad: !d, %x: !d, %end: index) -> !d {
  %c = arith.constant -2 : index
  %0 = idx.strided_slice_grad %grad into %x[%c:%end:%c] : !d into !d
  return %0 : !d
}

// The attribute spells a dynamic bound with this number.
// CHECK-LABEL: @least_bound(
// CHECK-NEXT: %[[LEAST:.*]] = arith.constant -9223372036854775808
// CHECK-NEXT: idx.strided_slice_grad %arg0 into %arg1[%[[LEAST]]:]
func.func @least_bound(%grad: !d, %x: !d) -> !d {
  %c = arith.constant -9223372036854775808 : index
  %0 = idx.strided_slice_grad %grad into %x[%c:] : !d into !d
  return %0 : !d
}

// CHECK-LABEL: @step_of_0_on_memrefs(
// CHECK: cf.assert %{{.*}}, "{{.*}} must not be 0 (L3)"
// CHECK-NEXT: return
func.func @step_of_0_on_memrefs(%grad: memref<?xf32>, %x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  idx.strided_slice_grad %grad into %x[::%c0] : memref<?xf32> into memref<?xf32>
  return
}

// CHECK-LABEL: @sort_extents(
// CHECK: %[[NEGATIVE:.*]] = arith.constant -1
// CHECK: idx.sort_indices [%arg0] over [9]
// CHECK: idx.sort_indices [%arg0] over [%[[NEGATIVE]]]
// CHECK: cf.assert %{{.*}}, "{{.*}} (O3)"
!order = tensor<2x3xi32>
func.func @sort_extents(%ids: !i, %o: !order) -> (!order, !order, !order) {
  %small = arith.constant 9 : index
  %negative = arith.constant -1 : index
  %large = arith.constant 4294967296 : index
  %0 = idx.sort_indices [%ids] over [%small] into %o : [!i] into !order
  %1 = idx.sort_indices [%ids] over [%negative] into %o : [!i] into !order
  %2 = idx.sort_indices [%ids] over [%large] into %o : [!i] into !order
  return %0, %1, %2 : !order, !order, !order
}
