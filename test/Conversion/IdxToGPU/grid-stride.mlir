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
