// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse \
// RUN:   | %{check} --check-prefixes=CHECK,KL2
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse \
// RUN:   | %{check} --check-prefixes=CHECK,KL3

// Every operator call in the output is listed here.
// The last argument of scatter_nd is 0 to add, and 1 to store.

// CHECK-LABEL: func @into_zeros(
// CHECK-DAG: %[[UPDATES:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[IDS:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[DEST:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu cast<i64, i32>(%[[IDS]], %[[NARROW:[a-z0-9_]+]], 3)
// CHECK: idx_rt.xpu gather_grad<f32>(%[[UPDATES]], %[[NARROW]], %[[DEST]], [1, 5, 4], 3, 1)
func.func @into_zeros(
    %updates: memref<3x4xf32>, %ids: memref<3xi64>, %dest: memref<5x4xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      zero_init out_of_bounds(assume) no_wrap
      : memref<3x4xf32> into memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @more_indices_than_gather_grad_takes(
// CHECK: idx_rt.xpu constant<f32>(%[[DEST:[a-z0-9_]+]], 5, 0)
// CHECK: idx_rt.xpu scatter_nd<f32, i64>({{.*}}, %[[DEST]], {{.*}}, [5, 1], [32769, 1], 0)
func.func @more_indices_than_gather_grad_takes(
    %updates: memref<32769xf32>, %ids: memref<32769xi64>, %dest: memref<5xf32>) {
  idx.scatter_add %updates into %dest[%ids]
      zero_init out_of_bounds(assume) no_wrap
      : memref<32769xf32> into memref<5xf32>[memref<32769xi64>]
  return
}

// CHECK-LABEL: func @integers_into_zeros(
// CHECK: idx_rt.xpu constant<i32>(%[[DEST:[a-z0-9_]+]], 20, 0)
// CHECK: idx_rt.xpu scatter_nd<i32, i64>({{.*}}, %[[DEST]], {{.*}}, [5, 4], [3, 1], 0)
func.func @integers_into_zeros(
    %updates: memref<3x4xi32>, %ids: memref<3xi64>, %dest: memref<5x4xi32>) {
  idx.scatter_add %updates into %dest[%ids]
      zero_init out_of_bounds(assume) no_wrap
      : memref<3x4xi32> into memref<5x4xi32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @in_place(
// CHECK-DAG: %[[UPDATES:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[IDS:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[DEST:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu scatter_nd<f32, i64>(%[[UPDATES]], %[[DEST]], %[[IDS]], [5, 4], [3, 1], 0)
func.func @in_place(
    %updates: memref<3x4xf32>, %ids: memref<3xi64>, %dest: memref<5x4xf32>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(assume) no_wrap
      : memref<3x4xf32> into memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @into_a_copy(
// CHECK-DAG: %[[UPDATES:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[IDS:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[X:.*]] = memref.extract_aligned_pointer_as_index %arg2
// KL2: idx_rt.xpu copy<f32>(%[[X]], %[[DEST:[a-z0-9_]+]], 20)
// KL2: idx_rt.xpu scatter_nd<f32, i64>(%[[UPDATES]], %[[DEST]], %[[IDS]], [5, 4], [3, 1], 0)
// KL3: idx_rt.xpu index_add<f32, i64>(%[[X]], %[[UPDATES]], {{.*}}, %[[IDS]], [1, 5, 4], 3, 1)
func.func @into_a_copy(
    %updates: memref<3x4xf32>, %ids: memref<3xi64>, %x: memref<5x4xf32>) {
  %dest = memref.alloc() : memref<5x4xf32>
  memref.copy %x, %dest : memref<5x4xf32> to memref<5x4xf32>
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(assume) no_wrap
      : memref<3x4xf32> into memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @halves(
// CHECK: idx_rt.xpu cast<bf16, f32>({{.*}}, %[[TERMS:[a-z0-9_]+]], 12)
// CHECK: idx_rt.xpu cast<i64, i32>(
// CHECK: idx_rt.xpu gather_grad<f32>(%[[TERMS]], {{.*}}, %[[SUMS:[a-z0-9_]+]], [1, 5, 4], 3, 1)
// CHECK: idx_rt.xpu cast<f32, bf16>(%[[SUMS]], {{.*}}, 20)
func.func @halves(
    %updates: memref<3x4xbf16>, %ids: memref<3xi64>, %dest: memref<5x4xbf16>) {
  idx.scatter_add %updates into %dest[%ids]
      zero_init out_of_bounds(assume) no_wrap
      : memref<3x4xbf16> into memref<5x4xbf16>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @relaxed_halves(
// KL3: idx_rt.xpu scatter_nd<f16, i64>({{.*}}, [5, 4], [3, 1], 0)
// kl2 has no such call. It sums in f32, and stores the rows that got an update.
// KL2: idx_rt.xpu cast<f16, f32>({{.*}}, 12)
// KL2: idx_rt.xpu cast<f16, f32>({{.*}}, 20)
// KL2: idx_rt.xpu scatter_nd<f32, i64>({{.*}}, 0)
// KL2: idx_rt.xpu gather<f32, i64>(
// KL2: idx_rt.xpu cast<f32, f16>({{.*}}, 12)
// KL2-COUNT-2: idx_rt.xpu copy<f16>(
// KL2-COUNT-2: idx_rt.xpu range<i64>(
// KL2: idx_rt.xpu scatter_nd<i64, i64>({{.*}}, 1)
// KL2: idx_rt.xpu gather<f16, i64>(
func.func @relaxed_halves(
    %updates: memref<3x4xf16>, %ids: memref<3xi64>, %dest: memref<5x4xf16>) {
  idx.scatter_add %updates into %dest[%ids]
      relaxed out_of_bounds(assume) no_wrap
      : memref<3x4xf16> into memref<5x4xf16>[memref<3xi64>]
  return
}
