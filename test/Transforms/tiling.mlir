// RUN: idx-opt %s --transform-interpreter --canonicalize --cse \
// RUN:   | FileCheck %s --implicit-check-not=cf.assert --implicit-check-not=idx_rt

// The first two loops of each op are tiled by 2 and 4. Every assertion in the
// output is listed here.

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(
      %root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match interface{TilingInterface} in %root
        : (!transform.any_op) -> !transform.any_op
    %tiled:3 = transform.structured.tile_using_for %ops tile_sizes [2, 4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

!table = tensor<5x8xf32>
!rows = tensor<6x8xf32>
!ids = tensor<6xi64>

// CHECK-LABEL: @gather(
// CHECK: scf.for %[[I:.*]] = %c0 to %c6 step %c2
// CHECK: scf.for %[[J:.*]] = %c0 to %c8 step %c4 iter_args(%[[ALL:.*]] =
// CHECK-DAG: %[[TABLE:.*]] = tensor.extract_slice %arg0[0, %[[J]]] [5, 4]
// CHECK-DAG: %[[IDS:.*]] = tensor.extract_slice %arg1[%[[I]]] [2]
// CHECK-DAG: %[[DEST:.*]] = tensor.extract_slice %[[ALL]][%[[I]], %[[J]]] [2, 4]
// CHECK: %[[TILE:.*]] = idx.gather %[[TABLE]][%[[IDS]]] into %[[DEST]] no_wrap sorted {tag}
// CHECK: tensor.insert_slice %[[TILE]] into %[[ALL]][%[[I]], %[[J]]] [2, 4]
func.func @gather(%table: !table, %ids: !ids, %dest: !rows) -> !rows {
  %0 = idx.gather %table[%ids] into %dest no_wrap sorted {tag} : !table[!ids] into !rows
  return %0 : !rows
}

// CHECK-LABEL: @dynamic_extent(
// CHECK: cf.assert {{.*}} 'idx.gather' op 'dest' must have the extent
// CHECK: idx.gather
func.func @dynamic_extent(%table: !table, %ids: tensor<?xi64>, %dest: !rows) -> !rows {
  %0 = idx.gather %table[%ids] into %dest : !table[tensor<?xi64>] into !rows
  return %0 : !rows
}

// The first tile of the indices clears, and a sort of them all is of no use.
// CHECK-LABEL: @zero_init(
// CHECK: scf.for %[[I:.*]] = %c0 to %c6 step %c2
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[I]], %c0
// CHECK: %[[DEST:.*]] = scf.if %[[FIRST]]
// CHECK-NEXT: linalg.fill
// CHECK: idx.scatter_add %{{.*}} into %[[DEST]][%{{[a-z_0-9]+}}] : tensor<2x4xf32>
func.func @zero_init(%rows: !rows, %ids: !ids, %order: tensor<2x6xi32>, %dest: !table)
    -> !table {
  %0 = idx.scatter_add %rows into %dest[%ids] order(%order : tensor<2x6xi32>) zero_init
      : !rows into !table[!ids]
  return %0 : !table
}

// CHECK-LABEL: @all_indices_in_each_tile(
// CHECK-NOT: linalg.fill
// CHECK: idx.scatter_add {{.*}} order(%arg2 : tensor<2x3xi32>) axis(2) zero_init
func.func @all_indices_in_each_tile(%rows: tensor<6x8x3xf32>, %ids: tensor<3xi64>,
    %order: tensor<2x3xi32>, %dest: tensor<6x8x5xf32>) -> tensor<6x8x5xf32> {
  %0 = idx.scatter_add %rows into %dest[%ids] order(%order : tensor<2x3xi32>)
      axis(2) zero_init : tensor<6x8x3xf32> into tensor<6x8x5xf32>[tensor<3xi64>]
  return %0 : tensor<6x8x5xf32>
}

// CHECK-LABEL: @memrefs(
// CHECK: scf.for %[[I:.*]] = %c0 to %c6 step %c2 {
// CHECK: scf.for %[[J:.*]] = %c0 to %c8 step %c4 {
// CHECK: %[[DEST:.*]] = memref.subview %arg2[0, %[[J]]] [5, 4]
// CHECK: idx.scatter %{{.*}} into %[[DEST]]
func.func @memrefs(%rows: memref<6x8xf32>, %ids: memref<6xi64>, %dest: memref<5x8xf32>) {
  idx.scatter %rows into %dest[%ids] out_of_bounds(drop) unique
      : memref<6x8xf32> into memref<5x8xf32>[memref<6xi64>]
  return
}

// CHECK-LABEL: @addressed_axis_stays_whole(
// CHECK: scf.for %{{.*}} = %c0 to %c8 step %c4
// CHECK-NOT: scf.for
// CHECK: idx.index_put_grad %{{.*}}[%arg1] x_grad(%{{.*}} : tensor<5x4xf32>)
// CHECK-SAME: value_grad(%{{.*}} : tensor<6x4xf32>)
func.func @addressed_axis_stays_whole(%grad: !table, %ids: !ids, %x: !table,
    %value: !rows) -> (!table, !rows) {
  %0:2 = idx.index_put_grad %grad[%ids] x_grad(%x : !table) value_grad(%value : !rows)
      : !table[!ids]
  return %0#0, %0#1 : !table, !rows
}

// CHECK-LABEL: @strided_slice_grad(
// CHECK: scf.for %[[J:.*]] = %c0 to %c8 step %c4
// CHECK: %[[GRAD:.*]] = tensor.extract_slice %arg0[%{{.*}}, %[[J]]] [%{{.*}}, 4]
// CHECK: idx.strided_slice_grad %[[GRAD]] {{.*}} : tensor<?x4xf32> into tensor<2x4xf32>
func.func @strided_slice_grad(%grad: tensor<2x8xf32>, %dest: !rows) -> !rows {
  %0 = idx.strided_slice_grad %grad into %dest[::-3] : tensor<2x8xf32> into !rows
  return %0 : !rows
}

// Only a gradient that is summed across tiles goes through a temporary.
// CHECK-LABEL: @select_grad(
// CHECK: %[[COND:.*]] = tensor.extract_slice %arg0[%{{.*}}, 0] [2, 1]
// CHECK: %[[PARTIAL:.*]] = tensor.empty() : tensor<4xf32>
// CHECK: idx.select_grad %[[COND]], {{.*}} x_grad(%extracted_slice{{.*}} y_grad(%[[PARTIAL]]
// CHECK: scf.if
// CHECK: } else {
// CHECK: idx.scatter_add
func.func @select_grad(%cond: tensor<6x1xi1>, %grad: !rows, %x: !rows,
    %y: tensor<8xf32>) -> (!rows, tensor<8xf32>) {
  %0:2 = idx.select_grad %cond, %grad x_grad(%x : !rows) y_grad(%y : tensor<8xf32>)
      : tensor<6x1xi1>, !rows
  return %0#0, %0#1 : !rows, tensor<8xf32>
}

// CHECK-LABEL: @max_goes_tile_by_tile(
// CHECK: scf.for %[[I:.*]] = %c0 to %c6 step %c2
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[I]], %c0
// CHECK: %[[DEST:.*]] = scf.if %[[FIRST]]
// CHECK-NEXT: linalg.fill
// CHECK: idx.scatter_reduce max %{{.*}} into %[[DEST]][%{{[a-z_0-9]+}}] : tensor<2x4xf32>
func.func @max_goes_tile_by_tile(%rows: !rows, %ids: !ids, %dest: !table) -> !table {
  %0 = idx.scatter_reduce max %rows into %dest[%ids] zero_init : !rows into !table[!ids]
  return %0 : !table
}

