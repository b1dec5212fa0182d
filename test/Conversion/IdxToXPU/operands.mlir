// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.

// CHECK-LABEL: func @strided_table(
// CHECK: idx_rt.xpu range<i64>(%[[OFFSETS:[a-z0-9_]+]], 0, 2, 5)
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, %[[OFFSETS]], %[[DENSE:[a-z0-9_]+]], [9, 1], 5, 0)
// CHECK: idx_rt.xpu gather<f32, i64>(%[[DENSE]], {{.*}}, [5, 1], 3, 0)
func.func @strided_table(
    %table: memref<5xf32, strided<[2]>>, %ids: memref<3xi64>,
    %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5xf32, strided<[2]>>[memref<3xi64>] into memref<3xf32>
  return
}

// CHECK-LABEL: func @strided_dest(
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, %[[DENSE:[a-z0-9_]+]], [5, 1], 3, 0)
// CHECK: idx_rt.xpu range<i64>(%[[OFFSETS:[a-z0-9_]+]], 0, 2, 3)
// CHECK: idx_rt.xpu scatter_nd<f32, i64>(%[[DENSE]], {{.*}}, %[[OFFSETS]], [5, 1], [3, 1], 1)
func.func @strided_dest(
    %table: memref<5xf32>, %ids: memref<3xi64>,
    %dest: memref<3xf32, strided<[2]>>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5xf32>[memref<3xi64>] into memref<3xf32, strided<[2]>>
  return
}

// CHECK-LABEL: func @fill_and_copy(
// CHECK: idx_rt.xpu constant<f32>(%[[A:[a-z0-9_]+]], 6, 1065353216)
// CHECK: idx_rt.xpu copy<f32>(%[[A]], {{.*}}, 6)
func.func @fill_and_copy(%a: memref<6xf32>, %b: memref<6xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%a : memref<6xf32>)
  memref.copy %a, %b : memref<6xf32> to memref<6xf32>
  return
}

// CHECK-LABEL: func @on_the_host(
// CHECK: memref.alloc() {idx_rt.host}
// CHECK: idx_rt.xpu download({{.*}}, 24)
// CHECK: idx_rt.xpu download(%[[HOST_B:[a-z0-9_]+]], %[[B:[a-z0-9_]+]], 24)
// CHECK: linalg.exp {idx_rt.host}
// CHECK: idx_rt.xpu upload(%[[B]], %[[HOST_B]], 24)
// CHECK: memref.dealloc {{.*}} {idx_rt.host}
func.func @on_the_host(%a: memref<6xf32>, %b: memref<6xf32>) {
  linalg.exp ins(%a : memref<6xf32>) outs(%b : memref<6xf32>)
  return
}
