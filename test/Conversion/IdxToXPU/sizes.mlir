// RUN: idx-opt %s --split-input-file --convert-idx-to-xpu=arch=kl2 \
// RUN:   --verify-diagnostics | FileCheck %s --check-prefix=KL2
// RUN: idx-opt %s --split-input-file --convert-idx-to-xpu=arch=kl3 \
// RUN:   | FileCheck %s --check-prefix=KL3 --implicit-check-not="at most"

// KL3-LABEL: func @static(
// KL3: idx_rt.xpu copy<f32>({{.*}}, 2147483648)
func.func @static(%a: memref<2147483648xf32>, %b: memref<2147483648xf32>) {
  // expected-error @+1 {{operand #0 must have at most 2147483647 elements on kl2, but has 2147483648}}
  memref.copy %a, %b : memref<2147483648xf32> to memref<2147483648xf32>
  return
}

// -----

// KL2-LABEL: func @dynamic(
// KL2: idx_rt.shape_error "{{.*}} operand #0 must have at most 2147483647 elements on kl2, but has %d"

// gather_grad takes only so many indices, and its i32 may not reach every row.
// KL3-LABEL: func @dynamic(
// KL3: idx_rt.xpu gather_grad<f32>
// KL3-NEXT: else
// KL3: idx_rt.xpu scatter_nd<f32, i64>
func.func @dynamic(
    %updates: memref<?xf32>, %ids: memref<?xi64>, %dest: memref<?xf32>) {
  idx.scatter_add %updates into %dest[%ids] zero_init out_of_bounds(assume)
      : memref<?xf32> into memref<?xf32>[memref<?xi64>]
  return
}
