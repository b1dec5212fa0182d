// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @U1_extent(%x: tensor<8x4xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{'dest' must broadcast to the shape of 'source', [8, 4], but has the shape [8] (U1)}}
  %0 = idx.sum_to %x into %dest : tensor<8x4xf32> into tensor<8xf32>
  return
}

// -----

func.func @U1_source_does_not_broadcast(%x: tensor<1xf32>, %dest: tensor<4xf32>) {
  // expected-error @+1 {{[1], but has the shape [4] (U1)}}
  %0 = idx.sum_to %x into %dest : tensor<1xf32> into tensor<4xf32>
  return
}

// -----

func.func @U1_surplus(%x: tensor<4xf32>, %dest: tensor<2x4xf32>) {
  // expected-error @+1 {{[4], but has the shape [2, 4] (U1)}}
  %0 = idx.sum_to %x into %dest : tensor<4xf32> into tensor<2x4xf32>
  return
}

// -----

func.func @C3(%x: tensor<4xf16>, %dest: tensor<f32>) {
  // expected-error @+1 {{(C3)}}
  %0 = idx.sum_to %x into %dest : tensor<4xf16> into tensor<f32>
  return
}

// -----

func.func @C4(%x: memref<4xf32>) {
  // expected-error @+1 {{(C4)}}
  idx.sum_to %x into %x : memref<4xf32> into memref<4xf32>
  return
}

// -----

func.func @C5(%x: tensor<4xi1>, %dest: tensor<i1>) {
  // expected-error @+1 {{(C5)}}
  %0 = idx.sum_to %x into %dest : tensor<4xi1> into tensor<i1>
  return
}
