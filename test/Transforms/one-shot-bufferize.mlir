// DEFINE: %{bufferize} = idx-opt %s --one-shot-bufferize="bufferize-function-boundaries \
// DEFINE:   function-boundary-type-conversion=identity-layout-map"
// RUN: %{bufferize} | FileCheck %s --implicit-check-not=tensor \
// RUN:   --implicit-check-not=memref.alloc --implicit-check-not=memref.copy
// RUN: %{bufferize} --buffer-deallocation-pipeline \
// RUN:   | FileCheck %s --check-prefix=FREE

// Upstream's passes alone. Every allocation and copy is listed here.

!data = tensor<4xf32>
!ids = tensor<4xi64>

// CHECK-LABEL: @in_place(
// CHECK: idx.sort_indices [%arg2] over [4] into %arg4
// CHECK: idx.gather %arg0[%arg2] into %arg1
// CHECK: idx.scatter_add %arg1 into %arg0[%arg2] order(%arg4
// CHECK: idx.scatter %arg0 into %arg1[%arg2]
// CHECK: idx.index_put_grad %arg1[%arg2] x_grad(%arg0
// CHECK: idx.strided_slice_grad %arg0 into %arg1[::-1]
// CHECK: idx.select_grad %arg3, %arg1 y_grad(%arg0
func.func @in_place(%a: !data, %b: !data, %ids: !ids, %cond: tensor<4xi1>,
    %o: tensor<2x4xi32>) -> !data {
  %order = idx.sort_indices [%ids] over [4] into %o : [!ids] into tensor<2x4xi32>
  %0 = idx.gather %a[%ids] into %b : !data[!ids] into !data
  %1 = idx.scatter_add %0 into %a[%ids] order(%order : tensor<2x4xi32>)
      : !data into !data[!ids]
  %2 = idx.scatter %1 into %0[%ids] unique : !data into !data[!ids]
  %3 = idx.index_put_grad %2[%ids] x_grad(%1 : !data) : !data[!ids]
  %4 = idx.strided_slice_grad %3 into %2[::-1] : !data into !data
  %5 = idx.select_grad %cond, %4 y_grad(%3 : !data) : tensor<4xi1>, !data
  return %5 : !data
}

// CHECK-LABEL: @old_value_is_needed(
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: memref.copy %arg1, %[[NEW]]
// CHECK: idx.scatter %arg0 into %[[NEW]]
// CHECK: memref.load %arg1
func.func @old_value_is_needed(%x: !data, %dest: !data, %ids: !ids, %i: index)
    -> (!data, f32) {
  %0 = idx.scatter %x into %dest[%ids] unique : !data into !data[!ids]
  %old = tensor.extract %dest[%i] : !data
  return %0, %old : !data, f32
}

// An op that does not read its destination needs new memory, but no copy.
// CHECK-LABEL: @old_value_is_not_read(
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: idx.scatter_add %arg0 into %[[NEW]][%arg1] zero_init
func.func @old_value_is_not_read(%x: !data, %ids: !ids) -> !data {
  %0 = idx.scatter_add %x into %x[%ids] zero_init : !data into !data[!ids]
  return %0 : !data
}

// CHECK-LABEL: @tiles_in_a_loop(
// CHECK: scf.for
// CHECK: %[[TILE:.*]] = memref.subview
// CHECK: idx.scatter_add %arg0 into %[[TILE]]
// CHECK: %[[SAME:.*]] = memref.subview
// CHECK: memref.copy %[[TILE]], %[[SAME]]
// FREE-LABEL: @tiles_in_a_loop(
// FREE-NOT: memref.copy
// FREE: return
func.func @tiles_in_a_loop(%x: !data, %ids: !ids, %dest: tensor<?xf32>, %n: index)
    -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %0 = scf.for %i = %c0 to %n step %c4 iter_args(%all = %dest) -> tensor<?xf32> {
    %tile = tensor.extract_slice %all[%i] [4] [1] : tensor<?xf32> to !data
    %sums = idx.scatter_add %x into %tile[%ids] : !data into !data[!ids]
    %next = tensor.insert_slice %sums into %all[%i] [4] [1] : !data into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @temporary(
// CHECK-COUNT-2: memref.alloc
// FREE-LABEL: @temporary(
// FREE: idx.gather %arg0[%arg1] into %[[ROWS:[a-z_0-9]+]]
// FREE: idx.scatter_add %[[ROWS]] into %[[SUMS:[a-z_0-9]+]]
// FREE-NEXT: memref.dealloc %[[ROWS]]
// FREE-NEXT: return %[[SUMS]]
func.func @temporary(%x: !data, %ids: !ids) -> !data {
  %e = tensor.empty() : !data
  %0 = idx.gather %x[%ids] into %e : !data[!ids] into !data
  %1 = idx.scatter_add %0 into %e[%ids] zero_init : !data into !data[!ids]
  return %1 : !data
}

// CHECK-LABEL: @reductions_in_place(
// CHECK: idx.segment_ids %arg2 into %arg3
// CHECK: idx.scatter_reduce max %arg0 into %arg1[%arg3] arg(%arg2
// CHECK: idx.segment_offsets %arg2 into %arg3, %arg4
// CHECK: idx.sum_to %arg3 into %arg4
func.func @reductions_in_place(%x: !data, %dest: !data, %a: !ids, %b: !ids,
    %n: tensor<i64>) -> tensor<i64> {
  %0 = idx.segment_ids %a into %b : !ids into !ids
  %1:2 = idx.scatter_reduce max %x into %dest[%0] arg(%a : !ids) : !data into !data[!ids]
  %2:2 = idx.segment_offsets %1#1 into %0, %n : !ids into !ids, tensor<i64>
  %3 = idx.sum_to %2#0 into %2#1 : !ids into tensor<i64>
  return %3 : tensor<i64>
}

// Rows without updates keep their values even with `exclude_self`. An `arg` is
// never read.
// CHECK-LABEL: @only_dest_is_copied(
// CHECK: %[[NEW:.*]] = memref.alloc() {{.*}} : memref<4xf32>
// CHECK: memref.copy %arg0, %[[NEW]]
// CHECK: %[[AT:.*]] = memref.alloc() {{.*}} : memref<4xi64>
// CHECK: idx.scatter_reduce max %arg0 into %[[NEW]][%arg1] arg(%[[AT]]
func.func @only_dest_is_copied(%x: !data, %ids: !ids) -> (!data, !ids) {
  %0:2 = idx.scatter_reduce max %x into %x[%ids] arg(%ids : !ids) exclude_self
      : !data into !data[!ids]
  return %0#0, %0#1 : !data, !ids
}

// CHECK-LABEL: @reductions_that_only_write(
// CHECK-COUNT-4: memref.alloc
func.func @reductions_that_only_write(%ids: !ids, %n: tensor<i64>)
    -> (!ids, !ids, !ids, !ids) {
  %0 = idx.scatter_reduce max %ids into %ids[%ids] zero_init : !ids into !ids[!ids]
  %1 = idx.segment_ids %ids into %ids : !ids into !ids
  %2:2 = idx.segment_offsets %ids into %ids, %n : !ids into !ids, tensor<i64>
  %3 = idx.sum_to %ids into %ids : !ids into !ids
  return %0, %1, %2#0, %3 : !ids, !ids, !ids, !ids
}
