// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @shapes(
// CHECK-NEXT: %0 = idx.sum_to %arg0 into %arg1 : tensor<8x4xf32> into tensor<8x1xf32>
// CHECK-NEXT: %1 = idx.sum_to %arg0 into %arg2 : tensor<8x4xf32> into tensor<f32>
// CHECK-NEXT: %2 = idx.sum_to %arg0 into %arg3 : tensor<8x4xf32> into tensor<1x1x4xf32>
func.func @shapes(%x: tensor<8x4xf32>, %column: tensor<8x1xf32>, %all: tensor<f32>,
    %surplus: tensor<1x1x4xf32>) {
  %0 = idx.sum_to %x into %column : tensor<8x4xf32> into tensor<8x1xf32>
  %1 = idx.sum_to %x into %all : tensor<8x4xf32> into tensor<f32>
  %2 = idx.sum_to %x into %surplus : tensor<8x4xf32> into tensor<1x1x4xf32>
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: {{^ *}}idx.sum_to %arg0 into %arg1 : memref<?x4xui8> into memref<?xui8, strided<[-1], offset: ?>>
func.func @memrefs(%x: memref<?x4xui8>, %dest: memref<?xui8, strided<[-1], offset: ?>>) {
  idx.sum_to %x into %dest : memref<?x4xui8> into memref<?xui8, strided<[-1], offset: ?>>
  return
}
