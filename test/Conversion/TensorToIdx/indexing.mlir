// RUN: idx-opt %s --convert-tensor-to-idx | FileCheck %s

!t = tensor<4x5x6xf32>

// CHECK-LABEL: @leading_axes(
// CHECK-NEXT: %[[DEST:.*]] = tensor.empty() : tensor<7x6xf32>
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather %arg0[%arg1] into %[[DEST]] packed no_wrap :
// CHECK-NEXT: return %[[ROWS]]
func.func @leading_axes(%t: !t, %ids: tensor<7x2xindex>) -> tensor<7x6xf32> {
  %0 = tensor.gather %t[%ids] gather_dims([0, 1])
      : (!t, tensor<7x2xindex>) -> tensor<7x6xf32>
  return %0 : tensor<7x6xf32>
}

// CHECK-LABEL: @unit_axes(
// CHECK: %[[ROWS:.*]] = idx.gather {{.*}} packed no_wrap unique :
// CHECK: %[[FULL:.*]] = tensor.expand_shape %[[ROWS]] {{\[}}[0, 1, 2], [3]]
// CHECK: %[[FLAT:.*]] = tensor.collapse_shape %[[FULL]] {{\[}}[0, 1, 2], [3]]
// CHECK: idx.scatter %[[FLAT]] into %arg0[%arg1] packed no_wrap unique :
func.func @unit_axes(%t: !t, %ids: tensor<?x2xi32>) -> !t {
  %0 = tensor.gather %t[%ids] gather_dims([0, 1]) unique
      : (!t, tensor<?x2xi32>) -> tensor<?x1x1x6xf32>
  %1 = tensor.scatter %0 into %t[%ids] scatter_dims([0, 1]) unique
      : (tensor<?x1x1x6xf32>, !t, tensor<?x2xi32>) -> !t
  return %1 : !t
}

// CHECK-LABEL: @skipped_axis(
// CHECK: linalg.index 0
// CHECK: idx.gather %arg0[
// CHECK-SAME: no_wrap : tensor<4x5x6xf32>[tensor<7x1xi8>, tensor<1x5xindex>, tensor<7x1xi8>] into tensor<7x5xf32>
func.func @skipped_axis(%t: !t, %ids: tensor<7x2xi8>) -> tensor<7x5xf32> {
  %0 = tensor.gather %t[%ids] gather_dims([0, 2])
      : (!t, tensor<7x2xi8>) -> tensor<7x5xf32>
  return %0 : tensor<7x5xf32>
}

// CHECK-LABEL: @tosa(
// CHECK: %[[ROWS:.*]] = idx.gather %arg0[%arg1] into %{{.*}} axis(1) batch_dims(1) no_wrap :
// CHECK-NEXT: tensor.cast %[[ROWS]] : tensor<4x7x6xf32> to tensor<?x7x6xf32>
func.func @tosa(%t: !t, %ids: tensor<4x7xi32>) -> tensor<?x7x6xf32> {
  %0 = tosa.gather %t, %ids : (!t, tensor<4x7xi32>) -> tensor<?x7x6xf32>
  return %0 : tensor<?x7x6xf32>
}
