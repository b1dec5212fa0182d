// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @P1_no_gradient(%grad: tensor<5xf32>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{needs 'x_grad', 'value_grad' or both (P1)}}
  idx.index_put_grad %grad[%ids] : tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @P2_shape(
    %grad: tensor<5xf32>, %ids: tensor<3xi64>, %x: tensor<3xf32>) {
  // expected-error @+1 {{'x_grad' must have the shape of 'out_grad', [5], but has [3] (P2)}}
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<3xf32>)
      : tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @P3_extent(
    %grad: tensor<5x4xf32>, %ids: tensor<3xi64>, %v: tensor<3xf32>) {
  // expected-error @+1 {{'value_grad' must broadcast to the addressed shape, [3, 4], but has the shape [3] (P3)}}
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<3xf32>)
      : tensor<5x4xf32>[tensor<3xi64>]
  return
}

// -----

func.func @P3_surplus_extent(
    %grad: tensor<5xf32>, %ids: tensor<3xi64>, %v: tensor<2x3xf32>) {
  // expected-error @+1 {{the addressed shape, [3], but has the shape [2, 3] (P3)}}
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<2x3xf32>)
      : tensor<5xf32>[tensor<3xi64>]
  return
}
