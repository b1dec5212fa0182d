// RUN: idx-opt %s --allow-unregistered-dialect --loop-invariant-code-motion \
// RUN:   | FileCheck %s

// The loops may never run, so only an op that cannot fail leaves them.

!data = tensor<4xf32>
!ids = tensor<4xi64>
!mask = tensor<4xi1>

// CHECK-LABEL: @cannot_fail(
// CHECK: idx.sort_indices
// CHECK: idx.gather
// CHECK: idx.scatter_add
// CHECK: idx.index_put_grad
// CHECK: idx.strided_slice_grad
// CHECK: idx.select_grad
// CHECK: affine.for
// CHECK-NEXT: other.use
func.func @cannot_fail(%x: !data, %ids: !ids, %mask: !mask,
    %order: tensor<2x4xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %0 = idx.sort_indices [%ids] over [4] into %order : [!ids] into tensor<2x4xi32>
    %1 = idx.gather %x[%ids] into %x out_of_bounds(clamp) : !data[!ids] into !data
    %2 = idx.scatter_add %1 into %x[%ids] out_of_bounds(drop)
        : !data into !data[!ids]
    %4 = idx.index_put_grad %2[%ids] x_grad(%x : !data) out_of_bounds(drop)
        : !data[!ids]
    %5 = idx.strided_slice_grad %4 into %x[::-1] : !data into !data
    %6 = idx.select_grad %mask, %5 x_grad(%x : !data) : !mask, !data
    "other.use"(%0, %6) : (tensor<2x4xi32>, !data) -> ()
  }
  return
}

// CHECK-LABEL: @false_promises(
// CHECK-NOT: idx.
// CHECK: affine.for
// CHECK-COUNT-3: idx.scatter
func.func @false_promises(%x: !data, %ids: !ids, %order: tensor<2x4xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %0 = idx.scatter %x into %x[%ids] out_of_bounds(drop) unique : !data into !data[!ids]
    %1 = idx.scatter_add %x into %x[%ids] out_of_bounds(drop) sorted : !data into !data[!ids]
    %2 = idx.scatter_add %x into %x[%ids] order(%order : tensor<2x4xi32>) out_of_bounds(drop)
        : !data into !data[!ids]
    "other.use"(%0, %1, %2) : (!data, !data, !data) -> ()
  }
  return
}

// CHECK-LABEL: @bad_indices(
// CHECK-NOT: idx.
// CHECK: affine.for
// CHECK-COUNT-3: idx.gather
func.func @bad_indices(%x: !data, %none: tensor<0xf32>, %ids: !ids, %n: index) {
  affine.for %i = 0 to %n {
    %0 = idx.gather %x[%ids] into %x : !data[!ids] into !data
    // The promise holds only where the op runs.
    %1 = idx.gather %x[%ids] into %x out_of_bounds(assume) : !data[!ids] into !data
    %2 = idx.gather %none[%ids] into %x out_of_bounds(clamp)
        : tensor<0xf32>[!ids] into !data
  }
  return
}

// CHECK-LABEL: @bad_extents(
// CHECK-NOT: idx.
// CHECK: affine.for
// CHECK-COUNT-6: idx.
func.func @bad_extents(%x: !data, %any: tensor<?xf32>, %ids: !ids, %mask: !mask,
    %order: tensor<2x4xi32>, %n: index) {
  affine.for %i = 0 to %n {
    %0 = idx.gather %x[%ids] into %any out_of_bounds(drop)
        : !data[!ids] into tensor<?xf32>
    %1 = idx.select_grad %mask, %x y_grad(%any : tensor<?xf32>) : !mask, !data
    %2 = idx.strided_slice_grad %x into %x[::%n] : !data into !data
    %3 = idx.sort_indices [%ids] over [%n] into %order : [!ids] into tensor<2x4xi32>
    // A mask's count of true elements must broadcast.
    %4 = idx.index_put_grad %x[%mask] value_grad(%x : !data) : !data[!mask]
    %5 = idx.scatter_add %any into %x[%ids] out_of_bounds(drop)
        : tensor<?xf32> into !data[!ids]
  }
  return
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: affine.for
// CHECK-NEXT: idx.scatter_add
func.func @memrefs(%x: memref<4xf32>, %ids: memref<4xi64>, %y: memref<4xf32>,
    %n: index) {
  affine.for %i = 0 to %n {
    idx.scatter_add %x into %y[%ids] out_of_bounds(drop)
        : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  }
  return
}

// CHECK-LABEL: @reductions(
// CHECK-NEXT: idx.scatter_reduce max
// CHECK-NEXT: idx.segment_offsets
// CHECK-NEXT: idx.sum_to
// CHECK-NEXT: affine.for
// CHECK-NEXT: idx.scatter_reduce min
// CHECK-NEXT: idx.segment_ids
func.func @reductions(%x: !data, %ids: !ids, %count: tensor<i64>, %n: index) {
  affine.for %i = 0 to %n {
    %0 = idx.scatter_reduce min %x into %x[%ids] : !data into !data[!ids]
    %1 = idx.segment_ids %ids into %ids : !ids into !ids
    %2 = idx.scatter_reduce max %x into %x[%ids] out_of_bounds(drop)
        : !data into !data[!ids]
    %3:2 = idx.segment_offsets %ids into %ids, %count : !ids into !ids, tensor<i64>
    %4 = idx.sum_to %ids into %count : !ids into tensor<i64>
  }
  return
}
