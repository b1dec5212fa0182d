// RUN: idx-opt %s --idx-fold-zero-init | FileCheck %s

!dest = tensor<?xf32>

// CHECK-LABEL: func.func @fill(
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK-NOT: linalg.fill
// CHECK: idx.scatter_add %{{.*}} into %[[EMPTY]][%{{.*}}] zero_init
func.func @fill(%updates: tensor<4xf32>, %ids: tensor<4xi32>, %n: index) -> !dest {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%n) : !dest
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !dest) -> !dest
  %sums = idx.scatter_add %updates into %zeros[%ids]
      : tensor<4xf32> into !dest[tensor<4xi32>]
  return %sums : !dest
}

// CHECK-LABEL: func.func @splat(
// CHECK-NOT: tensor.splat
// CHECK: %[[EMPTY:.*]] = tensor.empty(%arg2)
// CHECK: idx.scatter_add %{{.*}} into %[[EMPTY]][%{{.*}}] zero_init
func.func @splat(%updates: tensor<4xf32>, %ids: tensor<4xi32>, %n: index) -> !dest {
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%n] : !dest
  %sums = idx.scatter_add %updates into %zeros[%ids]
      : tensor<4xf32> into !dest[tensor<4xi32>]
  return %sums : !dest
}

// CHECK-LABEL: func.func @constant_with_another_use(
// CHECK: %[[ZEROS:.*]] = arith.constant dense<0>
// CHECK: %[[SUMS:.*]] = idx.scatter_add {{.*}} zero_init
// CHECK: return %[[SUMS]], %[[ZEROS]]
func.func @constant_with_another_use(%ids: tensor<4xi32>)
    -> (tensor<9xi32>, tensor<9xi32>) {
  %zeros = arith.constant dense<0> : tensor<9xi32>
  %sums = idx.scatter_add %ids into %zeros[%ids]
      : tensor<4xi32> into tensor<9xi32>[tensor<4xi32>]
  return %sums, %zeros : tensor<9xi32>, tensor<9xi32>
}

// CHECK-LABEL: func.func @negative_zeros(
// CHECK-NOT: zero_init
func.func @negative_zeros(%updates: tensor<4xf32>, %ids: tensor<4xi32>)
    -> tensor<9xf32> {
  %zeros = arith.constant dense<-0.0> : tensor<9xf32>
  %sums = idx.scatter_add %updates into %zeros[%ids]
      : tensor<4xf32> into tensor<9xf32>[tensor<4xi32>]
  return %sums : tensor<9xf32>
}

// The zeros remain a term, so the op gains no `exclude_self`.
// CHECK-LABEL: func.func @any_reduction(
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty
// CHECK-NEXT: idx.scatter_reduce max %arg0 into %[[EMPTY]][%arg0] arg(%arg1 : tensor<9xi64>) zero_init :
func.func @any_reduction(%ids: tensor<4xi32>, %at: tensor<9xi64>) -> tensor<9xi32> {
  %zeros = arith.constant dense<0> : tensor<9xi32>
  %0:2 = idx.scatter_reduce max %ids into %zeros[%ids] arg(%at : tensor<9xi64>)
      : tensor<4xi32> into tensor<9xi32>[tensor<4xi32>]
  return %0#0 : tensor<9xi32>
}
