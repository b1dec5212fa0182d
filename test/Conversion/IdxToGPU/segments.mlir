// RUN: idx-opt %s --convert-idx-to-gpu --canonicalize | FileCheck %s \
// RUN:   --implicit-check-not=gpu.launch_func

// Every launch is listed here.

// CHECK-LABEL: func.func @ids(
// CHECK: idx_rt.message "{{.*}} 'idx.segment_ids' op offset %d at position %d is out of range
// CHECK: idx_rt.message "{{.*}} 'offsets' must not descend
// CHECK: gpu.launch_func @idx_kernels::@segment_ids_search
func.func @ids(%offsets: memref<4xi32>, %ids: memref<9xi64>) {
  idx.segment_ids %offsets into %ids : memref<4xi32> into memref<9xi64>
  return
}

// The offsets are checked even where there is nothing to write.
// CHECK-LABEL: func.func @no_positions(
// CHECK: gpu.launch_func @idx_kernels::@segment_ids_search
func.func @no_positions(%offsets: memref<4xi32>, %ids: memref<0xi64>) {
  idx.segment_ids %offsets into %ids : memref<4xi32> into memref<0xi64>
  return
}

// CHECK-LABEL: func.func @offsets(
// CHECK: gpu.launch_func @idx_kernels::@segment_offsets_flags
// CHECK: idx_rt.nonzero
// CHECK: gpu.launch_func @idx_kernels::@segment_offsets_starts
func.func @offsets(%ids: memref<9xi32>, %offsets: memref<4xi64>, %count: memref<i64>) {
  idx.segment_offsets %ids into %offsets, %count
      : memref<9xi32> into memref<4xi64>, memref<i64>
  return
}

// CHECK-LABEL: func.func @only_the_count(
// CHECK: gpu.launch_func @idx_kernels::@segment_offsets_starts
func.func @only_the_count(%ids: memref<0xi32>, %offsets: memref<0xi64>,
    %count: memref<i64>) {
  idx.segment_offsets %ids into %offsets, %count
      : memref<0xi32> into memref<0xi64>, memref<i64>
  return
}
