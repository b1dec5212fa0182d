// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse | %{check}
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse | %{check}

// Every operator call in the output is listed here.

// CHECK-LABEL: func @wrap(
// CHECK: idx_rt.xpu cast<i32, i64>({{.*}}, %[[IDS:[a-z0-9_]+]], 3)
// CHECK: idx_rt.xpu constant<i64>(%[[ZERO:[a-z0-9_]+]], 1, 0)
// CHECK: idx_rt.xpu broadcast_less_than<i64>(%[[IDS]], %[[ZERO]], %[[NEGATIVE:[a-z0-9_]+]], [3], [1])
// CHECK: idx_rt.xpu constant<i64>(%[[EXTENT:[a-z0-9_]+]], 1, 5)
// CHECK: idx_rt.xpu broadcast_add<i64>(%[[IDS]], %[[EXTENT]], %[[SHIFTED:[a-z0-9_]+]], [3], [1])
// CHECK: idx_rt.xpu select<i64>(%[[NEGATIVE]], %[[SHIFTED]], %[[IDS]], %[[ROWS:[a-z0-9_]+]], [3], [3])
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, %[[ROWS]],
func.func @wrap(
    %table: memref<5xf32>, %ids: memref<3xi32>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume)
      : memref<5xf32>[memref<3xi32>] into memref<3xf32>
  return
}

// CHECK-LABEL: func @clamp(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 1, 0)
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 3, 0)
// CHECK: idx_rt.xpu select<i64>(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 1, 5)
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu constant<i64>(%[[LAST:[a-z0-9_]+]], 3, 4)
// CHECK: idx_rt.xpu select<i64>({{.*}}, %[[LAST]], %[[ROWS:[a-z0-9_]+]], [3], [3])
// CHECK: idx_rt.xpu gather<f32, i64>({{.*}}, %[[ROWS]],
func.func @clamp(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(clamp) no_wrap
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// A negative index becomes the extent, so that one comparison finds all bad ones.
// CHECK-LABEL: func @drop(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 1, 0)
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 3, 5)
// CHECK: idx_rt.xpu select<i64>(
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 1, 5)
// CHECK: idx_rt.xpu broadcast_less_than<i64>({{.*}}, %[[VALID:[a-z0-9_]+]], [3], [1])
// CHECK: idx_rt.xpu nonzero_count(%[[VALID]],
// CHECK: %[[COUNT:.*]] = idx_rt.xpu download_word(
// None is valid, all are, or some are.
// CHECK: scf.if
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 3, 0)
// CHECK: scf.if
// CHECK: idx_rt.xpu gather<f32, i64>(
// CHECK: else
// CHECK: idx_rt.xpu nonzero_compute(%[[VALID]], %[[PLACES:[a-z0-9_]+]], [3], %[[COUNT]],
// CHECK: idx_rt.xpu gather<i64, i64>(
// CHECK: idx_rt.xpu constant<f32>({{.*}}, 3, 0)
// CHECK: idx_rt.xpu gather<f32, i64>(
// CHECK: idx_rt.xpu scatter_nd<f32, i64>({{.*}}, %[[PLACES]], [3, 1], [%[[COUNT]], 1], 1)
func.func @drop(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(drop) no_wrap
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// As `drop`, but the first bad index is fetched for the message.
// CHECK-LABEL: func @error(
// CHECK: idx_rt.xpu constant<i64>(
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu constant<i64>(
// CHECK: idx_rt.xpu select<i64>(
// CHECK: idx_rt.xpu constant<i64>(
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu nonzero_count(
// CHECK: idx_rt.xpu download_word(
// CHECK: scf.if
// CHECK: idx_rt.xpu constant<i64>({{.*}}, 1, 4)
// CHECK: idx_rt.xpu broadcast_less_than<i64>(
// CHECK: idx_rt.xpu nonzero_count(
// CHECK: idx_rt.xpu download_word(
// CHECK: idx_rt.xpu nonzero_compute(
// CHECK: idx_rt.xpu download_word(
// CHECK: %[[BAD:.*]] = idx_rt.xpu download_word(
// CHECK: idx_rt.index_error "{{.*}} is out of range {{.*}}"(%[[BAD]],
// CHECK: idx_rt.xpu constant<f32>(
// CHECK: idx_rt.xpu gather<f32, i64>(
// CHECK: idx_rt.xpu nonzero_compute(
// CHECK: idx_rt.xpu gather<i64, i64>(
// CHECK: idx_rt.xpu constant<f32>(
// CHECK: idx_rt.xpu gather<f32, i64>(
// CHECK: idx_rt.xpu scatter_nd<f32, i64>(
func.func @error(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest no_wrap
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}
