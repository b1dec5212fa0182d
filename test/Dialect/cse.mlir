// RUN: idx-opt %s --cse | FileCheck %s

// CHECK-LABEL: @equal_ops_merge(
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather
// CHECK-NEXT: return %[[ROWS]], %[[ROWS]]
func.func @equal_ops_merge(%table: tensor<5xf32>, %ids: tensor<3xi64>,
    %dest: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  %1 = idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @other_clauses_stay_apart(
// CHECK-COUNT-2: idx.gather
func.func @other_clauses_stay_apart(%table: tensor<5xf32>, %ids: tensor<3xi64>,
    %dest: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  %1 = idx.gather %table[%ids] into %dest out_of_bounds(drop) no_wrap
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @destination_is_loaded_again(
// CHECK: memref.load
// CHECK-NEXT: idx.scatter_add
// CHECK-NEXT: memref.load
// CHECK-NEXT: idx.scatter_add
func.func @destination_is_loaded_again(%updates: memref<3xf32>,
    %ids: memref<3xi64>, %dest: memref<5xf32>, %i: index) -> (f32, f32) {
  %0 = memref.load %dest[%i] : memref<5xf32>
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  %1 = memref.load %dest[%i] : memref<5xf32>
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  return %0, %1 : f32, f32
}
