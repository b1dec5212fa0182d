// RUN: idx-opt %s --idx-insert-checks --canonicalize | FileCheck %s

// CHECK-LABEL: @known_to_be_safe(
// CHECK-NOT: idx_rt
// CHECK: return
func.func @known_to_be_safe(%x: memref<8xi32>) -> (i32, memref<?xi32>, memref<4xi32, strided<[2]>>) {
  %c7 = arith.constant 7 : index
  %three = arith.constant 3 : i32
  %last = memref.load %x[%c7] : memref<8xi32>
  %third = arith.divsi %last, %three : i32
  %any = memref.cast %x : memref<8xi32> to memref<?xi32>
  %even = memref.subview %x[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  return %third, %any, %even : i32, memref<?xi32>, memref<4xi32, strided<[2]>>
}

// CHECK-LABEL: @load(
// CHECK: scf.if
// CHECK-NEXT: idx_rt.shape_error "{{.*}}'memref.load' op index %d is out of range for axis 0
// CHECK: memref.load
func.func @load(%x: memref<?xf32>, %i: index) -> f32 {
  %value = memref.load %x[%i] : memref<?xf32>
  return %value : f32
}

// CHECK-LABEL: @unranked(
// CHECK: must have the rank %d
// CHECK: must have the extent %d on axis 1
// CHECK: memref.cast
func.func @unranked(%x: memref<*xf32>) -> memref<?x4xf32> {
  %ranked = memref.cast %x : memref<*xf32> to memref<?x4xf32>
  return %ranked : memref<?x4xf32>
}

// CHECK-LABEL: @users_kernel(
// CHECK-NOT: idx_rt
// CHECK: return
func.func @users_kernel(%x: memref<?xf32>, %n: index, %value: f32) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %value, %x[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}
