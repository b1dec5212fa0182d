// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.

!u = memref<3xf32>
!t = memref<5xf32>
!i = memref<3xi32>

// CHECK-LABEL: func @plain_sum(
// CHECK: idx_rt.xpu gather_grad<f32
func.func @plain_sum(%updates: !u, %ids: !i, %dest: !t) {
  idx.scatter_reduce sum %updates into %dest[%ids] no_wrap out_of_bounds(assume)
      zero_init exclude_self : !u into !t[!i]
  return
}

// CHECK-LABEL: func @sum_without_self(
// CHECK-COUNT-3: idx_rt.xpu download
// CHECK: idx.scatter_reduce sum {{.*}} exclude_self {idx_rt.host}
// CHECK: idx_rt.xpu upload({{.*}}, 20)
func.func @sum_without_self(%updates: !u, %ids: !i, %dest: !t) {
  idx.scatter_reduce sum %updates into %dest[%ids] exclude_self : !u into !t[!i]
  return
}

// CHECK-LABEL: func @max_with_arg(
// CHECK-COUNT-4: idx_rt.xpu download
// CHECK: idx.scatter_reduce max {{.*}} {idx_rt.host}
// CHECK: idx_rt.xpu upload({{.*}}, 20)
// CHECK: idx_rt.xpu upload({{.*}}, 40)
func.func @max_with_arg(%updates: !u, %ids: !i, %dest: !t, %at: memref<5xi64>) {
  idx.scatter_reduce max %updates into %dest[%ids] arg(%at : memref<5xi64>)
      : !u into !t[!i]
  return
}

// CHECK-LABEL: func @segments(
// CHECK-COUNT-2: idx_rt.xpu download
// CHECK: idx.segment_ids {{.*}} {idx_rt.host}
// CHECK: idx_rt.xpu upload({{.*}}, 40)
// CHECK-COUNT-3: idx_rt.xpu download
// CHECK: idx.segment_offsets {{.*}} {idx_rt.host}
// CHECK: idx_rt.xpu upload({{.*}}, 40)
// CHECK: idx_rt.xpu upload({{.*}}, 8)
func.func @segments(%given: !i, %dest: memref<5xi64>, %count: memref<i64>) {
  idx.segment_ids %given into %dest : !i into memref<5xi64>
  idx.segment_offsets %given into %dest, %count : !i into memref<5xi64>, memref<i64>
  return
}

// CHECK-LABEL: func @sum_to(
// CHECK: idx_rt.xpu copy<f32>({{.*}}, %[[TERMS:[a-z0-9_]+]], 12)
// CHECK: idx_rt.xpu reduce_sum<f32>(%[[TERMS]], {{.*}}, [3, 4, 1], [1])
func.func @sum_to(%source: memref<3x4xf32>, %dest: memref<3x1xf32>) {
  idx.sum_to %source into %dest : memref<3x4xf32> into memref<3x1xf32>
  return
}
