// RUN: idx-opt %s --split-input-file --verify-diagnostics --convert-idx-to-loops
// RUN: idx-opt %s --split-input-file --verify-diagnostics --convert-idx-to-gpu
// RUN: idx-opt %s --split-input-file --verify-diagnostics --convert-idx-to-xpu

func.func @tensors(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{operand #0 must be a ranked memref, but is 'tensor<5xf32>'; run idx-bufferize first}}
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @memory_space(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32, 1>) {
  // expected-error @+1 {{operand #2 must be strided and in the default memory space, but is 'memref<3xf32, 1>'}}
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xi64>] into memref<3xf32, 1>
  return
}

// -----

func.func @unranked_copy(%a: memref<*xf32>, %b: memref<*xf32>) {
  // expected-error @+1 {{operand #0 must be a ranked memref, but is 'memref<*xf32>'}}
  memref.copy %a, %b : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @copy_without_strides(
    %a: memref<4xf32>, %b: memref<4xf32, affine_map<(i) -> (i mod 2)>>) {
  // expected-error @+1 {{operand #1 must be strided}}
  memref.copy %a, %b
      : memref<4xf32> to memref<4xf32, affine_map<(i) -> (i mod 2)>>
  return
}
