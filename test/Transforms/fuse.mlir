// RUN: idx-opt %s --idx-fuse -o %t.once
// RUN: FileCheck %s --input-file=%t.once --implicit-check-not=idx_rt.
// RUN: idx-opt %t.once --idx-fuse | diff %t.once -

// What is fused. Every fusion and transient in the output is listed here.

!table = tensor<9x4xf32>
!rows = tensor<6x4xf32>
!ids = tensor<6xi64>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// CHECK-LABEL: @gather_scale_scatter(
// CHECK: %[[SUMS:.*]] = idx_rt.fusion ins(%arg0, %arg1, %arg2, %arg3 : {{.*}}) outs(%arg4 :
// CHECK-NEXT: ^bb0(%[[X:.*]]: {{.*}}, %[[FROM:.*]]: {{.*}}, %[[W:.*]]: {{.*}}, %[[TO:.*]]: {{.*}}, %[[DEST:.*]]: {{.*}}):
// CHECK-NEXT: %[[T0:.*]] = idx_rt.transient() : tensor<6x4xf32>
// CHECK-NEXT: %[[T1:.*]] = idx_rt.transient() : tensor<6x4xf32>
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather %[[X]][%[[FROM]]] into %[[T0]] out_of_bounds(clamp)
// CHECK-NEXT: %[[SCALED:.*]] = linalg.elementwise {{.*}} ins(%[[ROWS]], %[[W]] : {{.*}}) outs(%[[T1]] :
// CHECK-NEXT: %[[NEW:.*]] = idx.scatter_add %[[SCALED]] into %[[DEST]][%[[TO]]] sorted
// CHECK-NEXT: idx_rt.yield %[[NEW]]
// CHECK: return %[[SUMS]]
func.func @gather_scale_scatter(%x: !table, %from: !ids, %w: tensor<6xf32>,
    %to: !ids, %dest: !table) -> !table {
  %init = tensor.empty() : !rows
  %0 = idx.gather %x[%from] into %init out_of_bounds(clamp) : !table[!ids] into !rows
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<mul>
      indexing_maps = [#same, #row, #same]
      ins(%0, %w : !rows, tensor<6xf32>) outs(%init : !rows) -> !rows
  %2 = idx.scatter_add %1 into %dest[%to] sorted : !rows into !table[!ids]
  return %2 : !table
}

// CHECK-LABEL: @fill_into_scatter(
// CHECK: idx_rt.fusion ins(%arg1 :
// CHECK: idx_rt.transient
// CHECK-NEXT: linalg.fill ins(%arg0 : f32)
// CHECK-NEXT: idx.scatter_add
// CHECK-NEXT: idx_rt.yield
func.func @fill_into_scatter(%one: f32, %ids: !ids, %dest: !table) -> !table {
  %init = tensor.empty() : !rows
  %0 = linalg.fill ins(%one : f32) outs(%init : !rows) -> !rows
  %1 = idx.scatter_add %0 into %dest[%ids] : !rows into !table[!ids]
  return %1 : !table
}

// Uses that need only the shape do not count as reads.
// CHECK-LABEL: @gather_into_cast(
// CHECK: %[[INIT:.*]] = tensor.empty(%arg2) : tensor<?xf16>
// CHECK: %[[N:.*]] = tensor.dim %[[INIT]]
// CHECK: tensor.dim %[[INIT]]
// CHECK: idx_rt.fusion
// CHECK: idx_rt.transient(%[[N]]) : tensor<?xf16>
// CHECK-NEXT: idx.gather
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: idx_rt.yield
func.func @gather_into_cast(%x: tensor<?xf16>, %ids: tensor<?xi64>, %n: index)
    -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %init = tensor.empty(%n) : tensor<?xf16>
  %0 = idx.gather %x[%ids] into %init : tensor<?xf16>[tensor<?xi64>] into tensor<?xf16>
  %size = tensor.dim %0, %c0 : tensor<?xf16>
  %wide = tensor.empty(%size) : tensor<?xf32>
  %1 = linalg.copy ins(%0 : tensor<?xf16>) outs(%wide : tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @sum_of_slice_gradients(
// CHECK: %[[INIT:.*]] = tensor.empty
// CHECK-NEXT: idx_rt.fusion {{.*}} outs(%[[INIT]] :
// CHECK-COUNT-2: idx_rt.transient
// CHECK-COUNT-2: idx.strided_slice_grad
// CHECK-NEXT: linalg.add
// CHECK-NEXT: idx_rt.yield
func.func @sum_of_slice_gradients(%even: tensor<6x2xf32>, %odd: tensor<6x2xf32>) -> !rows {
  %init = tensor.empty() : !rows
  %0 = idx.strided_slice_grad %even into %init[:, 0::2] : tensor<6x2xf32> into !rows
  %1 = idx.strided_slice_grad %odd into %init[:, 1::2] : tensor<6x2xf32> into !rows
  %2 = linalg.add ins(%0, %1 : !rows, !rows) outs(%0 : !rows) -> !rows
  return %2 : !rows
}

// CHECK-LABEL: @select_grad_is_split(
// CHECK: %[[Y:.*]] = idx.select_grad %arg0, %arg1 y_grad(%arg2 : tensor<4xf32>) relaxed
// CHECK: %[[X:.*]] = idx_rt.fusion
// CHECK: %[[T:.*]] = idx_rt.transient
// CHECK-NEXT: idx.select_grad {{.*}} x_grad(%[[T]] : tensor<6x4xf32>) relaxed
// CHECK-NEXT: linalg.negf
// CHECK-NEXT: idx_rt.yield
// CHECK: return %[[X]], %[[Y]]
func.func @select_grad_is_split(%cond: tensor<6x1xi1>, %grad: !rows, %row: tensor<4xf32>)
    -> (!rows, tensor<4xf32>) {
  %init = tensor.empty() : !rows
  %x, %y = idx.select_grad %cond, %grad x_grad(%init : !rows)
      y_grad(%row : tensor<4xf32>) relaxed : tensor<6x1xi1>, !rows
  %0 = linalg.negf ins(%x : !rows) outs(%init : !rows) -> !rows
  return %0, %y : !rows, tensor<4xf32>
}

// CHECK-LABEL: @value_grad_becomes_a_gather(
// CHECK: %[[X:.*]] = idx.index_put_grad %arg0[%arg1] x_grad(%arg2 : tensor<9x4xf32>) no_wrap :
// CHECK: %[[VALUE:.*]] = idx_rt.fusion
// CHECK: idx_rt.transient
// CHECK-NEXT: idx.gather {{.*}} no_wrap {idx_rt.origin = "idx.index_put_grad"}
// CHECK-NEXT: linalg.negf
// CHECK-NEXT: idx_rt.yield
// CHECK: return %[[X]], %[[VALUE]]
func.func @value_grad_becomes_a_gather(%grad: !table, %ids: !ids, %dest: !table)
    -> (!table, !rows) {
  %init = tensor.empty() : !rows
  %x, %value = idx.index_put_grad %grad[%ids] x_grad(%dest : !table)
      value_grad(%init : !rows) no_wrap : !table[!ids]
  %0 = linalg.negf ins(%value : !rows) outs(%init : !rows) -> !rows
  return %x, %0 : !table, !rows
}

// CHECK-LABEL: @added_scatter(
// CHECK: %[[SUMS:.*]] = idx.scatter_add %arg0 into %arg2[%arg1] {idx_rt.rounds_sum} :
// CHECK-NEXT: return %[[SUMS]]
func.func @added_scatter(%updates: !rows, %ids: !ids, %old: !table) -> !table {
  %init = tensor.empty() : !table
  %0 = idx.scatter_add %updates into %init[%ids] zero_init : !rows into !table[!ids]
  %1 = linalg.add ins(%old, %0 : !table, !table) outs(%init : !table) -> !table
  return %1 : !table
}

// CHECK-LABEL: @added_scatter_with_a_destination(
// CHECK: %[[COPY:.*]] = linalg.copy ins(%arg2 : {{.*}}) outs(%arg3 :
// CHECK-NEXT: %[[SUMS:.*]] = idx.scatter_add %arg0 into %[[COPY]][%arg1] {idx_rt.rounds_sum} :
// CHECK-NEXT: return %[[SUMS]]
func.func @added_scatter_with_a_destination(%updates: !rows, %ids: !ids,
    %old: !table, %dest: !table) -> !table {
  %init = tensor.empty() : !table
  %0 = idx.scatter_add %updates into %init[%ids] zero_init : !rows into !table[!ids]
  %1 = linalg.add ins(%0, %old : !table, !table) outs(%dest : !table) -> !table
  return %1 : !table
}

// CHECK-LABEL: @added_scatter_checks_its_extents(
// CHECK: cf.assert {{.*}} must have one extent on axis 0
// CHECK-NEXT: idx.scatter_add %arg0 into %arg2[%arg1] {idx_rt.rounds_sum} :
func.func @added_scatter_checks_its_extents(%updates: tensor<6xi32>, %ids: !ids,
    %old: tensor<?xi32>, %n: index) -> tensor<?xi32> {
  %init = tensor.empty(%n) : tensor<?xi32>
  %0 = idx.scatter_add %updates into %init[%ids] zero_init
      : tensor<6xi32> into tensor<?xi32>[!ids]
  %1 = linalg.add ins(%0, %old : tensor<?xi32>, tensor<?xi32>)
      outs(%old : tensor<?xi32>) -> tensor<?xi32>
  return %1 : tensor<?xi32>
}

// A fusion has at most 15 producers, and the rest make one of their own.
// CHECK-LABEL: @long_chain(
// CHECK: idx_rt.fusion
// CHECK: idx_rt.transient
// CHECK: idx_rt.yield
// CHECK: idx_rt.fusion
// CHECK-COUNT-15: idx_rt.transient
// CHECK: idx_rt.yield
func.func @long_chain(%0: !rows) -> !rows {
  %1 = linalg.exp ins(%0 : !rows) outs(%0 : !rows) -> !rows
  %2 = linalg.exp ins(%1 : !rows) outs(%0 : !rows) -> !rows
  %3 = linalg.exp ins(%2 : !rows) outs(%0 : !rows) -> !rows
  %4 = linalg.exp ins(%3 : !rows) outs(%0 : !rows) -> !rows
  %5 = linalg.exp ins(%4 : !rows) outs(%0 : !rows) -> !rows
  %6 = linalg.exp ins(%5 : !rows) outs(%0 : !rows) -> !rows
  %7 = linalg.exp ins(%6 : !rows) outs(%0 : !rows) -> !rows
  %8 = linalg.exp ins(%7 : !rows) outs(%0 : !rows) -> !rows
  %9 = linalg.exp ins(%8 : !rows) outs(%0 : !rows) -> !rows
  %10 = linalg.exp ins(%9 : !rows) outs(%0 : !rows) -> !rows
  %11 = linalg.exp ins(%10 : !rows) outs(%0 : !rows) -> !rows
  %12 = linalg.exp ins(%11 : !rows) outs(%0 : !rows) -> !rows
  %13 = linalg.exp ins(%12 : !rows) outs(%0 : !rows) -> !rows
  %14 = linalg.exp ins(%13 : !rows) outs(%0 : !rows) -> !rows
  %15 = linalg.exp ins(%14 : !rows) outs(%0 : !rows) -> !rows
  %16 = linalg.exp ins(%15 : !rows) outs(%0 : !rows) -> !rows
  %17 = linalg.exp ins(%16 : !rows) outs(%0 : !rows) -> !rows
  %18 = linalg.exp ins(%17 : !rows) outs(%0 : !rows) -> !rows
  return %18 : !rows
}

// CHECK-LABEL: @gather_into_max(
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: idx_rt.fusion ins(%arg0, %arg1, %arg2 : {{.*}}) outs(%arg3 :
// CHECK: %[[T:.*]] = idx_rt.transient() : tensor<6x4xf32>
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather {{.*}} into %[[T]]
// CHECK-NEXT: %[[NEW:.*]] = idx.scatter_reduce max %[[ROWS]] {{.*}} exclude_self
// CHECK-NEXT: idx_rt.yield %[[NEW]]
func.func @gather_into_max(%x: !table, %from: !ids, %to: !ids, %dest: !table) -> !table {
  %init = tensor.empty() : !rows
  %0 = idx.gather %x[%from] into %init : !table[!ids] into !rows
  %1 = idx.scatter_reduce max %0 into %dest[%to] exclude_self : !rows into !table[!ids]
  return %1 : !table
}

// CHECK-LABEL: @dot_of_gathered_rows(
// CHECK: idx_rt.fusion {{.*}} outs(%arg3 :
// CHECK-COUNT-3: idx_rt.transient() : tensor<6x4xf32>
// CHECK-NEXT: idx.gather
// CHECK-NEXT: idx.gather
// CHECK-NEXT: %[[PRODUCTS:.*]] = linalg.mul
// CHECK-NEXT: %[[DOTS:.*]] = idx.sum_to %[[PRODUCTS]]
// CHECK-NEXT: idx_rt.yield %[[DOTS]]
func.func @dot_of_gathered_rows(%x: !table, %from: !ids, %to: !ids,
    %dest: tensor<6x1xf32>) -> tensor<6x1xf32> {
  %init = tensor.empty() : !rows
  %0 = idx.gather %x[%from] into %init : !table[!ids] into !rows
  %1 = idx.gather %x[%to] into %init : !table[!ids] into !rows
  %2 = linalg.mul ins(%0, %1 : !rows, !rows) outs(%init : !rows) -> !rows
  %3 = idx.sum_to %2 into %dest : !rows into tensor<6x1xf32>
  return %3 : tensor<6x1xf32>
}
