// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @S1_extent(
    %updates: tensor<4x2xf32>, %ids: tensor<3xi64>, %dest: tensor<5x2xf32>) {
  // expected-error @+1 {{'updates' must have the addressed shape, [3, 2], but has [4, 2] (S1)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<4x2xf32> into tensor<5x2xf32>[tensor<3xi64>]
  return
}

// -----

func.func @S1_updates_do_not_broadcast(
    %updates: tensor<1xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{'updates' must have the addressed shape, [3], but has [1] (S1)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<1xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @S2_positions(%updates: tensor<3xf32>, %ids: tensor<3xi64>,
    %order: tensor<2x4xi32>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{'order' must have a row and a position for each index tuple, [2, 3], but has [2, 4] (S2)}}
  %0 = idx.scatter_add %updates into %dest[%ids] order(%order : tensor<2x4xi32>)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @S2_rank(%updates: tensor<3xf32>, %ids: tensor<3xi64>,
    %order: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{[2, 3], but has [3] (S2)}}
  %0 = idx.scatter_add %updates into %dest[%ids] order(%order : tensor<3xi64>)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}
