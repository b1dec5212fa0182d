// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @rows(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2
// CHECK-SAME: : tensor<100x64xf32>[tensor<8xi64>] into tensor<8x64xf32>
func.func @rows(
    %table: tensor<100x64xf32>, %ids: tensor<8xi64>, %dest: tensor<8x64xf32>) {
  %0 = idx.gather %table[%ids] into %dest
      : tensor<100x64xf32>[tensor<8xi64>] into tensor<8x64xf32>
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.gather %arg0[%arg1] into %arg2
// CHECK-SAME: : memref<?x4xf16, strided<[?, 2], offset: ?>>[memref<?xindex>] into memref<?x4xf16>
func.func @memrefs(
    %table: memref<?x4xf16, strided<[?, 2], offset: ?>>, %ids: memref<?xindex>,
    %dest: memref<?x4xf16>) {
  idx.gather %table[%ids] into %dest
      : memref<?x4xf16, strided<[?, 2], offset: ?>>[memref<?xindex>] into memref<?x4xf16>
  return
}

// CHECK-LABEL: @scalar_index_drops_its_axis(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2
// CHECK-SAME: : tensor<5xi1>[tensor<ui8>] into tensor<i1>
func.func @scalar_index_drops_its_axis(
    %table: tensor<5xi1>, %ids: tensor<ui8>, %dest: tensor<i1>) {
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xi1>[tensor<ui8>] into tensor<i1>
  return
}

// CHECK-LABEL: @negative_axis(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 axis(-1)
// CHECK-SAME: : tensor<2x5xcomplex<f64>>[tensor<3x4xi16>] into tensor<2x3x4xcomplex<f64>>
func.func @negative_axis(
    %table: tensor<2x5xcomplex<f64>>, %ids: tensor<3x4xi16>,
    %dest: tensor<2x3x4xcomplex<f64>>) {
  %0 = idx.gather %table[%ids] into %dest axis(-1)
      : tensor<2x5xcomplex<f64>>[tensor<3x4xi16>] into tensor<2x3x4xcomplex<f64>>
  return
}

// CHECK-LABEL: @indices_broadcast(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1, %arg2] into %arg3
// CHECK-SAME: : tensor<5x6x7xf8E4M3FN>[tensor<3x1xi32>, tensor<4xui64>] into tensor<3x4x7xf8E4M3FN>
func.func @indices_broadcast(
    %table: tensor<5x6x7xf8E4M3FN>, %i: tensor<3x1xi32>, %j: tensor<4xui64>,
    %dest: tensor<3x4x7xf8E4M3FN>) {
  %0 = idx.gather %table[%i, %j] into %dest
      : tensor<5x6x7xf8E4M3FN>[tensor<3x1xi32>, tensor<4xui64>] into tensor<3x4x7xf8E4M3FN>
  return
}

// CHECK-LABEL: @packed(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 packed
// CHECK-SAME: : tensor<5x6x7xbf16>[tensor<3x2xi8>] into tensor<3x7xbf16>
func.func @packed(
    %table: tensor<5x6x7xbf16>, %ids: tensor<3x2xi8>, %dest: tensor<3x7xbf16>) {
  %0 = idx.gather %table[%ids] into %dest packed
      : tensor<5x6x7xbf16>[tensor<3x2xi8>] into tensor<3x7xbf16>
  return
}

// CHECK-LABEL: @packed_empty_tuples(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 packed
// CHECK-SAME: : tensor<5xf32>[tensor<3x0xi64>] into tensor<3x5xf32>
func.func @packed_empty_tuples(
    %table: tensor<5xf32>, %ids: tensor<3x0xi64>, %dest: tensor<3x5xf32>) {
  %0 = idx.gather %table[%ids] into %dest packed
      : tensor<5xf32>[tensor<3x0xi64>] into tensor<3x5xf32>
  return
}

// CHECK-LABEL: @batches(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 axis(2) batch_dims(1)
// CHECK-SAME: : tensor<2x3x9xf32>[tensor<2x4xi64>] into tensor<2x3x4xf32>
func.func @batches(
    %table: tensor<2x3x9xf32>, %ids: tensor<2x4xi64>,
    %dest: tensor<2x3x4xf32>) {
  %0 = idx.gather %table[%ids] into %dest axis(2) batch_dims(1)
      : tensor<2x3x9xf32>[tensor<2x4xi64>] into tensor<2x3x4xf32>
  return
}

// CHECK-LABEL: @empty(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 out_of_bounds(clamp)
// CHECK-SAME: : tensor<0x4xf32>[tensor<0xi64>] into tensor<0x4xf32>
func.func @empty(
    %table: tensor<0x4xf32>, %ids: tensor<0xi64>, %dest: tensor<0x4xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : tensor<0x4xf32>[tensor<0xi64>] into tensor<0x4xf32>
  return
}

// CHECK-LABEL: @rank_8(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 out_of_bounds(assume)
// CHECK-SAME: : tensor<9x1x1x1x1x1x1x2xi8>[tensor<3xi64>] into tensor<3x1x1x1x1x1x1x2xi8>
func.func @rank_8(
    %table: tensor<9x1x1x1x1x1x1x2xi8>, %ids: tensor<3xi64>,
    %dest: tensor<3x1x1x1x1x1x1x2xi8>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(assume)
      : tensor<9x1x1x1x1x1x1x2xi8>[tensor<3xi64>] into tensor<3x1x1x1x1x1x1x2xi8>
  return
}

// CHECK-LABEL: @clauses_in_any_order(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 no_wrap out_of_bounds(drop) sorted unique
// CHECK-SAME: : tensor<5xf32>
func.func @clauses_in_any_order(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest unique sorted out_of_bounds(drop) no_wrap
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @defaults_are_left_out(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2
// CHECK-SAME: : tensor<5xf32>
func.func @defaults_are_left_out(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest axis(0) batch_dims(0) out_of_bounds(error)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @discardable_attribute(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 {tag = 1
// CHECK-SAME: : i32} : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
func.func @discardable_attribute(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest {tag = 1 : i32}
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @generic(
// CHECK-NEXT: %0 = idx.gather %arg0[%arg1] into %arg2 axis(1) out_of_bounds(drop) sorted
// CHECK-SAME: : tensor<2x5xf32>
func.func @generic(
    %table: tensor<2x5xf32>, %ids: tensor<3xi64>, %dest: tensor<2x3xf32>) {
  %0 = "idx.gather"(%table, %ids, %dest)
      <{axis = 1, out_of_bounds = #idx.out_of_bounds<drop>, sorted}>
      : (tensor<2x5xf32>, tensor<3xi64>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}
