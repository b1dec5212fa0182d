// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @rows(
// CHECK-NEXT: %0 = idx.scatter %arg0 into %arg2[%arg1] unique
// CHECK-SAME: : tensor<8x64xi1> into tensor<100x64xi1>[tensor<8xi64>]
func.func @rows(
    %updates: tensor<8x64xi1>, %ids: tensor<8xi64>, %dest: tensor<100x64xi1>) {
  %0 = idx.scatter %updates into %dest[%ids] unique
      : tensor<8x64xi1> into tensor<100x64xi1>[tensor<8xi64>]
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.scatter %arg0 into %arg3[%arg1, %arg2] unique
// CHECK-SAME: : memref<?xf8E5M2> into memref<?x4xf8E5M2, strided<[?, -1], offset: ?>>[memref<?xui8>, memref<index>]
func.func @memrefs(
    %updates: memref<?xf8E5M2>, %i: memref<?xui8>, %j: memref<index>,
    %dest: memref<?x4xf8E5M2, strided<[?, -1], offset: ?>>) {
  idx.scatter %updates into %dest[%i, %j] unique
      : memref<?xf8E5M2> into memref<?x4xf8E5M2, strided<[?, -1], offset: ?>>[memref<?xui8>, memref<index>]
  return
}

// CHECK-LABEL: @every_clause(
// CHECK-NEXT: %0 = idx.scatter %arg0 into %arg2[%arg1] axis(1) batch_dims(1) packed no_wrap out_of_bounds(drop) sorted unique
func.func @every_clause(
    %updates: tensor<2x3xf64>, %ids: tensor<2x3x2xi64>,
    %dest: tensor<2x5x6xf64>) {
  %0 = idx.scatter %updates into %dest[%ids] unique sorted out_of_bounds(drop)
      no_wrap packed batch_dims(1) axis(1)
      : tensor<2x3xf64> into tensor<2x5x6xf64>[tensor<2x3x2xi64>]
  return
}
