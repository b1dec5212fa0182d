// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @both(
// CHECK-NEXT: %0:2 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: x_grad(%arg2 : tensor<8x4xf32>) value_grad(%arg3 : tensor<3x4xf32>) : tensor<8x4xf32>[tensor<3xi64>]
func.func @both(
    %grad: tensor<8x4xf32>, %ids: tensor<3xi64>, %x: tensor<8x4xf32>,
    %v: tensor<3x4xf32>) {
  %0:2 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<8x4xf32>)
      value_grad(%v : tensor<3x4xf32>)
      : tensor<8x4xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @only_x_grad(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: x_grad(%arg2 : tensor<8x4xf32>) accumulate : tensor<8x4xf32>[tensor<3xi64>]
func.func @only_x_grad(
    %grad: tensor<8x4xf32>, %ids: tensor<3xi64>, %x: tensor<8x4xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<8x4xf32>)
      accumulate
      : tensor<8x4xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @only_value_grad(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: value_grad(%arg2 : tensor<4xf32>) relaxed : tensor<8x4xf32>[tensor<3xi64>]
func.func @only_value_grad(
    %grad: tensor<8x4xf32>, %ids: tensor<3xi64>, %v: tensor<4xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<4xf32>)
      relaxed
      : tensor<8x4xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: x_grad(%arg2 : memref<?x?xf16>) value_grad(%arg3 : memref<f16>) axis(1) out_of_bounds(drop) : memref<?x?xf16>[memref<?xi32>]
func.func @memrefs(
    %grad: memref<?x?xf16>, %ids: memref<?xi32>, %x: memref<?x?xf16>,
    %v: memref<f16>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<?x?xf16>)
      value_grad(%v : memref<f16>)
      axis(1) out_of_bounds(drop)
      : memref<?x?xf16>[memref<?xi32>]
  return
}

// CHECK-LABEL: @mask(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: value_grad(%arg2 : tensor<?x2xf32>) : tensor<8x4x2xf32>[tensor<8x4xi1>]
func.func @mask(
    %grad: tensor<8x4x2xf32>, %ids: tensor<8x4xi1>, %v: tensor<?x2xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<?x2xf32>)
      : tensor<8x4x2xf32>[tensor<8x4xi1>]
  return
}

// CHECK-LABEL: @mask_and_index(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1, %arg2]
// CHECK-SAME: value_grad(%arg3 : tensor<3xf32>) : tensor<8x4xf32>[tensor<8xi1>, tensor<3xi64>]
func.func @mask_and_index(
    %grad: tensor<8x4xf32>, %i: tensor<8xi1>, %j: tensor<3xi64>,
    %v: tensor<3xf32>) {
  %0 = idx.index_put_grad %grad[%i, %j]
      value_grad(%v : tensor<3xf32>)
      : tensor<8x4xf32>[tensor<8xi1>, tensor<3xi64>]
  return
}

// CHECK-LABEL: @scalar_mask(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: value_grad(%arg2 : tensor<4xf32>) : tensor<4xf32>[tensor<i1>]
func.func @scalar_mask(
    %grad: tensor<4xf32>, %ids: tensor<i1>, %v: tensor<4xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<4xf32>)
      : tensor<4xf32>[tensor<i1>]
  return
}

// CHECK-LABEL: @surplus_leading_ones(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: value_grad(%arg2 : tensor<1x1x3x1xf32>) : tensor<8x4xf32>[tensor<3xi64>]
func.func @surplus_leading_ones(
    %grad: tensor<8x4xf32>, %ids: tensor<3xi64>, %v: tensor<1x1x3x1xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<1x1x3x1xf32>)
      : tensor<8x4xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @f8_without_a_sum(
// CHECK-NEXT: %0 = idx.index_put_grad %arg0[%arg1]
// CHECK-SAME: value_grad(%arg2 : tensor<3x4xf8E5M2>) : tensor<8x4xf8E5M2>[tensor<3xi64>]
func.func @f8_without_a_sum(
    %grad: tensor<8x4xf8E5M2>, %ids: tensor<3xi64>, %v: tensor<3x4xf8E5M2>) {
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<3x4xf8E5M2>)
      : tensor<8x4xf8E5M2>[tensor<3xi64>]
  return
}
