// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @G1_extent(
    %table: tensor<5x4xf32>, %ids: tensor<?xi64>, %dest: tensor<3x2xf32>) {
  // expected-error @+1 {{'dest' must have the addressed shape, [?, 4], but has [3, 2] (G1)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5x4xf32>[tensor<?xi64>] into tensor<3x2xf32>
  return
}

// -----

func.func @G1_rank(
    %table: tensor<5xf32>, %ids: tensor<i64>, %dest: tensor<1xf32>) {
  // expected-error @+1 {{'dest' must have the addressed shape, [], but has [1] (G1)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<i64>] into tensor<1xf32>
  return
}

// -----

func.func @G1_batch_extent_from_the_indices(
    %table: tensor<?x5xf32>, %ids: tensor<2x3xi64>, %dest: tensor<4x3xf32>) {
  // expected-error @+1 {{the addressed shape, [2, 3], but has [4, 3] (G1)}}
  %0 = idx.gather %table[%ids] into %dest axis(1) batch_dims(1)
      : tensor<?x5xf32>[tensor<2x3xi64>] into tensor<4x3xf32>
  return
}
