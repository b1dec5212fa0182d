// DEFINE: %{force} = not idx-opt %s --split-input-file -o /dev/null 2>&1 --convert-idx-to-gpu=scatter-strategy
// RUN: %{force}=binned | FileCheck %s --check-prefix=BINNED --implicit-check-not=error:
// RUN: %{force}=cached | FileCheck %s --check-prefix=CACHED --implicit-check-not=error:

// CACHED: error: 'idx.scatter_add' op cannot use scatter-strategy=cached, which needs 32- or 64-bit integers, or floats and 'relaxed'; the elements are 'f32'
func.func @strict(%updates: memref<3xf32>,
    %ids: memref<3xi64>, %dest: memref<5xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  return
}

// -----

// BINNED: error: 'idx.scatter_add' op cannot use scatter-strategy=binned, which needs floats of at most 32 bits; the elements are 'f64'
func.func @doubles(%updates: memref<3xf64>,
    %ids: memref<3xi64>, %dest: memref<5xf64>) {
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<3xf64> into memref<5xf64>[memref<3xi64>]
  return
}

// -----

// BINNED: error: {{.*}} the elements are 'i8'
// CACHED: error: {{.*}} the elements are 'i8'
func.func @bytes(%updates: memref<3xi8>,
    %ids: memref<3xi64>, %dest: memref<5xi8>) {
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<3xi8> into memref<5xi8>[memref<3xi64>]
  return
}
