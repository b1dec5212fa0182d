// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @rows(
// CHECK-NEXT: %0 = idx.scatter_add %arg0 into %arg2[%arg1]
// CHECK-SAME: : tensor<8x64xf32> into tensor<100x64xf32>[tensor<8xi64>]
func.func @rows(
    %updates: tensor<8x64xf32>, %ids: tensor<8xi64>,
    %dest: tensor<100x64xf32>) {
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<8x64xf32> into tensor<100x64xf32>[tensor<8xi64>]
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.scatter_add %arg0 into %arg2[%arg1] zero_init
// CHECK-SAME: : memref<?x4xbf16> into memref<?x4xbf16, strided<[?, -1], offset: ?>>[memref<?xi32>]
func.func @memrefs(
    %updates: memref<?x4xbf16>, %ids: memref<?xi32>,
    %dest: memref<?x4xbf16, strided<[?, -1], offset: ?>>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<?x4xbf16> into memref<?x4xbf16, strided<[?, -1], offset: ?>>[memref<?xi32>]
  return
}

// CHECK-LABEL: @scalar_index(
// CHECK-NEXT: %0 = idx.scatter_add %arg0 into %arg2[%arg1] relaxed
// CHECK-SAME: : tensor<ui16> into tensor<5xui16>[tensor<index>]
func.func @scalar_index(
    %updates: tensor<ui16>, %ids: tensor<index>, %dest: tensor<5xui16>) {
  %0 = idx.scatter_add %updates into %dest[%ids] relaxed
      : tensor<ui16> into tensor<5xui16>[tensor<index>]
  return
}

// CHECK-LABEL: @indices_broadcast(
// CHECK-NEXT: %0 = idx.scatter_add %arg0 into %arg3[%arg1, %arg2] axis(-2)
// CHECK-SAME: : tensor<2x3x4xcomplex<f32>> into tensor<2x5x6xcomplex<f32>>[tensor<3x1xi8>, tensor<4xi64>]
func.func @indices_broadcast(
    %updates: tensor<2x3x4xcomplex<f32>>, %i: tensor<3x1xi8>, %j: tensor<4xi64>,
    %dest: tensor<2x5x6xcomplex<f32>>) {
  %0 = idx.scatter_add %updates into %dest[%i, %j] axis(-2)
      : tensor<2x3x4xcomplex<f32>> into tensor<2x5x6xcomplex<f32>>[tensor<3x1xi8>, tensor<4xi64>]
  return
}

// CHECK-LABEL: @every_clause(
// CHECK-NEXT: %0 = idx.scatter_add %arg0 into %arg2[%arg1] axis(1) batch_dims(1) packed no_wrap out_of_bounds(clamp) sorted unique zero_init relaxed
// CHECK-SAME: : tensor<2x3xf64> into tensor<2x5x6xf64>[tensor<2x3x2xi64>]
func.func @every_clause(
    %updates: tensor<2x3xf64>, %ids: tensor<2x3x2xi64>,
    %dest: tensor<2x5x6xf64>) {
  %0 = idx.scatter_add %updates into %dest[%ids] axis(1) batch_dims(1) packed
      no_wrap out_of_bounds(clamp) sorted unique zero_init relaxed
      : tensor<2x3xf64> into tensor<2x5x6xf64>[tensor<2x3x2xi64>]
  return
}

// CHECK-LABEL: @clauses_in_any_order(
// CHECK-NEXT: %0 = idx.scatter_add %arg0 into %arg2[%arg1] sorted zero_init relaxed
// CHECK-SAME: : tensor<3xf16>
func.func @clauses_in_any_order(
    %updates: tensor<3xf16>, %ids: tensor<3xi64>, %dest: tensor<5xf16>) {
  %0 = idx.scatter_add %updates into %dest[%ids] relaxed zero_init sorted
      : tensor<3xf16> into tensor<5xf16>[tensor<3xi64>]
  return
}
