// RUN: idx-opt %s --convert-idx-to-gpu --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=idx_rt.sort_rows
// RUN: idx-opt %s --convert-idx-to-gpu | FileCheck %s --check-prefix=REUSE
// RUN: idx-opt %s --convert-idx-to-gpu=reuse-sorts=false | not grep may_reuse

// REUSE: idx_rt.sort_rows {{.*}} may_reuse

// CHECK-LABEL: func.func @rows_255(
// CHECK: idx_rt.sort_rows {{.*}} bits %c8{{(_[0-9]+)?}} runs
func.func @rows_255(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<255x64xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<90000x64xf32> into memref<255x64xf32>[memref<90000xi64>]
  return
}

// A bad index sorts as the row after the last.
// CHECK-LABEL: func.func @rows_256(
// CHECK: idx_rt.sort_rows {{.*}} bits %c9{{(_[0-9]+)?}} runs
func.func @rows_256(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<256x64xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<90000x64xf32> into memref<256x64xf32>[memref<90000xi64>]
  return
}

// CHECK-LABEL: func.func @rows_a_million(
// CHECK: idx_rt.sort_rows {{.*}} bits %c20{{(_[0-9]+)?}} runs
func.func @rows_a_million(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<1000000x64xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<90000x64xf32> into memref<1000000x64xf32>[memref<90000xi64>]
  return
}

// These need no sort.
// CHECK-LABEL: func.func @sorted(
func.func @sorted(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<100000x64xf32>) {
  idx.scatter_add %updates into %dest[%ids] sorted
      : memref<90000x64xf32> into memref<100000x64xf32>[memref<90000xi64>]
  return
}

// CHECK-LABEL: func.func @unique(
func.func @unique(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<100000x64xf32>) {
  idx.scatter_add %updates into %dest[%ids] unique
      : memref<90000x64xf32> into memref<100000x64xf32>[memref<90000xi64>]
  return
}

// CHECK-LABEL: func.func @prepared(
func.func @prepared(%updates: memref<90000x64xf32>,
    %ids: memref<90000xi64>, %dest: memref<100000x64xf32>,
    %order: memref<2x90000xi32>) {
  idx.scatter_add %updates into %dest[%ids]
      order(%order : memref<2x90000xi32>)
      : memref<90000x64xf32> into memref<100000x64xf32>[memref<90000xi64>]
  return
}
