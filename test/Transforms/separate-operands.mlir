// RUN: idx-opt %s --idx-separate-operands | FileCheck %s

// CHECK-LABEL: @apart
// CHECK-NOT: memref.alloc
func.func @apart(%table: memref<4xf32>, %ids: memref<4xi64>, %dest: memref<2x2xf32>) {
  %flat = memref.collapse_shape %dest [[0, 1]] : memref<2x2xf32> into memref<4xf32>
  idx.gather %table[%ids] into %flat : memref<4xf32>[memref<4xi64>] into memref<4xf32>
  return
}

// CHECK-LABEL: @gather
// CHECK-SAME: (%[[ALL:.*]]: memref<4xf32>,
// CHECK: %[[VIEW:.*]] = memref.cast %[[ALL]]
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK-NEXT: idx.gather %[[ALL]][%{{.*}}] into %[[BUFFER]]
// CHECK-NEXT: memref.copy %[[BUFFER]], %[[VIEW]]
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
func.func @gather(%all: memref<4xf32>, %ids: memref<?xi64>) {
  %view = memref.cast %all : memref<4xf32> to memref<?xf32>
  idx.gather %all[%ids] into %view : memref<4xf32>[memref<?xi64>] into memref<?xf32>
  return
}

memref.global "private" @state : memref<4xf32> = uninitialized

func.func private @get_state() -> memref<4xf32> {
  %state = memref.get_global @state : memref<4xf32>
  return %state : memref<4xf32>
}

// CHECK-LABEL: @scatter
// CHECK: %[[UPDATES:.*]] = call @get_state
// CHECK: %[[DEST:.*]] = memref.get_global
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %[[UPDATES]], %[[BUFFER]]
// CHECK-NEXT: idx.scatter_add %[[BUFFER]] into %[[DEST]]
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
func.func @scatter(%ids: memref<4xi64>) {
  %updates = call @get_state() : () -> memref<4xf32>
  %dest = memref.get_global @state : memref<4xf32>
  idx.scatter_add %updates into %dest[%ids] : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  return
}

// CHECK-LABEL: @arg
// CHECK: %[[VIEW:.*]] = memref.cast %arg1
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK-NEXT: idx.scatter_reduce max %arg0 into %arg2[%arg1] arg(%[[BUFFER]]
// CHECK-NEXT: memref.copy %[[BUFFER]], %[[VIEW]]
func.func @arg(%updates: memref<4xf32>, %ids: memref<4xi64>, %dest: memref<4xf32>) {
  %view = memref.cast %ids : memref<4xi64> to memref<?xi64>
  idx.scatter_reduce max %updates into %dest[%ids] arg(%view : memref<?xi64>)
      : memref<4xf32> into memref<4xf32>[memref<4xi64>]
  return
}
