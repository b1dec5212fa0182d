// DEFINE: %{function} =
// DEFINE: %{check} = sed -n '/^func.func @%{function}(/,/^}/p' %s \
// DEFINE:   | idx-run - --target=cuda --options=chip=sm_90 --print-ptx \
// DEFINE:   | FileCheck %s --check-prefix=%{function}

// REDEFINE: %{function} = odd_rows
// RUN: %{check} --implicit-check-not=.local
// odd_rows: .entry gather_map_x1_i32
// odd_rows: ld.global{{(.nc)?}}.b16
// odd_rows: st.global.{{v4.b32|v2.b64}}
func.func @odd_rows(%table: memref<900x101xf16>, %ids: memref<500xi32>,
                    %rows: memref<500x101xf16>) {
  idx.gather %table[%ids] into %rows
      : memref<900x101xf16>[memref<500xi32>] into memref<500x101xf16>
  return
}

// REDEFINE: %{function} = last_axis
// RUN: %{check}
// last_axis:      .entry gather_staged_x8_i32
// last_axis:      ld.global{{(.nc)?}}.{{v4.b32|v2.b64}}
// last_axis:      bar.sync
// last_axis:      ld.shared.b16
// last_axis:      st.global.{{v4.b32|v2.b64}}
func.func @last_axis(%table: memref<256x4096xf16>, %ids: memref<4096xi64>,
                     %rows: memref<256x4096xf16>) {
  idx.gather %table[%ids] into %rows axis(1)
      : memref<256x4096xf16>[memref<4096xi64>] into memref<256x4096xf16>
  return
}

// A fused product is rounded before it is added.
// REDEFINE: %{function} = product
// RUN: %{check} --implicit-check-not=fma
// product: .entry scatter_add_scan
// product: mul.rn.f32
// product: add.rn.f32
func.func @product(%a: tensor<64x8xf32>, %b: tensor<64x8xf32>,
                   %ids: tensor<64xi64>) -> tensor<9x8xf32> {
  %product = arith.mulf %a, %b : tensor<64x8xf32>
  %init = tensor.empty() : tensor<9x8xf32>
  %sums = idx.scatter_add %product into %init[%ids] zero_init
      : tensor<64x8xf32> into tensor<9x8xf32>[tensor<64xi64>]
  return %sums : tensor<9x8xf32>
}
