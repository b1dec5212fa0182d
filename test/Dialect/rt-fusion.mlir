// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --cse | FileCheck %s

!vec = tensor<?xf32>

// CHECK-LABEL: func @fusion(
// CHECK-NEXT: idx_rt.fusion ins(%arg0 : tensor<?xf32>) outs(%arg1 : tensor<?xf32>) attributes {note} {
// CHECK-NEXT: ^bb0(%{{.*}}: tensor<?xf32>, %{{.*}}: tensor<?xf32>):
// Equal transients are not merged, since each has one writer.
// CHECK-COUNT-2: idx_rt.transient(%arg2) : tensor<?xf32>
// CHECK: %[[SUM:.*]] = linalg.add
// CHECK-NEXT: idx_rt.yield %[[SUM]] : tensor<?xf32>
func.func @fusion(%x: !vec, %dest: !vec, %n: index) -> !vec {
  %0 = idx_rt.fusion ins(%x : !vec) outs(%dest : !vec) attributes {note} {
  ^bb0(%in: !vec, %out: !vec):
    %t0 = idx_rt.transient(%n) : !vec
    %t1 = idx_rt.transient(%n) : !vec
    %1 = linalg.exp ins(%in : !vec) outs(%t0 : !vec) -> !vec
    %2 = linalg.log ins(%in : !vec) outs(%t1 : !vec) -> !vec
    %3 = linalg.add ins(%1, %2 : !vec, !vec) outs(%out : !vec) -> !vec
    idx_rt.yield %3 : !vec
  }
  return %0 : !vec
}

// CHECK-LABEL: func @no_inputs(
// CHECK-NEXT: idx_rt.fusion outs(%arg0 : tensor<f32>) {
func.func @no_inputs(%dest: tensor<f32>, %one: f32) -> tensor<f32> {
  %0 = idx_rt.fusion outs(%dest : tensor<f32>) {
  ^bb0(%out: tensor<f32>):
    %1 = linalg.fill ins(%one : f32) outs(%out : tensor<f32>) -> tensor<f32>
    idx_rt.yield %1 : tensor<f32>
  }
  return %0 : tensor<f32>
}

// CHECK-LABEL: func @buffers(
// CHECK-NEXT: idx_rt.transient() {note} : memref<f32>
// CHECK-NEXT: idx_rt.transient(%arg0, %arg1) : memref<?x4x?xf32>
func.func @buffers(%m: index, %n: index) -> (memref<f32>, memref<?x4x?xf32>) {
  %0 = idx_rt.transient() {note} : memref<f32>
  %1 = idx_rt.transient(%m, %n) : memref<?x4x?xf32>
  return %0, %1 : memref<f32>, memref<?x4x?xf32>
}
