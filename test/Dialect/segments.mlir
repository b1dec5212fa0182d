// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @tensors(
// CHECK-NEXT: %0 = idx.segment_ids %arg0 into %arg1 : tensor<1xui8> into tensor<9xi64>
// CHECK-NEXT: %1:2 = idx.segment_offsets %0 into %arg2, %arg3 : tensor<9xi64> into tensor<?xi64>, tensor<i64>
// CHECK-NEXT: return %1#0, %1#1 : tensor<?xi64>, tensor<i64>
func.func @tensors(%given: tensor<1xui8>, %ids: tensor<9xi64>,
    %offsets: tensor<?xi64>, %count: tensor<i64>) -> (tensor<?xi64>, tensor<i64>) {
  %0 = idx.segment_ids %given into %ids : tensor<1xui8> into tensor<9xi64>
  %1:2 = idx.segment_offsets %0 into %offsets, %count
      : tensor<9xi64> into tensor<?xi64>, tensor<i64>
  return %1#0, %1#1 : tensor<?xi64>, tensor<i64>
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: {{^ *}}idx.segment_ids %arg0 into %arg1 : memref<?xindex> into memref<0xi64, strided<[2]>>
// CHECK-NEXT: {{^ *}}idx.segment_offsets %arg0 into %arg1, %arg2 : memref<?xindex> into memref<0xi64, strided<[2]>>, memref<i64>
func.func @memrefs(%given: memref<?xindex>, %dest: memref<0xi64, strided<[2]>>,
    %count: memref<i64>) {
  idx.segment_ids %given into %dest : memref<?xindex> into memref<0xi64, strided<[2]>>
  idx.segment_offsets %given into %dest, %count
      : memref<?xindex> into memref<0xi64, strided<[2]>>, memref<i64>
  return
}
