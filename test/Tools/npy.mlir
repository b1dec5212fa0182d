// REQUIRES: numpy
// DEFINE: %{npy} = %python %S/Inputs/npy.py
// DEFINE: %{gather} = idx-run %S/Inputs/gather.mlir --output=out.npy
// RUN: rm -rf %t && %{npy} make %t && cd %t

// RUN: %{gather} --input=table.npy --input=ids.npy | FileCheck %s --check-prefix=ROWS
// RUN: %{npy} same out.npy rows.npy
// RUN: %{gather} --input=table.npy --input=ids.npy --target=cuda-sim | FileCheck %s --check-prefix=ROWS
// RUN: %{gather} --input=fortran.npy --input=ids.npy | FileCheck %s --check-prefix=ROWS
// RUN: %{gather} --input=table-big-endian.npy --input=ids-big-endian.npy | FileCheck %s --check-prefix=ROWS
// RUN: %{gather} --input=version-2.npy --input=ids.npy | FileCheck %s --check-prefix=ROWS
// RUN: %{gather} --input=version-3.npy --input=ids.npy | FileCheck %s --check-prefix=ROWS
// ROWS: output #0: 3x3xf32 = [9.5, 10.5, 11.5, 0.5, 1.5, 2.5, 3.5, 4.5, ...]

// RUN: %{gather} --input=table.npy --input=no-ids.npy | FileCheck %s --check-prefix=EMPTY
// RUN: %{npy} same out.npy no-rows.npy
// EMPTY: output #0: 0x3xf32 = []

// RUN: idx-run %s --function=types --input=scalar.npy --input=cube-fortran.npy \
// RUN:   --input=complex-big-endian.npy --input=flags.npy --input=halves.npy \
// RUN:   --output=0.npy --output=1.npy --output=2.npy --output=3.npy --output=4.npy
// RUN: %{npy} same 0.npy scalar.npy
// RUN: %{npy} same 1.npy cube.npy
// RUN: %{npy} same 2.npy complex.npy
// RUN: %{npy} same 3.npy flags.npy
// RUN: %{npy} same 4.npy halves.npy
func.func @types(%a: tensor<f64>, %b: tensor<2x3x4xui16>,
    %c: tensor<4x3xcomplex<f32>>, %d: tensor<3xi1>, %e: tensor<3xf16>)
    -> (tensor<f64>, tensor<2x3x4xui16>, tensor<4x3xcomplex<f32>>, tensor<3xi1>,
        tensor<3xf16>) {
  return %a, %b, %c, %d, %e : tensor<f64>, tensor<2x3x4xui16>,
      tensor<4x3xcomplex<f32>>, tensor<3xi1>, tensor<3xf16>
}

// A memref that is written is an output, and each is laid out as its type says.
// RUN: idx-run %s --function=strided --input=table.npy --input=ids.npy --output=out.npy
// RUN: %{npy} same out.npy rows.npy
func.func @strided(%table: memref<4x3xf32, strided<[1, 8], offset: 5>>,
    %ids: memref<3xi64>, %dest: memref<3x3xf32, strided<[-4, 1], offset: ?>>) {
  idx.gather %table[%ids] into %dest
      : memref<4x3xf32, strided<[1, 8], offset: 5>>[memref<3xi64>]
      into memref<3x3xf32, strided<[-4, 1], offset: ?>>
  return
}

// A scalar may come from a file too.
// RUN: idx-run %s --function=scalar --input=scalar.npy --output=out.npy
// RUN: %{npy} same out.npy scalar.npy
func.func @scalar(%x: f64) -> tensor<f64> {
  %0 = tensor.from_elements %x : tensor<f64>
  return %0 : tensor<f64>
}

// NumPy has no bf16, but idx-run reads what it writes.
// RUN: idx-run %s --function=bf16 --output=out.npy > written
// RUN: idx-run %s --function=bf16 --input=out.npy --seed=1 > read
// RUN: diff written read
func.func @bf16(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  return %x : tensor<4xbf16>
}
