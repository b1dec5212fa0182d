// DEFINE: %{ptx} = idx-run %s --target=cuda --function=f32 --print-ptx
// RUN: %{ptx} --options="chip=sm_90 scatter-strategy=atomic" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SM90 --implicit-check-not=.cas \
// RUN:     --implicit-check-not=.local
// RUN: %{ptx} --options="chip=sm_80 scatter-strategy=atomic" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OLD --implicit-check-not="red.{{.*}}.v{{[248]}}."
// RUN: %{ptx} --options="chip=sm_75 scatter-strategy=atomic" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,OLD --implicit-check-not="red.{{.*}}.v{{[248]}}."

// Before sm_90, only bf16 needs a compare-and-swap loop.
// OLD-NOT: .cas

// SM90: red.global.add.v4.f32
// SM90: red.global.add.v2.f32
// CHECK: {{atom|red}}.{{.*}}add.f32
// OLD-NOT: .cas
func.func @f32(
    %updates: memref<64x4xf32>, %ids: memref<64xi64>, %dest: memref<9x4xf32>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x4xf32> into memref<9x4xf32>[memref<64xi64>]
  return
}

// SM90: red.global.add.noftz.v4.f16x2
// SM90: red.global.add.noftz.v2.f16x2
// CHECK: red.global.add.noftz.f16x2
// OLD-NOT: .cas
// CHECK: {{atom|red}}.{{.*}}add.noftz.f16{{[[:space:]]}}
// OLD-NOT: .cas
func.func @f16(
    %updates: memref<64x8xf16>, %ids: memref<64xi64>, %dest: memref<9x8xf16>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x8xf16> into memref<9x8xf16>[memref<64xi64>]
  return
}

// CHECK: {{atom|red}}.{{.*}}add.f64
// OLD-NOT: .cas
func.func @f64(
    %updates: memref<64x2xf64>, %ids: memref<64xi64>, %dest: memref<9x2xf64>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x2xf64> into memref<9x2xf64>[memref<64xi64>]
  return
}

// CHECK: {{atom|red}}.{{.*}}add.u32
// OLD-NOT: .cas
func.func @i32(
    %updates: memref<64x4xi32>, %ids: memref<64xi64>, %dest: memref<9x4xi32>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x4xi32> into memref<9x4xi32>[memref<64xi64>]
  return
}

// CHECK: {{atom|red}}.{{.*}}add.u64
func.func @i64(
    %updates: memref<64x2xi64>, %ids: memref<64xi64>, %dest: memref<9x2xi64>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x2xi64> into memref<9x2xi64>[memref<64xi64>]
  return
}

// SM90: red.global.add.noftz.v4.bf16x2
// SM90: red.global.add.noftz.bf16x2
// SM90: {{atom|red}}.{{.*}}add.noftz.bf16{{[[:space:]]}}
// OLD: atom.{{.*}}.cas.b32
func.func @bf16(
    %updates: memref<64x8xbf16>, %ids: memref<64xi64>,
    %dest: memref<9x8xbf16>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop) relaxed
      : memref<64x8xbf16> into memref<9x8xbf16>[memref<64xi64>]
  return
}
