// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @O1_negative(
    %ids: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{the extents must not be negative, and need one operand for each that is dynamic, but are [-2] with 0 operands (O1)}}
  %0 = idx.sort_indices [%ids] over [-2] into %dest
      : [tensor<3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @O1_stray_operand(
    %ids: memref<3xi64>, %n: index, %dest: memref<2x3xi32>) {
  // expected-error @+1 {{but are [5] with 1 operands (O1)}}
  "idx.sort_indices"(%ids, %n, %dest)
      <{extents = array<i64: 5>, operandSegmentSizes = array<i32: 1, 1, 1>}>
      : (memref<3xi64>, index, memref<2x3xi32>) -> ()
  return
}

// -----

func.func @O1_too_many(
    %ids: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{needs 1 extents, one for each batch and addressed axis, but has 2 (O1)}}
  %0 = idx.sort_indices [%ids] over [5, 6] into %dest
      : [tensor<3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @O2_positions(
    %ids: tensor<3xi64>, %dest: tensor<2x4xi32>) {
  // expected-error @+1 {{'dest' must have a row and a position for each index tuple, [2, 3], but has [2, 4] (O2)}}
  %0 = idx.sort_indices [%ids] over [5] into %dest
      : [tensor<3xi64>] into tensor<2x4xi32>
  return
}

// -----

func.func @O2_rank(
    %ids: tensor<3xi64>, %dest: tensor<6xi32>) {
  // expected-error @+1 {{[2, 3], but has [6] (O2)}}
  %0 = idx.sort_indices [%ids] over [5] into %dest
      : [tensor<3xi64>] into tensor<6xi32>
  return
}

// -----

func.func @O3_rows(
    %ids: tensor<3xi64>, %more: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{the elements of 'dest' must hold numbers up to 4294967296, but are 'i32' (O3)}}
  %0 = idx.sort_indices [%ids, %more] over [65536, 65536] into %dest
      : [tensor<3xi64>, tensor<3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @O3_positions(
    %ids: tensor<2147483648xi8>, %dest: tensor<2x?xi32>) {
  // expected-error @+1 {{must hold numbers up to 2147483648, but are 'i32' (O3)}}
  %0 = idx.sort_indices [%ids] over [5] into %dest
      : [tensor<2147483648xi8>] into tensor<2x?xi32>
  return
}

// -----

func.func @element_type(
    %ids: tensor<3xi64>, %dest: tensor<2x3xi16>) {
  // expected-error @+1 {{i32 or i64}}
  %0 = idx.sort_indices [%ids] over [5] into %dest
      : [tensor<3xi64>] into tensor<2x3xi16>
  return
}

// -----

func.func @C1_mixed(
    %ids: tensor<3xi64>, %dest: memref<2x3xi32>) {
  // expected-error @+1 {{operand #0 must be a memref like 'dest', but is 'tensor<3xi64>' (C1)}}
  idx.sort_indices [%ids] over [5] into %dest
      : [tensor<3xi64>] into memref<2x3xi32>
  return
}

// -----

func.func @C2_rank(
    %ids: tensor<1x1x1x1x1x1x1x1x3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{operand #0 must have a rank of at most 8, but has 9 (C2)}}
  %0 = idx.sort_indices [%ids] over [5] into %dest
      : [tensor<1x1x1x1x1x1x1x1x3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @C4_in_place(%ids: memref<2x?xi32>) {
  // expected-error @+1 {{'dest' is written, so it must not also be another operand (C4)}}
  idx.sort_indices [%ids] over [5] into %ids
      : [memref<2x?xi32>] into memref<2x?xi32>
  return
}

// -----

func.func @A2_dynamic_tuple(
    %ids: tensor<3x?xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{packed indices must be integers with a static last dimension, but are 'tensor<3x?xi64>' (A2)}}
  %0 = idx.sort_indices [%ids] over [5] into %dest packed
      : [tensor<3x?xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @A3_too_few_extents(
    %ids: tensor<3xi64>, %more: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{the indices address 2 axes from axis 0 on, but the table has rank 1 (A3)}}
  %0 = idx.sort_indices [%ids, %more] over [5] into %dest
      : [tensor<3xi64>, tensor<3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @A4_broadcast(
    %ids: tensor<3xi64>, %more: tensor<4xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{index #1 of shape [4] does not broadcast with the shape [3] of those before it (A4)}}
  %0 = idx.sort_indices [%ids, %more] over [5, 5] into %dest
      : [tensor<3xi64>, tensor<4xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @A5_batch_dims(
    %ids: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{but is 2 (A5)}}
  %0 = idx.sort_indices [%ids] over [3, 1, 5] into %dest batch_dims(2)
      : [tensor<3xi64>] into tensor<2x3xi32>
  return
}

// -----

func.func @A6_batch_extent(
    %ids: tensor<3xi64>, %dest: tensor<2x3xi32>) {
  // expected-error @+1 {{batch axis 0 has extent 2 in the table, but 3 in the indices (A6)}}
  %0 = idx.sort_indices [%ids] over [2, 5] into %dest batch_dims(1)
      : [tensor<3xi64>] into tensor<2x3xi32>
  return
}
