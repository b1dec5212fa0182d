// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.
// The lists are the shape, starts, ends and steps.

// CHECK-LABEL: func @normalized(
// CHECK-DAG: %[[GRAD:.*]] = memref.extract_aligned_pointer_as_index %arg0
// CHECK-DAG: %[[DEST:.*]] = memref.extract_aligned_pointer_as_index %arg1
// CHECK: idx_rt.xpu strided_slice_grad<f32>(%[[GRAD]], %[[DEST]], [5], [4], [1], [-2])
func.func @normalized(%grad: memref<2xf32>, %dest: memref<5xf32>) {
  idx.strided_slice_grad %grad into %dest[9:0:-2]
      : memref<2xf32> into memref<5xf32>
  return
}

// CHECK-LABEL: func @through_element_0(
// CHECK: idx_rt.xpu strided_slice_grad<f32>({{.*}}, [5], [4], [-1], [-1])
func.func @through_element_0(%grad: memref<5xf32>, %dest: memref<5xf32>) {
  idx.strided_slice_grad %grad into %dest[4:-6:-1]
      : memref<5xf32> into memref<5xf32>
  return
}

// CHECK-LABEL: func @whole_axes_merge(
// CHECK: idx_rt.xpu strided_slice_grad<f32>({{.*}}, [6, 5], [0, 1], [6, 3], [1, 1])
func.func @whole_axes_merge(
    %grad: memref<2x3x2xf32>, %dest: memref<2x3x5xf32>) {
  idx.strided_slice_grad %grad into %dest[1:3] axes [-1]
      : memref<2x3x2xf32> into memref<2x3x5xf32>
  return
}

// CHECK-LABEL: func @even(
// CHECK: %[[HALVES:.*]] = idx_rt.xpu alloc_l3_or_gm(96)
// CHECK: %[[SECOND:.*]] = arith.addi %[[HALVES]], %c48
// CHECK: idx_rt.xpu constant<f32>(%[[SECOND]], 12, 0)
// CHECK: idx_rt.xpu copy<f32>({{.*}}, %[[HALVES]], 12)
// CHECK: idx_rt.xpu transpose<f32>(%[[HALVES]], {{.*}}, [2, 12], [1, 0])
func.func @even(%grad: memref<3x4xf32>, %dest: memref<3x8xf32>) {
  idx.strided_slice_grad %grad into %dest[0::2] axes [-1]
      : memref<3x4xf32> into memref<3x8xf32>
  return
}

// CHECK-LABEL: func @odd(
// CHECK: idx_rt.xpu constant<f32>(%[[HALVES:[a-z0-9_]+]], 12, 0)
// CHECK: %[[SECOND:.*]] = arith.addi %[[HALVES]], %c48
// CHECK: idx_rt.xpu copy<f32>({{.*}}, %[[SECOND]], 12)
// CHECK: idx_rt.xpu transpose<f32>(%[[HALVES]], {{.*}}, [2, 12], [1, 0])
func.func @odd(%grad: memref<3x4xf32>, %dest: memref<3x8xf32>) {
  idx.strided_slice_grad %grad into %dest[1::2] axes [-1]
      : memref<3x4xf32> into memref<3x8xf32>
  return
}

// CHECK-LABEL: func @odd_extent(
// CHECK: idx_rt.xpu strided_slice_grad<f32>({{.*}}, [3, 7], [0, 0], [3, 7], [1, 2])
func.func @odd_extent(%grad: memref<3x4xf32>, %dest: memref<3x7xf32>) {
  idx.strided_slice_grad %grad into %dest[0::2] axes [-1]
      : memref<3x4xf32> into memref<3x7xf32>
  return
}

// The slice is empty, every other element, or neither.
// CHECK-LABEL: func @run_time(
// CHECK: idx_rt.shape_error {{.*}} must not be 0
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 8, 0)
// CHECK: else
// CHECK: idx_rt.xpu constant<f32>(
// CHECK: idx_rt.xpu copy<f32>(
// CHECK: idx_rt.xpu transpose<f32>(
// CHECK: else
// CHECK: idx_rt.xpu strided_slice_grad<f32>({{.*}}, [8], [{{.*}}], [{{.*}}], [{{.*}}])
func.func @run_time(%grad: memref<?xf32>, %dest: memref<8xf32>, %step: index) {
  idx.strided_slice_grad %grad into %dest[::%step]
      : memref<?xf32> into memref<8xf32>
  return
}

// CHECK-LABEL: func @empty(
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 5, 0)
func.func @empty(%grad: memref<0xf32>, %dest: memref<5xf32>) {
  idx.strided_slice_grad %grad into %dest[2:2]
      : memref<0xf32> into memref<5xf32>
  return
}

// CHECK-LABEL: func @rank_0(
// CHECK: idx_rt.xpu strided_slice_grad<f32>({{.*}}, [1], [0], [1], [1])
func.func @rank_0(%grad: memref<f32>, %dest: memref<f32>) {
  idx.strided_slice_grad %grad into %dest[]
      : memref<f32> into memref<f32>
  return
}
