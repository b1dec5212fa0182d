// RUN: idx-opt %s --convert-idx-to-linalg | FileCheck %s \
// RUN:   --implicit-check-not="{{ idx(_rt)?\.}}" --implicit-check-not=cf.assert

// Every assertion in the output is listed here.

// CHECK-LABEL: @gather(
// CHECK: %[[ROWS:.*]] = linalg.generic {{.*}} ["parallel", "parallel"]} outs(%arg2
// CHECK: tensor.extract %arg1
// CHECK: tensor.extract %arg0
// CHECK: return %[[ROWS]]
func.func @gather(%table: tensor<5x4xf32>, %ids: tensor<3xi64>,
    %dest: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : tensor<5x4xf32>[tensor<3xi64>] into tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// CHECK-LABEL: @errors(
// CHECK-DAG: cf.assert {{.*}} 'idx.gather' op 'dest' must have the extent ?
// CHECK-DAG: cf.assert {{.*}} 'idx.gather' op index ? is out of range for axis 0
// CHECK: linalg.generic
// CHECK: memref.load %arg0
func.func @errors(%table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<?xf32>) {
  idx.gather %table[%ids] into %dest : memref<5xf32>[memref<3xi64>] into memref<?xf32>
  return
}

// CHECK-LABEL: @scatter_add(
// CHECK: memref.alloc() : memref<5x4xf64>
// CHECK: scf.for
// CHECK: linalg.generic
// CHECK: arith.addf {{.*}} : f64
// CHECK: arith.truncf {{.*}} : f64 to f32
// CHECK: memref.dealloc {{.*}} : memref<5x4xf64>
func.func @scatter_add(%updates: memref<3x4xf32>, %ids: memref<3xi64>,
    %dest: memref<5x4xf32>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3x4xf32> into memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @relaxed(
// CHECK-NOT: {{f64|tensor.empty}}
// CHECK: arith.addf {{.*}} : f32
// CHECK-NOT: f64
// CHECK: return
func.func @relaxed(%updates: tensor<3x4xf32>, %ids: tensor<3xi64>,
    %dest: tensor<5x4xf32>) -> tensor<5x4xf32> {
  %0 = idx.scatter_add %updates into %dest[%ids] out_of_bounds(assume) relaxed
      : tensor<3x4xf32> into tensor<5x4xf32>[tensor<3xi64>]
  return %0 : tensor<5x4xf32>
}

// CHECK-LABEL: @gradients(
// CHECK-COUNT-3: linalg.generic
func.func @gradients(%cond: tensor<3xi1>, %grad: tensor<3xf32>, %y: tensor<f32>,
    %wide: tensor<6xf32>) -> (tensor<6xf32>, tensor<f32>) {
  %dx, %dy = idx.select_grad %cond, %grad
      x_grad(%grad : tensor<3xf32>) y_grad(%y : tensor<f32>)
      : tensor<3xi1>, tensor<3xf32>
  %0 = idx.strided_slice_grad %dx into %wide[::-2] : tensor<3xf32> into tensor<6xf32>
  return %0, %dy : tensor<6xf32>, tensor<f32>
}
