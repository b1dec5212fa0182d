// RUN: split-file %s %t
// DEFINE: %{ptx} = idx-run --target=cuda --options=chip=sm_90 --print-ptx
// DEFINE: %{check} = FileCheck %s --implicit-check-not=.local
// RUN: %{ptx} %t/f16.mlir | %{check} --check-prefix=ROWS
// RUN: %{ptx} %t/i8.mlir | %{check} --check-prefix=ROWS
// RUN: %{ptx} %t/complex.mlir | %{check} --check-prefix=ROWS
// RUN: %{ptx} %t/dynamic.mlir | %{check} --check-prefix=ROWS

// In the first, widest kernel, an index is one load and a row moves in pieces
// of 16 bytes.
// ROWS: .entry gather_map
// ROWS-NOT: ld.global{{(.nc)?}}.b{{8|16|32}}
// ROWS: ld.global{{(.nc)?}}.b64
// ROWS-NOT: ld.global{{(.nc)?}}.b{{8|16|32}}
// ROWS: ld.global{{(.nc)?}}.{{v4.b32|v2.b64}}
// ROWS-NOT: {{ld|st}}.global{{(.nc)?}}.b{{8|16|32}}
// ROWS: st.global.{{v4.b32|v2.b64}}
// ROWS-NOT: st.global.b{{8|16|32}}
// ROWS: ret;

//--- f16.mlir
func.func @main(
    %table: memref<900x64xf16>, %ids: memref<300xi64>,
    %dest: memref<300x64xf16>) {
  idx.gather %table[%ids] into %dest
      : memref<900x64xf16>[memref<300xi64>] into memref<300x64xf16>
  return
}

//--- i8.mlir
func.func @main(
    %table: memref<900x64xi8>, %ids: memref<300xi64>,
    %dest: memref<300x64xi8>) {
  idx.gather %table[%ids] into %dest
      : memref<900x64xi8>[memref<300xi64>] into memref<300x64xi8>
  return
}

//--- complex.mlir
func.func @main(
    %table: memref<900x64xcomplex<f32>>, %ids: memref<300xi64>,
    %dest: memref<300x64xcomplex<f32>>) {
  idx.gather %table[%ids] into %dest
      : memref<900x64xcomplex<f32>>[memref<300xi64>] into memref<300x64xcomplex<f32>>
  return
}

//--- dynamic.mlir
func.func @main(
    %table: memref<900x?xbf16>, %ids: memref<300xi64>,
    %dest: memref<300x?xbf16>) {
  idx.gather %table[%ids] into %dest
      : memref<900x?xbf16>[memref<300xi64>] into memref<300x?xbf16>
  return
}
