// RUN: idx-opt %s --convert-idx-to-linalg | FileCheck %s \
// RUN:   --implicit-check-not="{{ idx(_rt)?\.}}" --implicit-check-not=cf.assert

// Every assertion in the output is listed here.

!ids = tensor<3xi64>

// CHECK-LABEL: @mean(
// CHECK: cf.assert {{.*}} 'idx.scatter_reduce' op index ? is out of range
// CHECK: memref.alloc() : memref<5x4xf64>
// CHECK: arith.addf {{.*}} : f64
// CHECK: memref.alloc() : memref<5x4xi64>
// CHECK: linalg.generic {{.*}} outs(%arg2
// CHECK: arith.divf {{.*}} : f64
// CHECK: memref.dealloc {{.*}} : memref<5x4xf64>
// CHECK: memref.dealloc {{.*}} : memref<5x4xi64>
func.func @mean(%updates: memref<3x4xf32>, %ids: memref<3xi64>, %dest: memref<5x4xf32>) {
  idx.scatter_reduce mean %updates into %dest[%ids]
      : memref<3x4xf32> into memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @min_with_arg(
// CHECK: cf.assert {{.*}} 'arg' must have the extent ?
// CHECK: %[[MIN:.*]] = scf.for {{.*}} = %arg2)
// CHECK: arith.minsi
// CHECK: %[[NONE:.*]] = scf.for {{.*}} = %arg3)
// CHECK: %[[AT:.*]] = scf.for {{.*}} = %[[NONE]])
// CHECK: tensor.extract %[[MIN]]
// CHECK: return %[[MIN]], %[[AT]]
func.func @min_with_arg(%updates: tensor<3xi32>, %ids: !ids, %dest: tensor<5xi32>,
    %at: tensor<?xi64>) -> (tensor<5xi32>, tensor<?xi64>) {
  %0:2 = idx.scatter_reduce min %updates into %dest[%ids] arg(%at : tensor<?xi64>)
      out_of_bounds(drop) : tensor<3xi32> into tensor<5xi32>[!ids]
  return %0#0, %0#1 : tensor<5xi32>, tensor<?xi64>
}

// CHECK-LABEL: @segments(
// CHECK: cf.assert {{.*}} 'idx.segment_ids' op offset ? at position ? is out of range
// CHECK: cf.assert {{.*}} 'offsets' must not descend
// CHECK: %[[IDS:.*]] = scf.for {{.*}} = %arg1)
// CHECK: %[[FOUND:.*]]:2 = scf.for
// CHECK: tensor.extract %[[IDS]]
// CHECK: %[[COUNT:.*]] = tensor.insert {{.*}} into %arg3[]
// CHECK: return %[[FOUND]]#0, %[[COUNT]]
func.func @segments(%given: tensor<2xi32>, %ids: !ids, %offsets: !ids, %count: tensor<i64>)
    -> (!ids, tensor<i64>) {
  %0 = idx.segment_ids %given into %ids : tensor<2xi32> into !ids
  %1:2 = idx.segment_offsets %0 into %offsets, %count : !ids into !ids, tensor<i64>
  return %1#0, %1#1 : !ids, tensor<i64>
}

// CHECK-LABEL: @sum_to(
// CHECK: linalg.generic {{.*}} outs(%arg1
// CHECK: scf.for {{.*}} to %c4
// CHECK: arith.addf {{.*}} : f64
// CHECK: arith.truncf {{.*}} : f64 to f32
func.func @sum_to(%source: tensor<3x4xf32>, %dest: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %0 = idx.sum_to %source into %dest : tensor<3x4xf32> into tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}