// CHECK-LABEL: @indices_stay_whole(
// CHECK: idx.scatter_reduce mean {{.*}}[%arg1] order(%arg2 : tensor<2x6xi32>) zero_init : tensor<6x4xf32> into tensor<5x4xf32>
// CHECK: idx.scatter_reduce last {{.*}}[%arg1] : tensor<6x4xf32> into tensor<5x4xf32>
// CHECK: idx.scatter_reduce prod {{.*}}[%arg1] exclude_self : tensor<6x4xf32> into tensor<5x4xf32>
func.func @indices_stay_whole(%rows: !rows, %ids: !ids, %order: tensor<2x6xi32>,
    %dest: !table) -> !table {
  %0 = idx.scatter_reduce mean %rows into %dest[%ids] order(%order : tensor<2x6xi32>)
      zero_init : !rows into !table[!ids]
  %1 = idx.scatter_reduce last %rows into %0[%ids] : !rows into !table[!ids]
  %2 = idx.scatter_reduce prod %rows into %1[%ids] exclude_self : !rows into !table[!ids]
  return %2 : !table
}

// CHECK-LABEL: @arg(
// CHECK: scf.for %[[J:.*]] = %c0 to %c8 step %c4 iter_args(%{{.*}} = %arg2, %[[ALL:.*]] = %arg3)
// CHECK: cf.assert {{.*}} 'idx.scatter_reduce' op 'arg' must have the extent
// CHECK: %[[AT:.*]] = tensor.extract_slice %[[ALL]][0, %[[J]]]
// CHECK: %[[TILE:.*]]:2 = idx.scatter_reduce max {{.*}}[%arg1] arg(%[[AT]] {{.*}} : tensor<6x4xf32> into
// CHECK: tensor.insert_slice %[[TILE]]#1 into %[[ALL]][0, %[[J]]]
func.func @arg(%rows: !rows, %ids: !ids, %dest: !table, %at: tensor<?x8xi64>)
    -> (!table, tensor<?x8xi64>) {
  %0:2 = idx.scatter_reduce max %rows into %dest[%ids] arg(%at : tensor<?x8xi64>)
      : !rows into !table[!ids]
  return %0#0, %0#1 : !table, tensor<?x8xi64>
}

// CHECK-LABEL: @sum_to(
// CHECK: scf.for %[[I:.*]] = %c0 to %c6 step %c2
// CHECK: scf.for %[[J:.*]] = %c0 to %c8 step %c4
// CHECK: %[[SOURCE:.*]] = tensor.extract_slice %arg0[%[[I]], %[[J]]] [2, 4]
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[J]], %c0
// CHECK: %[[PARTIAL:.*]] = tensor.empty() : tensor<2x1xf32>
// CHECK: idx.sum_to %[[SOURCE]] into %[[PARTIAL]]
// CHECK: scf.if %[[FIRST]]
// CHECK: } else {
// CHECK: idx.scatter_add
func.func @sum_to(%rows: !rows, %dest: tensor<6x1xf32>) -> tensor<6x1xf32> {
  %0 = idx.sum_to %rows into %dest : !rows into tensor<6x1xf32>
  return %0 : tensor<6x1xf32>
}
