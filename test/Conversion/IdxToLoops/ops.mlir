// RUN: idx-opt %s --convert-idx-to-loops --canonicalize | FileCheck %s \
// RUN:   --implicit-check-not=idx_rt. --implicit-check-not="{{^ *idx\.}}"

// Every run-time check in the output is listed here.

// CHECK-LABEL: @gather(
// CHECK: idx_rt.index_error "{{.*}}ops.mlir:[[#@LINE+6]]:3: 'idx.gather' op index %d is out of range for axis 0
// CHECK: memref.load %arg0
// CHECK: memref.store {{.*}}, %arg2
// CHECK: return
func.func @gather(
    %table: memref<5x4xf32>, %ids: memref<3xi64>, %dest: memref<3x4xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5x4xf32>[memref<3xi64>] into memref<3x4xf32>
  return
}

// CHECK-LABEL: @unsigned_indices(
// CHECK: idx_rt.index_error "{{.*}} index %u is out of range
func.func @unsigned_indices(
    %table: memref<5xf32>, %ids: memref<3xui8>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xui8>] into memref<3xf32>
  return
}

// CHECK-LABEL: @drop(
// CHECK: scf.if
// CHECK: memref.load %arg0
func.func @drop(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// CHECK-LABEL: @assume(
// CHECK-NOT: arith.cmpi
// CHECK: return
func.func @assume(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest no_wrap out_of_bounds(assume)
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// CHECK-LABEL: @dynamic_extents(
// CHECK: idx_rt.shape_error "{{.*}} 'dest' must have the extent %d on axis 0, but has %d"
func.func @dynamic_extents(
    %table: memref<5xf32>, %ids: memref<?xi64>, %dest: memref<?xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : memref<5xf32>[memref<?xi64>] into memref<?xf32>
  return
}

// CHECK-LABEL: @sums_are_wide(
// CHECK: %[[SUMS:.*]] = memref.alloc() : memref<5xf64>
// CHECK: arith.addf {{.*}} : f64
// CHECK: memref.dealloc %[[SUMS]]
func.func @sums_are_wide(
    %updates: memref<3xf16>, %ids: memref<3xi64>, %dest: memref<5xf16>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xf16> into memref<5xf16>[memref<3xi64>]
  return
}

// CHECK-LABEL: @accumulate_is_a_copy(
// CHECK-NOT: %arg1[
// CHECK: %[[GRAD:.*]] = memref.load %arg0
// CHECK-NEXT: memref.store %[[GRAD]], %arg2
// CHECK-NOT: memref.store
func.func @accumulate_is_a_copy(
    %grad: memref<5xf32>, %ids: memref<3xi64>, %x: memref<5xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5xf32>)
      out_of_bounds(drop) accumulate
      : memref<5xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @dynamic_step(
// CHECK: idx_rt.shape_error "{{.*}} the step on axis 0 must not be 0"
// CHECK: idx_rt.shape_error "{{.*}} 'out_grad' must have the extent
func.func @dynamic_step(
    %grad: memref<?xf32>, %dest: memref<5xf32>, %step: index) {
  idx.strided_slice_grad %grad into %dest[::%step]
      : memref<?xf32> into memref<5xf32>
  return
}

// CHECK-LABEL: @selects_without_arithmetic(
// CHECK-NOT: arith.{{mulf|addf}}
// CHECK: arith.select
// CHECK-NOT: arith.{{mulf|addf}}
func.func @selects_without_arithmetic(
    %cond: memref<3xi1>, %grad: memref<3xf32>, %x: memref<3xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<3xf32>)
      : memref<3xi1>, memref<3xf32>
  return
}

// CHECK-LABEL: @copy(
// CHECK: scf.for
// CHECK-NEXT: memref.load %arg0
// CHECK-NEXT: memref.store {{.*}}, %arg1
func.func @copy(%a: memref<4xf32, strided<[2]>>, %b: memref<4xf32>) {
  memref.copy %a, %b : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}
