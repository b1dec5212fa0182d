// RUN: idx-opt %s --convert-idx-to-loops --canonicalize | FileCheck %s \
// RUN:   --implicit-check-not=idx_rt. --implicit-check-not="{{^ *idx\.}}"

// Every run-time check in the output is listed here.

!ids = memref<3xi64>

// CHECK-LABEL: @mean(
// CHECK: idx_rt.index_error "{{.*}} 'idx.scatter_reduce' op index %d is out of range
// CHECK: arith.addf {{.*}} : f64
// CHECK: %[[MEAN:.*]] = arith.divf {{.*}} : f64
// CHECK-NEXT: arith.truncf %[[MEAN]] : f64 to f32
// CHECK-COUNT-2: memref.dealloc
func.func @mean(%updates: memref<3xf32>, %ids: !ids, %dest: memref<5xf32>) {
  idx.scatter_reduce mean %updates into %dest[%ids]
      : memref<3xf32> into memref<5xf32>[!ids]
  return
}

// CHECK-LABEL: @mean_of_integers(
// CHECK: arith.extsi {{.*}} : i8 to i64
// CHECK: %[[MEAN:.*]] = arith.floordivsi {{.*}} : i64
// CHECK-NEXT: arith.trunci %[[MEAN]] : i64 to i8
func.func @mean_of_integers(%updates: memref<3xi8>, %ids: !ids, %dest: memref<5xi8>) {
  idx.scatter_reduce mean %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xi8> into memref<5xi8>[!ids]
  return
}

// CHECK-LABEL: @unsigned_max(
// CHECK: idx_rt.shape_error "{{.*}} 'arg' must have the extent %d on axis 0, but has %d"
// CHECK: arith.maxui
// CHECK: memref.store %c3_i64, %arg3
// CHECK: arith.minui
// CHECK: memref.store {{.*}}, %arg3
func.func @unsigned_max(%updates: memref<3xui8>, %ids: !ids, %dest: memref<5xui8>,
    %at: memref<?xi64>) {
  idx.scatter_reduce max %updates into %dest[%ids] arg(%at : memref<?xi64>)
      out_of_bounds(drop) : memref<3xui8> into memref<5xui8>[!ids]
  return
}

// CHECK-LABEL: @last_keeps_its_bits(
// CHECK-NOT: {{memref.alloc|f64}}
// CHECK: %[[TERM:.*]] = memref.load %arg0
// CHECK-NEXT: memref.store %[[TERM]], %arg2
func.func @last_keeps_its_bits(%updates: memref<3xf32>, %ids: !ids, %dest: memref<5xf32>) {
  idx.scatter_reduce last %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xf32> into memref<5xf32>[!ids]
  return
}

// CHECK-LABEL: @segment_ids(
// CHECK: idx_rt.shape_error "{{.*}} 'idx.segment_ids' op 'offsets' must hold at least one offset
// CHECK: idx_rt.index_error "{{.*}} offset %d at position %d is out of range
// CHECK: idx_rt.index_error "{{.*}} 'offsets' must not descend
// CHECK: memref.store {{.*}}, %arg1
func.func @segment_ids(%offsets: memref<?xi32>, %ids: !ids) {
  idx.segment_ids %offsets into %ids : memref<?xi32> into !ids
  return
}

// CHECK-LABEL: @segment_offsets(
// CHECK: memref.store %c3_i64, %arg1
// CHECK: scf.if
// CHECK: memref.store {{.*}}, %arg1
// CHECK: memref.store {{.*}}, %arg2[]
func.func @segment_offsets(%ids: !ids, %offsets: memref<?xi64>, %count: memref<i64>) {
  idx.segment_offsets %ids into %offsets, %count : !ids into memref<?xi64>, memref<i64>
  return
}

// CHECK-LABEL: @sum_to(
// CHECK: idx_rt.shape_error "{{.*}} 'idx.sum_to' op 'dest'
// CHECK: arith.addf {{.*}} : f64
// CHECK: arith.truncf {{.*}} : f64 to f32
func.func @sum_to(%source: memref<3x4xf32>, %dest: memref<?xf32>) {
  idx.sum_to %source into %dest : memref<3x4xf32> into memref<?xf32>
  return
}
