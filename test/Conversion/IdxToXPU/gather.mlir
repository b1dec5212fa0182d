// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.
// The indices here need no arithmetic; bounds.mlir has that.

// CHECK-LABEL: func @rows(
// CHECK-DAG: %[[TABLE:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[IDS:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[DEST:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu gather<f32, i32>(%[[TABLE]], %[[IDS]], %[[DEST]], [5, 4], 3, 0)
func.func @rows(
    %table: memref<5x4xf32>, %ids: memref<3xi32>, %dest: memref<3x4xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xf32>[memref<3xi32>] into memref<3x4xf32>
  return
}

// CHECK-LABEL: func @middle_axis(
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, [2, 5, 4], 3, 1)
func.func @middle_axis(
    %table: memref<2x5x4xf32>, %ids: memref<3xi64>, %dest: memref<2x3x4xf32>) {
  idx.gather %table[%ids] into %dest axis(1) out_of_bounds(assume) no_wrap
      : memref<2x5x4xf32>[memref<3xi64>] into memref<2x3x4xf32>
  return
}

// XDNN takes no shape of rank 0.
// CHECK-LABEL: func @scalar(
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, [5, 1], 1, 0)
func.func @scalar(
    %table: memref<5xf32>, %ids: memref<i64>, %dest: memref<f32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5xf32>[memref<i64>] into memref<f32>
  return
}

// CHECK-LABEL: func @many_rows(
// CHECK: scf.for {{.*}} to %c40000 step %c32768
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, [5, 4], {{.*}}, 0)
func.func @many_rows(
    %table: memref<5x4xf32>, %ids: memref<40000xi64>,
    %dest: memref<40000x4xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xf32>[memref<40000xi64>] into memref<40000x4xf32>
  return
}

// CHECK-LABEL: func @two_indices(
// CHECK-DAG: %[[TABLE:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[I:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[J:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK-DAG: %[[DEST:.*]] = memref.extract_aligned_pointer_as_index %arg3
// CHECK: idx_rt.xpu broadcast<i64>(%[[I]], %[[I:[a-z0-9_]+]], [3, 1, 1], [3, 2, 1])
// CHECK: idx_rt.xpu broadcast<i64>(%[[J]], %[[J:[a-z0-9_]+]], [1, 1, 2], [1, 3, 2])
// CHECK: idx_rt.xpu concat<i64>([%[[I]], %[[J]]], %[[TUPLES:[a-z0-9_]+]], [6, 1], 1)
// CHECK: idx_rt.xpu gather_nd<f32, i64>(%[[TABLE]], %[[TUPLES]], %[[DEST]], [5, 6, 4], [6, 2])
func.func @two_indices(
    %table: memref<5x6x4xf32>, %i: memref<3x1xi64>, %j: memref<2xi64>,
    %dest: memref<3x2x4xf32>) {
  idx.gather %table[%i, %j] into %dest out_of_bounds(assume) no_wrap
      : memref<5x6x4xf32>[memref<3x1xi64>, memref<2xi64>] into memref<3x2x4xf32>
  return
}

// CHECK-LABEL: func @packed(
// CHECK: idx_rt.xpu transpose<i64>({{.*}}, [3, 2], [1, 0])
// CHECK: idx_rt.xpu concat<i64>(
// CHECK: idx_rt.xpu gather_nd<f32, i64>({{.*}}, [5, 6, 1], [3, 2])
func.func @packed(
    %table: memref<5x6xf32>, %ids: memref<3x2xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest packed out_of_bounds(assume) no_wrap
      : memref<5x6xf32>[memref<3x2xi64>] into memref<3xf32>
  return
}

// CHECK-LABEL: func @batched(
// CHECK: idx_rt.xpu range<i64>(%[[STARTS:[a-z0-9_]+]], 0, 5, 2)
// CHECK: idx_rt.xpu broadcast_add<i64>(%[[STARTS]], {{.*}}, %[[ROWS:[a-z0-9_]+]], [2, 1, 1], [2, 1, 3])
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, %[[ROWS]], {{.*}}, [10, 4], 6, 0)
func.func @batched(
    %table: memref<2x5x4xf32>, %ids: memref<2x3xi64>,
    %dest: memref<2x3x4xf32>) {
  idx.gather %table[%ids] into %dest axis(1) batch_dims(1)
      out_of_bounds(assume) no_wrap
      : memref<2x5x4xf32>[memref<2x3xi64>] into memref<2x3x4xf32>
  return
}

// CHECK-LABEL: func @empty(
func.func @empty(
    %table: memref<5x4xf32>, %ids: memref<0xi64>, %dest: memref<0x4xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<5x4xf32>[memref<0xi64>] into memref<0x4xf32>
  return
}
