// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @W1_no_gradient(%cond: tensor<3xi1>, %grad: tensor<3xf32>) {
  // expected-error @+1 {{needs 'x_grad', 'y_grad' or both (W1)}}
  idx.select_grad %cond, %grad : tensor<3xi1>, tensor<3xf32>
  return
}

// -----

func.func @W2_extent(
    %cond: tensor<2xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{'cond' must broadcast to the shape of 'out_grad', [3], but has the shape [2] (W2)}}
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      : tensor<2xi1>, tensor<3xf32>
  return
}

// -----

func.func @W2_rank(
    %cond: tensor<1x3xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{'cond' must broadcast to the shape of 'out_grad', [3], but has the shape [1, 3] (W2)}}
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      : tensor<1x3xi1>, tensor<3xf32>
  return
}

// -----

func.func @W3_extent(
    %cond: tensor<3xi1>, %grad: tensor<3xf32>, %x: tensor<5xf32>) {
  // expected-error @+1 {{'x_grad' must broadcast to the shape of 'out_grad', [3], but has the shape [5] (W3)}}
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<5xf32>)
      : tensor<3xi1>, tensor<3xf32>
  return
}

// -----

func.func @W3_surplus_extent(
    %cond: tensor<3xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>,
    %y: tensor<2x3xf32>) {
  // expected-error @+1 {{'y_grad' must broadcast to the shape of 'out_grad', [3], but has the shape [2, 3] (W3)}}
  %0:2 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      y_grad(%y : tensor<2x3xf32>)
      : tensor<3xi1>, tensor<3xf32>
  return
}
