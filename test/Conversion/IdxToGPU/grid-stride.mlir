// RUN: idx-opt %s --split-input-file --convert-idx-to-gpu=max-vector-bytes=1 --canonicalize \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FULL
// RUN: idx-opt %s --split-input-file --canonicalize \
// RUN:   --convert-idx-to-gpu="max-vector-bytes=1 max-blocks=2" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,LIMITED

// Threads loop only if the work may exceed the largest grid.

// CHECK: gpu.func @copy_map_x1_i32
// CHECK-NOT: scf.for
// CHECK-LABEL: func.func @one_block
func.func @one_block(%a: memref<100xf32>, %b: memref<100xf32>) {
  memref.copy %a, %b : memref<100xf32> to memref<100xf32>
  return
}

// -----

// FULL-NOT: scf.for
// LIMITED: gpu.grid_dim x
// LIMITED: scf.for
// CHECK-LABEL: func.func @many_blocks
func.func @many_blocks(%a: memref<1048576xf32>, %b: memref<1048576xf32>) {
  memref.copy %a, %b : memref<1048576xf32> to memref<1048576xf32>
  return
}

// -----

// CHECK: scf.for
// CHECK-LABEL: func.func @beyond_any_grid
// FULL: arith.constant 2147483647 : index
func.func @beyond_any_grid(
    %a: memref<1125899906842624xf32>, %b: memref<1125899906842624xf32>) {
  memref.copy %a, %b
      : memref<1125899906842624xf32> to memref<1125899906842624xf32>
  return
}

// -----

// CHECK: gpu.func @copy_map_x1_i32
// FULL-NOT: scf.for
// LIMITED: scf.for
// CHECK: gpu.func @copy_map_x1_i64
// CHECK: scf.for
// CHECK-LABEL: func.func @dynamic
func.func @dynamic(%a: memref<?xf32>, %b: memref<?xf32>) {
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  return
}

// -----

// The owners of a sorted scatter get a small grid if they go by positions, also
// where the host decides that.
// CHECK-LABEL: func.func @dynamic_scatter
// FULL: %[[CAP:.*]] = arith.constant 16384 : index
// FULL: gpu.launch_func @idx_kernels::@scatter_add_owners_x1_i32 blocks
// FULL: %[[BLOCKS:.*]] = arith.minui %{{.*}}, %[[CAP]]
// FULL: gpu.launch_func @idx_kernels::@scatter_add_owners_x1_i32_1 blocks in (%[[BLOCKS]],
func.func @dynamic_scatter(%updates: memref<?x64xf32>, %ids: memref<?xi64>,
    %dest: memref<?x64xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<?x64xf32> into memref<?x64xf32>[memref<?xi64>]
  return
}
