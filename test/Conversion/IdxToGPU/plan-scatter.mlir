// RUN: idx-opt %s --convert-idx-to-gpu=print-plan --split-input-file -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="remark: zeros:" --implicit-check-not="remark: dest:"

// Each shape is far from the planner's thresholds.

// Owners write every row, so nothing fills the destination first.
// CHECK: remark: dest: strategy = sorted,
func.func @wide_rows(%updates: memref<4000000x128xf32>,
    %ids: memref<4000000xi64>, %dest: memref<500000x128xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<4000000x128xf32> into memref<500000x128xf32>[memref<4000000xi64>]
  return
}

// -----

// Here a fill is cheaper than a thread for each row.
// CHECK: remark: zeros:
// CHECK: remark: dest: strategy = sorted,
func.func @mostly_empty_rows(%updates: memref<65536x4096xbf16>,
    %ids: memref<65536xi64>, %dest: memref<500000x4096xbf16>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<65536x4096xbf16> into memref<500000x4096xbf16>[memref<65536xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = staged,
func.func @last_axis(%updates: memref<8192x4096xf32>,
    %ids: memref<4096xi64>, %dest: memref<8192x1024xf32>) {
  idx.scatter_add %updates into %dest[%ids] axis(1) zero_init
      : memref<8192x4096xf32> into memref<8192x1024xf32>[memref<4096xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = binned,
func.func @histogram(%updates: memref<32000000xf32>,
    %ids: memref<32000000xi64>, %dest: memref<1000xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<32000000xf32> into memref<1000xf32>[memref<32000000xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = binned,
func.func @narrow_rows(%updates: memref<32000000x2xf32>,
    %ids: memref<32000000xi64>, %dest: memref<4000000x2xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<32000000x2xf32> into memref<4000000x2xf32>[memref<32000000xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = replicated,
func.func @few_rows(%updates: memref<1000000x256xf32>,
    %ids: memref<1000000xi64>, %dest: memref<4x256xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<1000000x256xf32> into memref<4x256xf32>[memref<1000000xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = scan,
func.func @few_indices(%updates: memref<16x64xf32>,
    %ids: memref<16xi64>, %dest: memref<32x64xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<16x64xf32> into memref<32x64xf32>[memref<16xi64>]
  return
}

// -----

// CHECK: remark: zeros:
// CHECK: remark: dest: strategy = cached,
func.func @integer_histogram(%updates: memref<32000000xi32>,
    %ids: memref<32000000xi64>, %dest: memref<1000xi32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init
      : memref<32000000xi32> into memref<1000xi32>[memref<32000000xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = atomic,
func.func @relaxed_and_sparse(%updates: memref<2000x128xf32>,
    %ids: memref<2000xi64>, %dest: memref<4000000x128xf32>) {
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<2000x128xf32> into memref<4000000x128xf32>[memref<2000xi64>]
  return
}

// -----

// CHECK: remark: dest: strategy = direct,
func.func @unique(%updates: memref<2000x128xf32>,
    %ids: memref<2000xi64>, %dest: memref<4000000x128xf32>) {
  idx.scatter_add %updates into %dest[%ids] unique
      : memref<2000x128xf32> into memref<4000000x128xf32>[memref<2000xi64>]
  return
}
