// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @both(
// CHECK-NEXT: %0:2 = idx.select_grad %arg0, %arg1
// CHECK-SAME: x_grad(%arg2 : tensor<8x4xf32>) y_grad(%arg3 : tensor<8x4xf32>) : tensor<8x4xi1>, tensor<8x4xf32>
func.func @both(
    %cond: tensor<8x4xi1>, %grad: tensor<8x4xf32>, %x: tensor<8x4xf32>,
    %y: tensor<8x4xf32>) {
  %0:2 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<8x4xf32>)
      y_grad(%y : tensor<8x4xf32>)
      : tensor<8x4xi1>, tensor<8x4xf32>
  return
}

// CHECK-LABEL: @only_x_grad(
// CHECK-NEXT: %0 = idx.select_grad %arg0, %arg1
// CHECK-SAME: x_grad(%arg2 : tensor<4xf32>) relaxed : tensor<8x1xi1>, tensor<8x4xf32>
func.func @only_x_grad(
    %cond: tensor<8x1xi1>, %grad: tensor<8x4xf32>, %x: tensor<4xf32>) {
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<4xf32>)
      relaxed
      : tensor<8x1xi1>, tensor<8x4xf32>
  return
}

// CHECK-LABEL: @only_y_grad(
// CHECK-NEXT: %0 = idx.select_grad %arg0, %arg1
// CHECK-SAME: y_grad(%arg2 : tensor<i32>) : tensor<i1>, tensor<8x4xi32>
func.func @only_y_grad(
    %cond: tensor<i1>, %grad: tensor<8x4xi32>, %y: tensor<i32>) {
  %0 = idx.select_grad %cond, %grad
      y_grad(%y : tensor<i32>)
      : tensor<i1>, tensor<8x4xi32>
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.select_grad %arg0, %arg1
// CHECK-SAME: x_grad(%arg2 : memref<?x?xbf16>) y_grad(%arg3 : memref<?x1xbf16>) : memref<?xi1>, memref<?x?xbf16>
func.func @memrefs(
    %cond: memref<?xi1>, %grad: memref<?x?xbf16>, %x: memref<?x?xbf16>,
    %y: memref<?x1xbf16>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<?x?xbf16>)
      y_grad(%y : memref<?x1xbf16>)
      : memref<?xi1>, memref<?x?xbf16>
  return
}

// CHECK-LABEL: @surplus_leading_ones(
// CHECK-NEXT: %0 = idx.select_grad %arg0, %arg1
// CHECK-SAME: x_grad(%arg2 : tensor<1x1x4xf32>) : tensor<4xi1>, tensor<4xf32>
func.func @surplus_leading_ones(
    %cond: tensor<4xi1>, %grad: tensor<4xf32>, %x: tensor<1x1x4xf32>) {
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<1x1x4xf32>)
      : tensor<4xi1>, tensor<4xf32>
  return
}

// CHECK-LABEL: @i1_without_a_sum(
// CHECK-NEXT: %0 = idx.select_grad %arg0, %arg1
// CHECK-SAME: x_grad(%arg2 : tensor<4xi1>) : tensor<4xi1>, tensor<4xi1>
func.func @i1_without_a_sum(
    %cond: tensor<4xi1>, %grad: tensor<4xi1>, %x: tensor<4xi1>) {
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<4xi1>)
      : tensor<4xi1>, tensor<4xi1>
  return
}
