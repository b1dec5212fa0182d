// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.

// As integers, a NaN cannot leak even if XDNN multiplies.
// CHECK-LABEL: func @both(
// CHECK-DAG: %[[COND:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[X:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK-DAG: %[[Y:.*]] = memref.extract_aligned_pointer_as_index %arg3
// CHECK: idx_rt.xpu select_grad<i32>(%[[COND]], %[[GRAD]], %[[X]], %[[Y]], [6], [6])
func.func @both(
    %cond: memref<6xi1>, %grad: memref<6xf32>, %x: memref<6xf32>,
    %y: memref<6xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<6xf32>) y_grad(%y : memref<6xf32>)
      : memref<6xi1>, memref<6xf32>
  return
}

// CHECK-LABEL: func @only_y(
// CHECK-DAG: %[[COND:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[Y:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu select_grad<i32>(%[[COND]], %[[GRAD]], 0, %[[Y]], [6], [6])
func.func @only_y(
    %cond: memref<6xi1>, %grad: memref<6xf32>, %y: memref<6xf32>) {
  idx.select_grad %cond, %grad
      y_grad(%y : memref<6xf32>)
      : memref<6xi1>, memref<6xf32>
  return
}

// CHECK-LABEL: func @broadcast(
// CHECK: idx_rt.xpu broadcast<i8>({{.*}}, %[[COND:[a-z0-9_]+]], [3, 1, 1], [3, 4, 1])
// CHECK: idx_rt.xpu select_grad<i32>(%[[COND]], {{.*}}, %[[TERMS:[a-z0-9_]+]], [12], [12])
// CHECK: idx_rt.xpu reduce_sum<f32>(%[[TERMS]], {{.*}}, [1, 3, 4], [1])
func.func @broadcast(
    %cond: memref<3x1xi1>, %grad: memref<3x4xf32>, %x: memref<3x4xf32>,
    %y: memref<4xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<3x4xf32>) y_grad(%y : memref<4xf32>)
      : memref<3x1xi1>, memref<3x4xf32>
  return
}

// CHECK-LABEL: func @halves(
// CHECK-DAG: %[[COND:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK-DAG: %[[X:.*]] = memref.extract_aligned_pointer_as_index %arg2
// CHECK: idx_rt.xpu constant<f16>(%[[ZEROS:[a-z0-9_]+]], 6, 0)
// CHECK: idx_rt.xpu select<f16>(%[[COND]], %[[GRAD]], %[[ZEROS]], %[[TERMS:[a-z0-9_]+]], [6], [6])
// CHECK: idx_rt.xpu cast<f16, f32>(%[[TERMS]],
// CHECK: idx_rt.xpu reduce_sum<f32>({{.*}}, [1, 6, 1], [1])
// CHECK: idx_rt.xpu cast<f32, f16>({{.*}}, %[[X]], 1)
func.func @halves(%cond: memref<6xi1>, %grad: memref<6xf16>, %x: memref<f16>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<f16>)
      : memref<6xi1>, memref<6xf16>
  return
}

// CHECK-LABEL: func @empty(
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 1, 0)
func.func @empty(%cond: memref<0xi1>, %grad: memref<0xf32>, %x: memref<1xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<1xf32>)
      : memref<0xi1>, memref<0xf32>
  return
}
