// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.

// The zeros are stored, not added: scatter_nd ends in 1.
// CHECK-LABEL: func @both(
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[X:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu copy<f32>(%[[GRAD]], %[[X]], 20)
// CHECK: idx_rt.xpu gather<f32, i64>(%[[GRAD]], %[[IDS:[a-z0-9_]+]], {{.*}}, [5, 4], 3, 0)
// CHECK: idx_rt.xpu constant<f32>(%[[ZEROS:[a-z0-9_]+]], 12, 0)
// CHECK: idx_rt.xpu scatter_nd<f32, i64>(%[[ZEROS]], %[[X]], %[[IDS]], [5, 4], [3, 1], 1)
func.func @both(
    %grad: memref<5x4xf32>, %ids: memref<3xi64>, %x: memref<5x4xf32>,
    %value: memref<3x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5x4xf32>) value_grad(%value : memref<3x4xf32>)
      out_of_bounds(assume) no_wrap : memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @accumulate(
// CHECK: idx_rt.xpu copy<f32>({{.*}}, 20)
func.func @accumulate(
    %grad: memref<5x4xf32>, %ids: memref<3xi64>, %x: memref<5x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5x4xf32>)
      accumulate out_of_bounds(assume) no_wrap : memref<5x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @broadcast_value(
// CHECK: idx_rt.xpu cast<i32, i64>(
// CHECK: idx_rt.xpu concat<i64>(
// CHECK: idx_rt.xpu gather_nd<f32, i64>({{.*}}, %[[TERMS:[a-z0-9_]+]], [5, 4, 1], [3, 2])
// CHECK: idx_rt.xpu reduce_sum<f32>(%[[TERMS]], {{.*}}, [1, 3, 1], [1])
func.func @broadcast_value(
    %grad: memref<5x4xf32>, %i: memref<3xi32>, %j: memref<3xi64>,
    %value: memref<f32>) {
  idx.index_put_grad %grad[%i, %j]
      value_grad(%value : memref<f32>)
      out_of_bounds(assume) no_wrap : memref<5x4xf32>[memref<3xi32>, memref<3xi64>]
  return
}

// CHECK-LABEL: func @mask(
// CHECK: idx_rt.xpu nonzero_count(%[[MASK:[a-z0-9_]+]], {{.*}}, 20, %[[WORKSPACE:[a-z0-9_]+]])
// CHECK: %[[COUNT:.*]] = idx_rt.xpu download_word(
// CHECK: idx_rt.xpu copy<f32>(
// CHECK: scf.if
// CHECK: idx_rt.xpu nonzero_compute(%[[MASK]], %[[ROWS:[a-z0-9_]+]], [20], %[[COUNT]], %[[WORKSPACE]])
// CHECK: idx_rt.xpu constant<f32>({{.*}}, %[[COUNT]], 0)
// CHECK: idx_rt.xpu scatter_nd<f32, i64>({{.*}}, %[[ROWS]], [20, 1], [%[[COUNT]], 1], 1)
func.func @mask(
    %grad: memref<5x4xf32>, %ids: memref<5x4xi1>, %x: memref<5x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5x4xf32>)
      : memref<5x4xf32>[memref<5x4xi1>]
  return
}

// CHECK-LABEL: func @empty(
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[X:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu copy<f32>(%[[GRAD]], %[[X]], 20)
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 4, 0)
func.func @empty(
    %grad: memref<5x4xf32>, %ids: memref<0xi64>, %x: memref<5x4xf32>,
    %value: memref<4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5x4xf32>) value_grad(%value : memref<4xf32>)
      : memref<5x4xf32>[memref<0xi64>]
  return
}
