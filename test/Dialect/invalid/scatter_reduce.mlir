// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @R1_complex(%x: tensor<3xcomplex<f32>>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{'dest' has elements of type 'complex<f32>', which have no max (R1)}}
  %0 = idx.scatter_reduce max %x into %x[%ids]
      : tensor<3xcomplex<f32>> into tensor<3xcomplex<f32>>[tensor<3xi64>]
  return
}

// -----

func.func @R1_8_bit_floats(%x: tensor<3xf8E5M2>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{'dest' has elements of type 'f8E5M2', which have no min (R1)}}
  %0 = idx.scatter_reduce min %x into %x[%ids]
      : tensor<3xf8E5M2> into tensor<3xf8E5M2>[tensor<3xi64>]
  return
}

// -----

func.func @R1_bools(%x: tensor<3xi1>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{'dest' has elements of type 'i1', which have no mean (R1)}}
  %0 = idx.scatter_reduce mean %x into %x[%ids]
      : tensor<3xi1> into tensor<3xi1>[tensor<3xi64>]
  return
}

// -----

func.func @R2(%x: tensor<3xf32>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{'arg' needs the reduction max, min or last, but it is prod (R2)}}
  %0:2 = idx.scatter_reduce prod %x into %x[%ids] arg(%ids : tensor<3xi64>)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @R3(%x: tensor<3xf32>, %ids: tensor<3xi64>, %at: tensor<1xi64>) {
  // expected-error @+1 {{'arg' must have the shape of 'dest', [3], but has [1] (R3)}}
  %0:2 = idx.scatter_reduce max %x into %x[%ids] arg(%at : tensor<1xi64>)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @narrow_arg(%x: tensor<3xf32>, %ids: tensor<3xi64>, %at: tensor<3xi32>) {
  // expected-error @+1 {{operand #3 must be}}
  %0:2 = idx.scatter_reduce max %x into %x[%ids] arg(%at : tensor<3xi32>)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @S1(%x: tensor<3xf32>, %ids: tensor<2xi64>) {
  // expected-error @+1 {{'updates' must have the addressed shape, [2], but has [3] (S1)}}
  %0 = idx.scatter_reduce max %x into %x[%ids]
      : tensor<3xf32> into tensor<3xf32>[tensor<2xi64>]
  return
}

// -----

func.func @S2(%x: tensor<3xf32>, %ids: tensor<3xi64>, %order: tensor<2x4xi32>) {
  // expected-error @+1 {{[2, 3], but has [2, 4] (S2)}}
  %0 = idx.scatter_reduce max %x into %x[%ids] order(%order : tensor<2x4xi32>)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @A3(%x: tensor<3xf32>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{(A3)}}
  %0 = idx.scatter_reduce max %x into %x[%ids] axis(1)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @C1(%x: tensor<3xf32>, %ids: tensor<3xi64>, %at: memref<3xi64>) {
  // expected-error @+1 {{(C1)}}
  %0 = idx.scatter_reduce max %x into %x[%ids] arg(%at : memref<3xi64>)
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}

// -----

func.func @C3(%x: tensor<3xf32>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{(C3)}}
  %0 = idx.scatter_reduce last %x into %ids[%ids]
      : tensor<3xf32> into tensor<3xi64>[tensor<3xi64>]
  return
}

// -----

func.func @C4(%x: memref<3xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  // expected-error @+1 {{'arg' is written, so it must not also be another operand (C4)}}
  idx.scatter_reduce max %x into %dest[%ids] arg(%ids : memref<3xi64>)
      : memref<3xf32> into memref<3xf32>[memref<3xi64>]
  return
}

// -----

func.func @unknown_kind(%x: tensor<3xf32>, %ids: tensor<3xi64>) {
  // expected-error @+1 {{the reduction must be sum, mean, prod, max, min or last, but is 'amax'}}
  %0 = idx.scatter_reduce amax %x into %x[%ids]
      : tensor<3xf32> into tensor<3xf32>[tensor<3xi64>]
  return
}
