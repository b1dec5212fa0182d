// RUN: idx-opt %s --inline | FileCheck %s --implicit-check-not=call

!data = tensor<4xf32>
!ids = tensor<4xi64>

func.func private @all_ops(%x: !data, %ids: !ids, %cond: tensor<4xi1>) -> !data {
  %e = tensor.empty() : !data
  %o = tensor.empty() : tensor<2x4xi32>
  %order = idx.sort_indices [%ids] over [4] into %o : [!ids] into tensor<2x4xi32>
  %0 = idx.gather %x[%ids] into %e : !data[!ids] into !data
  %1 = idx.scatter_add %0 into %x[%ids] order(%order : tensor<2x4xi32>)
      : !data into !data[!ids]
  %2 = idx.scatter %1 into %x[%ids] unique : !data into !data[!ids]
  %3 = idx.index_put_grad %2[%ids] x_grad(%e : !data) : !data[!ids]
  %4 = idx.strided_slice_grad %3 into %e[::-1] : !data into !data
  %5 = idx.select_grad %cond, %4 x_grad(%e : !data) : tensor<4xi1>, !data
  return %5 : !data
}

// CHECK-LABEL: @into_a_function(
// CHECK: idx.sort_indices [%arg2]
// CHECK: idx.gather %arg1[%arg2]
// CHECK: idx.scatter_add
// CHECK: idx.scatter
// CHECK: idx.index_put_grad
// CHECK: idx.strided_slice_grad
// CHECK: %[[LAST:.*]] = idx.select_grad %arg0
// CHECK: return %[[LAST]]
func.func @into_a_function(%cond: tensor<4xi1>, %x: !data, %ids: !ids) -> !data {
  %0 = call @all_ops(%x, %ids, %cond) : (!data, !ids, tensor<4xi1>) -> !data
  return %0 : !data
}

func.func private @add(%x: memref<4xf32>, %ids: memref<4xi64>, %y: memref<4xf32>) {
  idx.scatter_add %x into %y[%ids] : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  return
}

// CHECK-LABEL: @into_a_region(
// CHECK: scf.if
// CHECK-NEXT: idx.scatter_add %arg1 into %arg3[%arg2]
func.func @into_a_region(%taken: i1, %x: memref<4xf32>, %ids: memref<4xi64>,
    %y: memref<4xf32>) {
  scf.if %taken {
    func.call @add(%x, %ids, %y) : (memref<4xf32>, memref<4xi64>, memref<4xf32>) -> ()
  }
  return
}
