// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @C1_memref_among_tensors(
    %table: tensor<5xf32>, %ids: memref<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{operand #1 must be a tensor like 'table', but is 'memref<3xi64>' (C1)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[memref<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @C1_tensor_among_memrefs(
    %updates: memref<3xf32>, %ids: memref<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{operand #2 must be a memref like 'updates', but is 'tensor<5xf32>' (C1)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : memref<3xf32> into tensor<5xf32>[memref<3xi64>]
  return
}

// -----

func.func @C1_condition(
    %cond: memref<3xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{operand #0 must be a tensor like 'out_grad', but is 'memref<3xi1>' (C1)}}
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      : memref<3xi1>, tensor<3xf32>
  return
}

// -----

func.func @C1_not_strided(
    %table: memref<5xf32, affine_map<(i) -> (i mod 2)>>, %ids: memref<3xi64>,
    %dest: memref<3xf32>) {
  // expected-error @+1 {{operand #0 must have a strided layout}}
  idx.gather %table[%ids] into %dest
      : memref<5xf32, affine_map<(i) -> (i mod 2)>>[memref<3xi64>] into memref<3xf32>
  return
}

// -----

func.func @C2_rank_9(
    %table: tensor<5xf32>, %ids: tensor<1x1x1x1x1x1x1x1x1xi64>,
    %dest: tensor<3xf32>) {
  // expected-error @+1 {{operand #1 must have a rank of at most 8, but has 9 (C2)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<1x1x1x1x1x1x1x1x1xi64>] into tensor<3xf32>
  return
}

// -----

func.func @C2_size(
    %table: tensor<0x1073741824x2147483648xf32>, %ids: tensor<i64>, %dest: tensor<?x?xf32>) {
  // expected-error @+1 {{operand #0 must have fewer than 2^63 bytes, but is 'tensor<0x1073741824x2147483648xf32>' (C2)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<0x1073741824x2147483648xf32>[tensor<i64>] into tensor<?x?xf32>
  return
}

// -----

func.func @C3_gather(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf16>) {
  // expected-error @+1 {{'dest' must have the element type 'f32' of 'table', but has 'f16' (C3)}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf16>
  return
}

// -----

func.func @C3_scatter_add(
    %updates: tensor<3xi32>, %ids: tensor<3xi64>, %dest: tensor<5xui32>) {
  // expected-error @+1 {{'dest' must have the element type 'i32' of 'updates', but has 'ui32' (C3)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xi32> into tensor<5xui32>[tensor<3xi64>]
  return
}

// -----

func.func @C3_index_put_grad(
    %grad: tensor<5xf32>, %ids: tensor<3xi64>, %x: tensor<5xf32>,
    %v: tensor<3xf64>) {
  // expected-error @+1 {{'value_grad' must have the element type 'f32' of 'out_grad', but has 'f64' (C3)}}
  %0:2 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<5xf32>)
      value_grad(%v : tensor<3xf64>)
      : tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @C3_strided_slice_grad(%grad: tensor<3xf32>, %dest: tensor<5xf64>) {
  // expected-error @+1 {{'dest' must have the element type 'f32' of 'out_grad', but has 'f64' (C3)}}
  %0 = idx.strided_slice_grad %grad into %dest[:3]
      : tensor<3xf32> into tensor<5xf64>
  return
}

// -----

func.func @C3_select_grad(
    %cond: tensor<3xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>,
    %y: tensor<3xf64>) {
  // expected-error @+1 {{'y_grad' must have the element type 'f32' of 'out_grad', but has 'f64' (C3)}}
  %0:2 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      y_grad(%y : tensor<3xf64>)
      : tensor<3xi1>, tensor<3xf32>
  return
}

// -----

func.func @C4_destination_is_the_table(%a: memref<3xf32>, %ids: memref<3xi64>) {
  // expected-error @+1 {{'dest' is written, so it must not also be another operand (C4)}}
  idx.gather %a[%ids] into %a : memref<3xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// -----

func.func @C4_one_memref_for_two_destinations(
    %cond: memref<3xi1>, %grad: memref<3xf32>, %a: memref<3xf32>) {
  // expected-error @+1 {{'x_grad' is written, so it must not also be another operand (C4)}}
  idx.select_grad %cond, %grad
      x_grad(%a : memref<3xf32>) y_grad(%a : memref<3xf32>)
      : memref<3xi1>, memref<3xf32>
  return
}

// -----

func.func @C5_scatter_add_i1(
    %updates: tensor<3xi1>, %ids: tensor<3xi64>, %dest: tensor<5xi1>) {
  // expected-error @+1 {{'dest' is a sum, but elements of type 'i1' cannot be summed (C5)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xi1> into tensor<5xi1>[tensor<3xi64>]
  return
}

// -----

func.func @C5_scatter_add_f8(
    %updates: tensor<3xf8E5M2>, %ids: tensor<3xi64>, %dest: tensor<5xf8E5M2>) {
  // expected-error @+1 {{'dest' is a sum, but elements of type 'f8E5M2' cannot be summed (C5)}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf8E5M2> into tensor<5xf8E5M2>[tensor<3xi64>]
  return
}

// -----

func.func @C5_index_put_grad(
    %grad: tensor<5xi1>, %ids: tensor<3xi64>, %v: tensor<i1>) {
  // expected-error @+1 {{'value_grad' is a sum, but elements of type 'i1' cannot be summed (C5)}}
  %0 = idx.index_put_grad %grad[%ids]
      value_grad(%v : tensor<i1>)
      : tensor<5xi1>[tensor<3xi64>]
  return
}

// -----

func.func @C5_select_grad(
    %cond: tensor<3xi1>, %grad: tensor<3xf8E4M3FN>, %y: tensor<1xf8E4M3FN>) {
  // expected-error @+1 {{'y_grad' is a sum, but elements of type 'f8E4M3FN' cannot be summed (C5)}}
  %0 = idx.select_grad %cond, %grad
      y_grad(%y : tensor<1xf8E4M3FN>)
      : tensor<3xi1>, tensor<3xf8E4M3FN>
  return
}
