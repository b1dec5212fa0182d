// RUN: idx-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s

// Each result has the extents of its own destination.

!data = tensor<?x?xf32>
!ids = tensor<?xi64>

// CHECK-LABEL: @gather(
// CHECK-DAG: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %arg2, %c0
// CHECK: return %[[ROWS]], %[[FOUR]]
func.func @gather(%table: !data, %ids: !ids, %dest: tensor<?x4xf32>)
    -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = idx.gather %table[%ids] into %dest : !data[!ids] into tensor<?x4xf32>
  %rows = tensor.dim %0, %c0 : tensor<?x4xf32>
  %columns = tensor.dim %0, %c1 : tensor<?x4xf32>
  return %rows, %columns : index, index
}

// CHECK-LABEL: @chain(
// CHECK: %[[ROWS:.*]] = tensor.dim %arg2, %c0
// CHECK: return %[[ROWS]]
func.func @chain(%x: !data, %ids: !ids, %dest: !data) -> index {
  %c0 = arith.constant 0 : index
  %0 = idx.strided_slice_grad %x into %dest[::2] : !data into !data
  %1 = idx.scatter_add %x into %0[%ids] : !data into !data[!ids]
  %2 = idx.scatter %x into %1[%ids] unique : !data into !data[!ids]
  %rows = tensor.dim %2, %c0 : !data
  return %rows : index
}

// CHECK-LABEL: @sort_indices(
// CHECK: %[[COUNT:.*]] = tensor.dim %arg1, %c1
// CHECK: return %[[COUNT]]
func.func @sort_indices(%ids: !ids, %dest: tensor<2x?xi32>) -> index {
  %c1 = arith.constant 1 : index
  %0 = idx.sort_indices [%ids] over [9] into %dest : [!ids] into tensor<2x?xi32>
  %count = tensor.dim %0, %c1 : tensor<2x?xi32>
  return %count : index
}

// CHECK-LABEL: @index_put_grad(
// CHECK-DAG: %[[X:.*]] = tensor.dim %arg2, %c0
// CHECK-DAG: %[[VALUE:.*]] = tensor.dim %arg3, %c0
// CHECK: return %[[X]], %[[VALUE]]
func.func @index_put_grad(%grad: !data, %ids: !ids, %x: !data, %value: !data)
    -> (index, index) {
  %c0 = arith.constant 0 : index
  %0:2 = idx.index_put_grad %grad[%ids]
      x_grad(%x : !data) value_grad(%value : !data) : !data[!ids]
  %a = tensor.dim %0#0, %c0 : !data
  %b = tensor.dim %0#1, %c0 : !data
  return %a, %b : index, index
}

// CHECK-LABEL: @only_the_second_gradient(
// CHECK-NOT: idx.select_grad
// CHECK: %[[Y:.*]] = tensor.dim %arg2, %c0
// CHECK: return %[[Y]]
func.func @only_the_second_gradient(%cond: tensor<?xi1>, %grad: !data,
    %y: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = idx.select_grad %cond, %grad y_grad(%y : tensor<?xf32>)
      : tensor<?xi1>, !data
  %extent = tensor.dim %0, %c0 : tensor<?xf32>
  return %extent : index
}
