// RUN: idx-opt %s --idx-fuse --idx-bufferize | FileCheck %s \
// RUN:   --implicit-check-not=tensor --implicit-check-not=idx_rt.fusion \
// RUN:   --implicit-check-not=memref.alloc --implicit-check-not=memref.copy \
// RUN:   --implicit-check-not=dealloc

// Every allocation, copy and deallocation in the output is listed here.

!vec = tensor<4xf32>
!ids = tensor<4xi64>

// CHECK-LABEL: @intermediates_are_not_allocated(
// CHECK: %[[ROWS:.*]] = idx_rt.transient(%{{.*}}) : memref<?xf32>
// CHECK: %[[SCALED:.*]] = idx_rt.transient(%{{.*}}) : memref<?xf32>
// CHECK: idx.gather %arg0[%arg1] into %[[ROWS]]
// CHECK: linalg.mul ins(%[[ROWS]], %arg2 : {{.*}}) outs(%[[SCALED]] :
// CHECK: idx.scatter_add %[[SCALED]] into %arg4[%arg1]
// CHECK: return %arg4
!edges = tensor<?xf32>
func.func @intermediates_are_not_allocated(%x: !vec, %ids: tensor<?xi64>, %w: !edges,
    %n: index, %dest: !vec {bufferization.writable = true}) -> !vec {
  %init = tensor.empty(%n) : !edges
  %0 = idx.gather %x[%ids] into %init : !vec[tensor<?xi64>] into !edges
  %1 = linalg.mul ins(%0, %w : !edges, !edges) outs(%0 : !edges) -> !edges
  %2 = idx.scatter_add %1 into %dest[%ids] : !edges into !vec[tensor<?xi64>]
  return %2 : !vec
}

// CHECK-LABEL: @only_the_result_is_allocated(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: idx.scatter_add %{{.*}} into %[[OUT]][%arg1] zero_init
// CHECK: return %[[OUT]]
func.func @only_the_result_is_allocated(%x: !vec, %ids: !ids) -> !vec {
  %init = tensor.empty() : !vec
  %0 = idx.gather %x[%ids] into %init : !vec[!ids] into !vec
  %1 = idx.scatter_add %0 into %init[%ids] zero_init : !vec into !vec[!ids]
  return %1 : !vec
}

// CHECK-LABEL: @destination_is_the_table(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[OUT]]
// CHECK: idx.gather %arg0[%arg1]
// CHECK: idx.scatter_add %{{.*}} into %[[OUT]][%arg1]
func.func @destination_is_the_table(%x: !vec {bufferization.writable = true}, %ids: !ids) -> !vec {
  %init = tensor.empty() : !vec
  %0 = idx.gather %x[%ids] into %init : !vec[!ids] into !vec
  %1 = idx.scatter_add %0 into %x[%ids] : !vec into !vec[!ids]
  return %1 : !vec
}

// The old values are not read, so they need no copy.
// CHECK-LABEL: @table_is_overwritten(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: idx.gather %arg0[%arg1]
// CHECK: linalg.exp {{.*}} outs(%[[OUT]] :
func.func @table_is_overwritten(%x: !vec {bufferization.writable = true}, %ids: !ids) -> !vec {
  %init = tensor.empty() : !vec
  %0 = idx.gather %x[%ids] into %init : !vec[!ids] into !vec
  %1 = linalg.exp ins(%0 : !vec) outs(%x : !vec) -> !vec
  return %1 : !vec
}

// CHECK-LABEL: @destination_is_read_at_the_same_point(
// CHECK: linalg.add ins(%arg2, %{{.*}}) outs(%arg2 :
// CHECK: return %arg2
func.func @destination_is_read_at_the_same_point(%x: !vec, %ids: !ids,
    %old: !vec {bufferization.writable = true}) -> !vec {
  %init = tensor.empty() : !vec
  %0 = idx.gather %x[%ids] into %init : !vec[!ids] into !vec
  %1 = linalg.add ins(%old, %0 : !vec, !vec) outs(%old : !vec) -> !vec
  return %1 : !vec
}

// CHECK-LABEL: @added_scatter_is_in_place(
// CHECK-NEXT: idx.scatter_add %arg0 into %arg2[%arg1] {idx_rt.rounds_sum}
// CHECK-NEXT: return %arg2
func.func @added_scatter_is_in_place(%updates: !vec, %ids: !ids,
    %old: !vec {bufferization.writable = true}) -> !vec {
  %init = tensor.empty() : !vec
  %0 = idx.scatter_add %updates into %init[%ids] zero_init : !vec into !vec[!ids]
  %1 = linalg.add ins(%old, %0 : !vec, !vec) outs(%old : !vec) -> !vec
  return %1 : !vec
}
