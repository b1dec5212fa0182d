// RUN: idx-opt %s --split-input-file --convert-idx-to-gpu=scatter-strategy=atomic \
// RUN:   --cse --canonicalize | FileCheck %s

// CHECK: gpu.func @gather_map_x4_i32
// CHECK-NOT: vector.store
// CHECK: vector.load {{.*}} {alignment = 16 : i64} : memref<?xf32>, vector<4xf32>
// CHECK-NOT: vector.store
// CHECK: vector.load
// CHECK: vector.store {{.*}} {alignment = 16 : i64}
// CHECK-NOT: vector.load
// CHECK: gpu.return
// CHECK-LABEL: func.func @loads_come_before_stores(
func.func @loads_come_before_stores(
    %table: memref<9x64xf32>, %ids: memref<300xi64>, %dest: memref<300x64xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<9x64xf32>[memref<300xi64>] into memref<300x64xf32>
  return
}

// -----

// CHECK: memref.atomic_rmw
// CHECK-LABEL: func.func @errors_go_to_the_status_word(
func.func @errors_go_to_the_status_word(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}
// CHECK: idx_rt.message "{{.*}} index %d is out of range for axis 0

// -----

// CHECK-NOT: memref.atomic_rmw
// CHECK-LABEL: func.func @drop_reports_nothing(
func.func @drop_reports_nothing(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}
// CHECK-NOT: idx_rt.status
// CHECK: return

// -----

// CHECK-NOT: arith.cmpi {{.*}} : i64
// CHECK-LABEL: func.func @assume_compares_no_index(
func.func @assume_compares_no_index(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest no_wrap out_of_bounds(assume)
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// -----

// CHECK: memref.load {{.*}} : memref<?xi8>
// CHECK: arith.extsi
// CHECK-LABEL: func.func @narrow_indices_are_read_as_they_are(
func.func @narrow_indices_are_read_as_they_are(
    %table: memref<5xf32>, %ids: memref<3xi8>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xi8>] into memref<3xf32>
  return
}

// -----

// CHECK: memref.load {{.*}} : memref<?xi8>
// CHECK-NOT: arith.extsi
// CHECK: arith.extui
// CHECK-LABEL: func.func @unsigned_indices(
func.func @unsigned_indices(
    %table: memref<5xf32>, %ids: memref<3xui8>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xui8>] into memref<3xf32>
  return
}

// -----

// CHECK: idx_rt.atomic_add {{.*}} : vector<4xf32>
// CHECK-LABEL: func.func @vector_atomics(
func.func @vector_atomics(
    %updates: memref<3x8xf32>, %ids: memref<3xi64>, %dest: memref<9x8xf32>) {
  idx.scatter_add %updates into %dest[%ids] relaxed
      : memref<3x8xf32> into memref<9x8xf32>[memref<3xi64>]
  return
}

// -----

// CHECK: idx_rt.atomic_add {{.*}}i64
// CHECK-LABEL: func.func @integer_atomics(
func.func @integer_atomics(
    %updates: memref<3xi64>, %ids: memref<3xi64>, %dest: memref<9xi64>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<3xi64> into memref<9xi64>[memref<3xi64>]
  return
}

// -----

// CHECK: gpu.func @select_grad_map
// CHECK-NOT: arith.mulf
// CHECK-LABEL: func.func @selection_is_no_product(
func.func @selection_is_no_product(
    %cond: memref<8xi1>, %grad: memref<8xf32>, %x: memref<8xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<8xf32>)
      : memref<8xi1>, memref<8xf32>
  return
}

// -----

// CHECK-NOT: arith.addf {{.*}}f16
// CHECK: arith.addf {{.*}}f32
// CHECK-NOT: arith.addf {{.*}}f16
// CHECK-LABEL: func.func @half_sums_add_in_f32(
func.func @half_sums_add_in_f32(
    %cond: memref<4x3xi1>, %grad: memref<4x3xf16>, %x: memref<3xf16>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<3xf16>)
      : memref<4x3xi1>, memref<4x3xf16>
  return
}

// -----

// CHECK: gpu.func @add_map_x4_i32
// CHECK: arith.addf
// CHECK-LABEL: func.func @elementwise_linalg(
func.func @elementwise_linalg(%a: memref<8xf32>, %b: memref<8xf32>) {
  linalg.add ins(%a, %a : memref<8xf32>, memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
