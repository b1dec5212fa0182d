// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

!u = tensor<3xf32>
!t = tensor<5xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @each_kind(
// CHECK-NEXT: %0 = idx.scatter_reduce sum %arg0 into %arg2[%arg1] : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
// CHECK-NEXT: %1 = idx.scatter_reduce mean %arg0
// CHECK-NEXT: %2 = idx.scatter_reduce prod %arg0
// CHECK-NEXT: %3 = idx.scatter_reduce max %arg0
// CHECK-NEXT: %4 = idx.scatter_reduce min %arg0
// CHECK-NEXT: %5 = idx.scatter_reduce last %arg0
func.func @each_kind(%u: !u, %ids: !i, %t: !t) {
  %0 = idx.scatter_reduce sum %u into %t[%ids] : !u into !t[!i]
  %1 = idx.scatter_reduce mean %u into %t[%ids] : !u into !t[!i]
  %2 = idx.scatter_reduce prod %u into %t[%ids] : !u into !t[!i]
  %3 = idx.scatter_reduce max %u into %t[%ids] : !u into !t[!i]
  %4 = idx.scatter_reduce min %u into %t[%ids] : !u into !t[!i]
  %5 = idx.scatter_reduce last %u into %t[%ids] : !u into !t[!i]
  return
}

// CHECK-LABEL: @every_clause(
// CHECK-NEXT: %0:2 = idx.scatter_reduce max %arg0 into %arg2[%arg1] arg(%arg3 : tensor<2x?x6xi64>) order(%arg4 : tensor<2x6xi32>)
// CHECK-SAME: axis(1) batch_dims(1) packed no_wrap out_of_bounds(clamp) sorted unique zero_init exclude_self relaxed :
// CHECK-NEXT: return %0#0, %0#1 : tensor<2x5x6xf64>, tensor<2x?x6xi64>
func.func @every_clause(%u: tensor<2x3xf64>, %ids: tensor<2x3x2xi64>,
    %t: tensor<2x5x6xf64>, %at: tensor<2x?x6xi64>, %order: tensor<2x6xi32>)
    -> (tensor<2x5x6xf64>, tensor<2x?x6xi64>) {
  %0:2 = idx.scatter_reduce max %u into %t[%ids] arg(%at : tensor<2x?x6xi64>)
      order(%order : tensor<2x6xi32>) relaxed exclude_self zero_init unique sorted
      out_of_bounds(clamp) no_wrap packed batch_dims(1) axis(1)
      : tensor<2x3xf64> into tensor<2x5x6xf64>[tensor<2x3x2xi64>]
  return %0#0, %0#1 : tensor<2x5x6xf64>, tensor<2x?x6xi64>
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: {{^ *}}idx.scatter_reduce last %arg0 into %arg3[%arg1, %arg2] arg(%arg4 : memref<?x4xi64, strided<[?, -1], offset: ?>>) :
func.func @memrefs(%u: memref<?xbf16>, %i: memref<?xi32>, %j: memref<ui8>,
    %t: memref<?x4xbf16>, %at: memref<?x4xi64, strided<[?, -1], offset: ?>>) {
  idx.scatter_reduce last %u into %t[%i, %j]
      arg(%at : memref<?x4xi64, strided<[?, -1], offset: ?>>)
      : memref<?xbf16> into memref<?x4xbf16>[memref<?xi32>, memref<ui8>]
  return
}

// CHECK-LABEL: @element_types(
// CHECK-NEXT: idx.scatter_reduce min {{.*}} : tensor<3xi1> into
// CHECK-NEXT: idx.scatter_reduce prod {{.*}} : tensor<3xcomplex<f32>> into
// CHECK-NEXT: idx.scatter_reduce last {{.*}} : tensor<3xf8E5M2> into
!bools = tensor<3xi1>
!pairs = tensor<3xcomplex<f32>>
!bytes = tensor<3xf8E5M2>
func.func @element_types(%a: !bools, %b: !pairs, %c: !bytes, %ids: !i) {
  %0 = idx.scatter_reduce min %a into %a[%ids] : !bools into !bools[!i]
  %1 = idx.scatter_reduce prod %b into %b[%ids] : !pairs into !pairs[!i]
  %2 = idx.scatter_reduce last %c into %c[%ids] : !bytes into !bytes[!i]
  return
}
