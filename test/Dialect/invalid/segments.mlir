// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @E1_offsets(%offsets: tensor<2x2xi32>, %dest: tensor<9xi64>) {
  // expected-error @+1 {{'offsets' must have the rank 1, but has the shape [2, 2] (E1)}}
  %0 = idx.segment_ids %offsets into %dest : tensor<2x2xi32> into tensor<9xi64>
  return
}

// -----

func.func @E1_dest(%offsets: tensor<4xi32>, %dest: tensor<i64>) {
  // expected-error @+1 {{'dest' must have the rank 1, but has the shape [] (E1)}}
  %0 = idx.segment_ids %offsets into %dest : tensor<4xi32> into tensor<i64>
  return
}

// -----

func.func @E2(%offsets: tensor<0xi32>, %dest: tensor<9xi64>) {
  // expected-error @+1 {{'offsets' must hold at least one offset, but is empty (E2)}}
  %0 = idx.segment_ids %offsets into %dest : tensor<0xi32> into tensor<9xi64>
  return
}

// -----

func.func @narrow_ids(%offsets: tensor<4xi32>, %dest: tensor<9xi32>) {
  // expected-error @+1 {{operand #1 must be}}
  %0 = idx.segment_ids %offsets into %dest : tensor<4xi32> into tensor<9xi32>
  return
}

// -----

func.func @C1(%offsets: memref<4xi32>, %dest: tensor<9xi64>) {
  // expected-error @+1 {{(C1)}}
  %0 = idx.segment_ids %offsets into %dest : memref<4xi32> into tensor<9xi64>
  return
}

// -----

func.func @C4_ids(%x: memref<4xi64>) {
  // expected-error @+1 {{'dest' is written, so it must not also be another operand (C4)}}
  idx.segment_ids %x into %x : memref<4xi64> into memref<4xi64>
  return
}

// -----

func.func @F1_ids(%ids: tensor<i32>, %offsets: tensor<4xi64>, %count: tensor<i64>) {
  // expected-error @+1 {{'ids' must have the rank 1, but has the shape [] (F1)}}
  %0:2 = idx.segment_offsets %ids into %offsets, %count
      : tensor<i32> into tensor<4xi64>, tensor<i64>
  return
}

// -----

func.func @F1_offsets(
    %ids: tensor<9xi32>, %offsets: tensor<4x1xi64>, %count: tensor<i64>) {
  // expected-error @+1 {{'offsets' must have the rank 1, but has the shape [4, 1] (F1)}}
  %0:2 = idx.segment_offsets %ids into %offsets, %count
      : tensor<9xi32> into tensor<4x1xi64>, tensor<i64>
  return
}

// -----

func.func @F1_count(
    %ids: tensor<9xi32>, %offsets: tensor<4xi64>, %count: tensor<1xi64>) {
  // expected-error @+1 {{'count' must have the rank 0, but has the shape [1] (F1)}}
  %0:2 = idx.segment_offsets %ids into %offsets, %count
      : tensor<9xi32> into tensor<4xi64>, tensor<1xi64>
  return
}

// -----

func.func @C4_offsets(%x: memref<4xi64>, %count: memref<i64>) {
  // expected-error @+1 {{'offsets' is written, so it must not also be another operand (C4)}}
  idx.segment_offsets %x into %x, %count : memref<4xi64> into memref<4xi64>, memref<i64>
  return
}
