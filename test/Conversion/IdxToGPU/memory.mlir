// RUN: idx-opt %s --convert-idx-to-gpu | FileCheck %s --implicit-check-not=gpu.wait \
// RUN:   --implicit-check-not=gpu.memcpy --implicit-check-not=gpu.host_register

// CHECK-LABEL: func.func @allocation(
// CHECK-NEXT: %[[MEMORY:.*]] = gpu.alloc (%arg0) : memref<?x4xf32>
// CHECK-NEXT: gpu.dealloc %[[MEMORY]]
func.func @allocation(%n: index) {
  %0 = memref.alloc(%n) : memref<?x4xf32>
  memref.dealloc %0 : memref<?x4xf32>
  return
}

memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]>

// CHECK-LABEL: func.func @constant(
// CHECK: %[[DEVICE:.*]] = gpu.alloc
// CHECK: idx_rt.upload %{{.*}} to %[[DEVICE]]
// CHECK: gpu.launch_func
// CHECK: gpu.dealloc %[[DEVICE]]
// CHECK-NEXT: return
func.func @constant(%dest: memref<2xf32>) {
  %0 = memref.get_global @table : memref<2xf32>
  memref.copy %0, %dest : memref<2xf32> to memref<2xf32>
  return
}

// The copy is freed only if no result has its address.
// CHECK-LABEL: func.func @returned_constant(
// CHECK: %[[DEVICE:.*]] = gpu.alloc
// CHECK: memref.extract_aligned_pointer_as_index %[[DEVICE]]
// CHECK: scf.if
// CHECK-NEXT: gpu.dealloc %[[DEVICE]]
// CHECK: return %[[DEVICE]]
func.func @returned_constant() -> memref<2xf32> {
  %0 = memref.get_global @table : memref<2xf32>
  return %0 : memref<2xf32>
}

// The host never learns how many elements a mask selects.
// CHECK-LABEL: func.func @mask(
// CHECK-NOT: memref.load
// CHECK: idx_rt.nonzero
// CHECK-NOT: memref.load
// CHECK: gpu.dealloc
// CHECK-NOT: memref.load
func.func @mask(
    %grad: memref<9x4xf32>, %ids: memref<9xi1>, %v: memref<?x4xf32>) {
  idx.index_put_grad %grad[%ids]
      value_grad(%v : memref<?x4xf32>)
      : memref<9x4xf32>[memref<9xi1>]
  return
}
