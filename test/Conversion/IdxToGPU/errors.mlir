// RUN: idx-opt %s --split-input-file --verify-diagnostics \
// RUN:   --convert-idx-to-gpu=scatter-strategy=atomic

func.func @atomics_need_relaxed(
    %updates: memref<3xf32>, %ids: memref<3xi64>, %dest: memref<5xf32>) {
  // expected-error @+1 {{cannot use scatter-strategy=atomic, which needs 32- or 64-bit integers, or floats and 'relaxed'; the elements are 'f32'}}
  idx.scatter_add %updates into %dest[%ids]
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  return
}

// -----

func.func @atomics_on_narrow_integers(
    %updates: memref<3xi16>, %ids: memref<3xi64>, %dest: memref<5xi16>) {
  // expected-error @+1 {{the elements are 'i16'}}
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<3xi16> into memref<5xi16>[memref<3xi64>]
  return
}

// -----

// expected-error @+1 {{must be constant to be used on a GPU}}
memref.global @variable : memref<2xf32> = dense<0.0>

// -----

func.func @load_on_the_host(%a: memref<f32>) {
  // expected-error @+1 {{would use 'memref<f32>' on the host, but on a GPU target memrefs are the device's}}
  %0 = memref.load %a[] : memref<f32>
  return
}

// -----

func.func @store_on_the_host(%x: f32, %a: memref<f32>) {
  // expected-error @+1 {{would use 'memref<f32>' on the host}}
  memref.store %x, %a[] : memref<f32>
  return
}

// -----

func.func @element_type(%a: memref<4xi4>, %b: memref<4xi4>) {
  // expected-error @+1 {{cannot run on a GPU with elements of type 'i4'}}
  memref.copy %a, %b : memref<4xi4> to memref<4xi4>
  return
}

// -----

func.func @complex_function(
    %a: memref<4xcomplex<f32>>, %b: memref<4xcomplex<f32>>) {
  // expected-error @+1 {{but holds 'complex.exp' on 'complex<f32>'}}
  linalg.map ins(%a : memref<4xcomplex<f32>>) outs(%b : memref<4xcomplex<f32>>)
      (%x: complex<f32>, %old: complex<f32>) {
    %y = complex.exp %x : complex<f32>
    linalg.yield %y : complex<f32>
  }
  return
}

// -----

func.func @scaling(%a: memref<4xf32>, %b: memref<4xf16>) {
  // expected-error @+1 {{but holds 'arith.scaling_truncf' on 'f32', 'f32'}}
  linalg.map ins(%a : memref<4xf32>) outs(%b : memref<4xf16>) (%x: f32, %old: f16) {
    %y = arith.scaling_truncf %x, %x : f32, f32 to f16
    linalg.yield %y : f16
  }
  return
}

// -----

func.func @no_bits(%a: memref<4xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{but holds 'arith.fptosi' on 'f32'}}
  linalg.map ins(%a : memref<4xf32>) outs(%b : memref<4xf32>) (%x: f32, %old: f32) {
    %none = arith.fptosi %x : f32 to i0
    %y = arith.sitofp %none : i0 to f32
    linalg.yield %y : f32
  }
  return
}

// -----

func.func @math(%a: memref<4xf64>, %b: memref<4xf64>) {
  // expected-error @+1 {{may hold only 'arith' ops and common 'math' ops to run on a GPU, but holds 'math.tanh' on 'f64'}}
  linalg.tanh ins(%a : memref<4xf64>) outs(%b : memref<4xf64>)
  return
}
