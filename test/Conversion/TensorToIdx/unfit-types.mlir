// RUN: idx-opt %s --convert-tensor-to-idx --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @element(
// CHECK-NEXT: tensor.gather
func.func @element(%t: tensor<5xi4>, %ids: tensor<3x1xi32>) {
  // expected-warning @+1 {{but not 'tensor<5xi4>'}}
  %0 = tensor.gather %t[%ids] gather_dims([0])
      : (tensor<5xi4>, tensor<3x1xi32>) -> tensor<3xi4>
  return
}

// CHECK-LABEL: @one_bit_index(
// CHECK-NEXT: tensor.gather
func.func @one_bit_index(%t: tensor<5xf32>, %ids: tensor<3x1xi1>) {
  // expected-warning @+1 {{but not 'tensor<3x1xi1>'}}
  %0 = tensor.gather %t[%ids] gather_dims([0])
      : (tensor<5xf32>, tensor<3x1xi1>) -> tensor<3xf32>
  return
}

// CHECK-LABEL: @encoding(
// CHECK-NEXT: tensor.gather
func.func @encoding(%t: tensor<5xf32, 1 : i8>, %ids: tensor<1xi32>) {
  // expected-warning @+1 {{but not 'tensor<5xf32, 1 : i8>'}}
  %0 = tensor.gather %t[%ids] gather_dims([0])
      : (tensor<5xf32, 1 : i8>, tensor<1xi32>) -> tensor<f32, 1 : i8>
  return
}

// CHECK-LABEL: @rank(
// CHECK-NEXT: tensor.gather
func.func @rank(%t: tensor<5x2x2x2x2xf32>, %ids: tensor<2x2x2x2x2x1xi32>) {
  // expected-warning @+1 {{but not 'tensor<2x2x2x2x2x2x2x2x2xf32>'}}
  %0 = tensor.gather %t[%ids] gather_dims([0])
      : (tensor<5x2x2x2x2xf32>, tensor<2x2x2x2x2x1xi32>) -> tensor<2x2x2x2x2x2x2x2x2xf32>
  return
}
