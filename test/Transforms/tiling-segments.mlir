// RUN: idx-opt %s --transform-interpreter --canonicalize --cse | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(
      %root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match interface{TilingInterface} in %root
        : (!transform.any_op) -> !transform.any_op
    %tiled:2 = transform.structured.tile_using_for %ops tile_sizes [4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// Each tile has the offsets relative to its first position.
// CHECK-LABEL: @ids(
// CHECK: scf.for
// CHECK:   %[[SHIFTED:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<3xi32>)
// CHECK:   idx.segment_ids %[[SHIFTED]] into %{{.*}} : tensor<3xi64> into tensor<4xi64>
// CHECK:   tensor.insert_slice
func.func @ids(%offsets: tensor<3xi32>, %dest: tensor<8xi64>) -> tensor<8xi64> {
  %0 = idx.segment_ids %offsets into %dest : tensor<3xi32> into tensor<8xi64>
  return %0 : tensor<8xi64>
}

// Each tile appends its runs, and adds to the count.
// CHECK-LABEL: @offsets(
// CHECK: scf.for {{.*}} -> (tensor<3xi64>, tensor<i64>)
// CHECK:   idx.segment_offsets {{.*}} : tensor<?xi32> into tensor<?xi64>, tensor<i64>
// CHECK:   %[[OFFSETS:.*]] = idx.scatter {{.*}} out_of_bounds(drop) unique
// CHECK:   %[[COUNT:.*]] = linalg.generic
// CHECK:   scf.yield %[[OFFSETS]], %[[COUNT]]
func.func @offsets(%ids: tensor<8xi32>, %offsets: tensor<3xi64>, %count: tensor<i64>)
    -> (tensor<3xi64>, tensor<i64>) {
  %0:2 = idx.segment_offsets %ids into %offsets, %count
      : tensor<8xi32> into tensor<3xi64>, tensor<i64>
  return %0#0, %0#1 : tensor<3xi64>, tensor<i64>
}
