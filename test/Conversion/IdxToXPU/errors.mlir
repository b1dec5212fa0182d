// DEFINE: %{lower} = idx-opt %s --split-input-file --convert-idx-to-xpu
// RUN: %{lower}=arch=kl2 --verify-diagnostics
// RUN: %{lower}=arch=kl3 --verify-diagnostics

// RUN: not %{lower}=arch=kl2 2>&1 | FileCheck %s -DARCH=kl2
// RUN: not %{lower}=arch=kl3 2>&1 | FileCheck %s -DARCH=kl3
// CHECK: error: {{.*}} 'f64' on [[ARCH]]:

func.func @broadcast_value(
    %grad: memref<5xf64>, %ids: memref<3xi64>, %value: memref<f64>) {
  // expected-error-re @+1 {{'idx.index_put_grad' op cannot sum elements of type 'f64' on kl{{[23]}}:}}
  idx.index_put_grad %grad[%ids]
      value_grad(%value : memref<f64>)
      : memref<5xf64>[memref<3xi64>]
  return
}

// -----

func.func @broadcast_operand(
    %cond: memref<3xi1>, %grad: memref<3xcomplex<f64>>,
    %y: memref<complex<f64>>) {
  // expected-error-re @+1 {{'idx.select_grad' op cannot sum elements of type 'complex<f64>' on kl{{[23]}}:}}
  idx.select_grad %cond, %grad
      y_grad(%y : memref<complex<f64>>)
      : memref<3xi1>, memref<3xcomplex<f64>>
  return
}

// -----

func.func @element_type(%a: memref<4xi4>, %b: memref<4xi4>) {
  // expected-error-re @+1 {{'memref.copy' op cannot move elements of type 'i4' on kl{{[23]}}:}}
  memref.copy %a, %b : memref<4xi4> to memref<4xi4>
  return
}

// -----

// expected-error @+1 {{must be constant to be used on an XPU}}
memref.global @variable : memref<2xf32> = dense<0.0>

// -----

func.func @load_on_the_host(%a: memref<f32>) {
  // expected-error @+1 {{would use 'memref<f32>' on the host, but on an XPU target memrefs are the device's}}
  %0 = memref.load %a[] : memref<f32>
  return
}

// -----

func.func @memref_in_a_body(%a: memref<f32>, %b: memref<4xf32>) {
  // expected-error @+1 {{must not use a memref in its body to run on an XPU, but holds 'memref.load'}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]} outs(%b : memref<4xf32>) {
  ^bb0(%old: f32):
    %0 = memref.load %a[] : memref<f32>
    linalg.yield %0 : f32
  }
  return
}

// -----

func.func @sum_to(%source: memref<3xf64>, %dest: memref<f64>) {
  // expected-error-re @+1 {{'idx.sum_to' op cannot sum elements of type 'f64' on kl{{[23]}}:}}
  idx.sum_to %source into %dest : memref<3xf64> into memref<f64>
  return
}
