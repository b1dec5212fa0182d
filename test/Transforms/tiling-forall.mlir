// RUN: idx-opt %s --transform-interpreter --verify-diagnostics -o /dev/null

// Upstream warns where the first loop, which is tiled here, is a reduction.

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(
      %root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match interface{TilingInterface} in %root
        : (!transform.any_op) -> !transform.any_op
    %tiled:2 = transform.structured.tile_using_forall %ops tile_sizes [2]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

!data = tensor<4x4xf32>
!ids = tensor<4xi64>

func.func @parallel(%x: !data, %ids: !ids, %cond: tensor<4xi1>) {
  %0 = idx.gather %x[%ids] into %x : !data[!ids] into !data
  %1 = idx.scatter_add %x into %x[%ids] axis(1) : !data into !data[!ids]
  %2 = idx.index_put_grad %x[%ids] value_grad(%x : !data) axis(1) : !data[!ids]
  %3 = idx.strided_slice_grad %x into %x[::-1] : !data into !data
  %4 = idx.select_grad %cond, %x x_grad(%x : !data) : tensor<4xi1>, !data
  return
}

func.func @reductions(%x: !data, %ids: !ids, %cond: tensor<4xi1>,
    %row: tensor<4xf32>, %any: tensor<?x4xf32>) {
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  %0 = idx.scatter_add %x into %x[%ids] : !data into !data[!ids]
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  %1 = idx.scatter %x into %x[%ids] unique : !data into !data[!ids]
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  %2 = idx.index_put_grad %x[%ids] value_grad(%row : tensor<4xf32>) axis(1) : !data[!ids]
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  %3 = idx.select_grad %cond, %x x_grad(%any : tensor<?x4xf32>) : tensor<4xi1>, !data
  return
}

func.func @unique_indices_into_a_memref(%x: memref<4xf32>, %ids: memref<4xi64>,
    %y: memref<4xf32>) {
  idx.scatter_add %x into %y[%ids] unique : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  idx.scatter_add %x into %y[%ids] unique zero_init
      : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  // expected-warning @+1 {{tiling is not thread safe at axis #0}}
  idx.scatter_add %x into %y[%ids] unique out_of_bounds(clamp)
      : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  return
}
