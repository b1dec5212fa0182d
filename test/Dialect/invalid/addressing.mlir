// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @A1_no_indices(%table: tensor<5xf32>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{needs at least one index operand (A1)}}
  %0 = "idx.gather"(%table, %dest)
      : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @A2_two_operands(
    %table: tensor<5x5xf32>, %i: tensor<3x1xi64>, %j: tensor<3x1xi64>,
    %dest: tensor<3xf32>) {
  // expected-error @+1 {{'packed' needs one index operand, but there are 2 (A2)}}
  %0 = idx.gather %table[%i, %j] into %dest packed
      : tensor<5x5xf32>[tensor<3x1xi64>, tensor<3x1xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A2_dynamic_tuples(
    %table: tensor<5xf32>, %ids: tensor<3x?xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{packed indices must be integers with a static last dimension, but are 'tensor<3x?xi64>' (A2)}}
  %0 = idx.gather %table[%ids] into %dest packed
      : tensor<5xf32>[tensor<3x?xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A2_scalar(
    %table: tensor<5xf32>, %ids: tensor<i64>, %dest: tensor<f32>) {
  // expected-error @+1 {{but are 'tensor<i64>' (A2)}}
  %0 = idx.gather %table[%ids] into %dest packed
      : tensor<5xf32>[tensor<i64>] into tensor<f32>
  return
}

// -----

func.func @A2_mask(
    %grad: tensor<5xf32>, %ids: tensor<5x1xi1>, %x: tensor<5xf32>) {
  // expected-error @+1 {{but are 'tensor<5x1xi1>' (A2)}}
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<5xf32>)
      packed
      : tensor<5xf32>[tensor<5x1xi1>]
  return
}

// -----

func.func @A3_axis_too_high(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{from axis 1 on, but the table has rank 1 (A3)}}
  %0 = idx.gather %table[%ids] into %dest axis(1)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A3_axis_too_low(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{from axis -2 on, but the table has rank 1 (A3)}}
  %0 = idx.scatter_add %updates into %dest[%ids] axis(-2)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @A3_largest_axis(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{from axis 9223372036854775807 on, but the table has rank 1 (A3)}}
  %0 = idx.gather %table[%ids] into %dest axis(9223372036854775807)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A3_long_tuples(
    %table: tensor<5x5xf32>, %ids: tensor<4x3xi64>, %dest: tensor<4xf32>) {
  // expected-error @+1 {{the indices address 3 axes from axis 0 on, but the table has rank 2 (A3)}}
  %0 = idx.gather %table[%ids] into %dest packed
      : tensor<5x5xf32>[tensor<4x3xi64>] into tensor<4xf32>
  return
}

// -----

func.func @A3_mask_of_high_rank(
    %grad: tensor<5xf32>, %ids: tensor<5x5xi1>, %x: tensor<5xf32>) {
  // expected-error @+1 {{the indices address 2 axes from axis 0 on, but the table has rank 1 (A3)}}
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<5xf32>)
      : tensor<5xf32>[tensor<5x5xi1>]
  return
}

// -----

func.func @A4_no_broadcast(
    %table: tensor<5x5xf32>, %i: tensor<2x3xi64>, %j: tensor<4xi64>,
    %dest: tensor<2x3xf32>) {
  // expected-error @+1 {{index #1 of shape [4] does not broadcast with the shape [2, 3] of those before it (A4)}}
  %0 = idx.gather %table[%i, %j] into %dest
      : tensor<5x5xf32>[tensor<2x3xi64>, tensor<4xi64>] into tensor<2x3xf32>
  return
}

// -----

func.func @A4_across_a_dynamic_extent(
    %table: tensor<5x5x5xf32>, %i: tensor<3xi64>, %j: tensor<?xi64>,
    %k: tensor<4xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{index #2 of shape [4] does not broadcast with the shape [3] of those before it (A4)}}
  %0 = idx.gather %table[%i, %j, %k] into %dest
      : tensor<5x5x5xf32>[tensor<3xi64>, tensor<?xi64>, tensor<4xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A5_negative(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{batch_dims must be between 0 and 0, the lesser of axis and the rank of the indices, but is -1 (A5)}}
  %0 = idx.gather %table[%ids] into %dest batch_dims(-1)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @A5_above_axis(
    %table: tensor<2x5xf32>, %ids: tensor<2x3xi64>, %dest: tensor<2x3xf32>) {
  // expected-error @+1 {{between 0 and 1, the lesser of axis and the rank of the indices, but is 2 (A5)}}
  %0 = idx.gather %table[%ids] into %dest axis(1) batch_dims(2)
      : tensor<2x5xf32>[tensor<2x3xi64>] into tensor<2x3xf32>
  return
}

// -----

func.func @A5_above_index_rank(
    %table: tensor<2x2x5xf32>, %ids: tensor<2xi64>, %dest: tensor<2x2xf32>) {
  // expected-error @+1 {{between 0 and 1, the lesser of axis and the rank of the indices, but is 2 (A5)}}
  %0 = idx.gather %table[%ids] into %dest axis(2) batch_dims(2)
      : tensor<2x2x5xf32>[tensor<2xi64>] into tensor<2x2xf32>
  return
}

// -----

func.func @A5_axis_of_a_mask(
    %grad: tensor<2x5xf32>, %ids: tensor<5xi1>, %x: tensor<2x5xf32>) {
  // expected-error @+1 {{but is 1 (A5)}}
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<2x5xf32>)
      axis(1) batch_dims(1)
      : tensor<2x5xf32>[tensor<5xi1>]
  return
}

// -----

func.func @A6_batch_extents(
    %table: tensor<2x5xf32>, %ids: tensor<4x3xi64>, %dest: tensor<2x3xf32>) {
  // expected-error @+1 {{batch axis 0 has extent 2 in the table, but 4 in the indices (A6)}}
  %0 = idx.gather %table[%ids] into %dest axis(1) batch_dims(1)
      : tensor<2x5xf32>[tensor<4x3xi64>] into tensor<2x3xf32>
  return
}

// -----

func.func @A7_mask_shape(
    %grad: tensor<5x6x?xf32>, %i: tensor<3xi64>, %j: tensor<7x2xi1>,
    %v: tensor<3xf32>) {
  // expected-error @+1 {{mask #1 must have the shape [6, ?] of the axes that it addresses, but has [7, 2] (A7)}}
  %0 = idx.index_put_grad %grad[%i, %j]
      value_grad(%v : tensor<3xf32>)
      : tensor<5x6x?xf32>[tensor<3xi64>, tensor<7x2xi1>]
  return
}

// -----

func.func @A8_addressed_shape(
    %grad: tensor<2x2xf32>, %i: tensor<4294967296x1xi8>, %j: tensor<2147483648xi8>,
    %value: tensor<f32>) {
  // expected-error @+1 {{the addressed shape must have fewer than 2^63 elements, but is [4294967296, 2147483648] (A8)}}
  %0 = idx.index_put_grad %grad[%i, %j] value_grad(%value : tensor<f32>)
      : tensor<2x2xf32>[tensor<4294967296x1xi8>, tensor<2147483648xi8>]
  return
}
