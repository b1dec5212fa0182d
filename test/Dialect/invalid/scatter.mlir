// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @T1_extent(
    %updates: tensor<4x2xf32>, %ids: tensor<3xi64>, %dest: tensor<5x2xf32>) {
  // expected-error @+1 {{'updates' must have the addressed shape, [3, 2], but has [4, 2] (T1)}}
  %0 = idx.scatter %updates into %dest[%ids] unique
      : tensor<4x2xf32> into tensor<5x2xf32>[tensor<3xi64>]
  return
}

// -----

func.func @T1_updates_do_not_broadcast(
    %updates: tensor<1xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{[3], but has [1] (T1)}}
  %0 = idx.scatter %updates into %dest[%ids] unique
      : tensor<1xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @T2_no_promise(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{must have distinct indices, but does not promise 'unique' (T2)}}
  %0 = idx.scatter %updates into %dest[%ids] sorted
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @T2_clamp(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{must have distinct indices, but clamps them (T2)}}
  %0 = idx.scatter %updates into %dest[%ids] unique out_of_bounds(clamp)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @C3(
    %updates: tensor<3xf16>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{(C3)}}
  %0 = idx.scatter %updates into %dest[%ids] unique
      : tensor<3xf16> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @A3(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{(A3)}}
  %0 = idx.scatter %updates into %dest[%ids] unique axis(1)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// -----

func.func @mask(
    %updates: tensor<?xf32>, %ids: tensor<5xi1>, %dest: tensor<5xf32>) {
  // expected-error @+1 {{operand #1 must be}}
  %0 = idx.scatter %updates into %dest[%ids] unique
      : tensor<?xf32> into tensor<5xf32>[tensor<5xi1>]
  return
}

// -----

func.func @C4(%ids: memref<3xi64>, %dest: memref<3xf32>) {
  // expected-error @+1 {{(C4)}}
  idx.scatter %dest into %dest[%ids] unique
      : memref<3xf32> into memref<3xf32>[memref<3xi64>]
  return
}
