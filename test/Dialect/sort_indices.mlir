// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @kept_order(
// CHECK-NEXT: %0 = idx.sort_indices [%arg0] over [100] into %arg1
// CHECK-SAME: : [tensor<8xi64>] into tensor<2x8xi32>
// CHECK-NEXT: idx.scatter_add %arg2 into %arg3[%arg0] order(%0 : tensor<2x8xi32>) zero_init
// CHECK-SAME: : tensor<8x4xf32> into tensor<100x4xf32>[tensor<8xi64>]
func.func @kept_order(%ids: tensor<8xi64>, %init: tensor<2x8xi32>,
    %updates: tensor<8x4xf32>, %dest: tensor<100x4xf32>) {
  %0 = idx.sort_indices [%ids] over [100] into %init
      : [tensor<8xi64>] into tensor<2x8xi32>
  %1 = idx.scatter_add %updates into %dest[%ids] order(%0 : tensor<2x8xi32>)
      zero_init : tensor<8x4xf32> into tensor<100x4xf32>[tensor<8xi64>]
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.sort_indices [%arg0, %arg1] over [%arg2, 7] into %arg3
// CHECK-SAME: : [memref<?x1xi32>, memref<3xindex>] into memref<?x?xi64, strided<[1, 2]>>
func.func @memrefs(%i: memref<?x1xi32>, %j: memref<3xindex>, %rows: index,
    %dest: memref<?x?xi64, strided<[1, 2]>>) {
  idx.sort_indices [%i, %j] over [%rows, 7] into %dest
      : [memref<?x1xi32>, memref<3xindex>] into memref<?x?xi64, strided<[1, 2]>>
  return
}

// CHECK-LABEL: @clauses_in_any_order(
// CHECK-NEXT: over [3, 4, 5] into %arg1 batch_dims(1) packed no_wrap clamp :
func.func @clauses_in_any_order(
    %tuples: tensor<3x6x2xi8>, %init: tensor<2x18xi32>) {
  %0 = idx.sort_indices [%tuples] over [3, 4, 5] into %init
      clamp no_wrap packed batch_dims(1)
      : [tensor<3x6x2xi8>] into tensor<2x18xi32>
  return
}
