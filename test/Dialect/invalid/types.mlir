// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @element_type(
    %table: tensor<5xi4>, %ids: tensor<3xi64>, %dest: tensor<3xi4>) {
  // expected-error @+1 {{operand #0 must be ranked tensor or memref of i1, index, 8- to 64-bit integer or float, or complex f32 or f64 values}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xi4>[tensor<3xi64>] into tensor<3xi4>
  return
}

// -----

func.func @unranked(
    %table: tensor<*xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor or memref}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<*xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @float_indices(
    %table: tensor<5xf32>, %ids: tensor<3xf32>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{operand #1 must be variadic of ranked tensor or memref of index or 8- to 64-bit integer values}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<3xf32>] into tensor<3xf32>
  return
}

// -----

func.func @mask_in_scatter_add(
    %updates: tensor<3xf32>, %ids: tensor<5xi1>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{operand #1 must be variadic of ranked tensor or memref of index or 8- to 64-bit integer values}}
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<5xi1>]
  return
}

// -----

func.func @condition_type(
    %cond: tensor<3xi8>, %grad: tensor<3xf32>, %x: tensor<3xf32>) {
  // expected-error @+1 {{operand #0 must be ranked tensor or memref of 1-bit signless integer values}}
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      : tensor<3xi8>, tensor<3xf32>
  return
}

// -----

func.func @result_type(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{to match type of corresponding result}}
  %0 = "idx.gather"(%table, %ids, %dest)
      : (tensor<5xf32>, tensor<3xi64>, tensor<3xf32>) -> tensor<4xf32>
  return
}
