// DEFINE: %{check} = FileCheck %s --enable-var-scope \
// DEFINE:   --implicit-check-not="idx_rt.xpu {{[a-z_]+<|nonzero|download|upload}}"
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 --canonicalize --cse \
// RUN:   | %{check} --check-prefixes=CHECK,KL2
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl3 --canonicalize --cse \
// RUN:   | %{check} --check-prefixes=CHECK,KL3

// Every operator call in the output is listed here.
// Data that only moves is passed as a type that XDNN has.

// CHECK-LABEL: func @f64(
// CHECK: idx_rt.xpu gather<i64, i64>({{.*}}, [5, 4], 3, 0)
func.func @f64(
    %table: memref<5x4xf64>, %ids: memref<3xi64>, %dest: memref<3x4xf64>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xf64>[memref<3xi64>] into memref<3x4xf64>
  return
}

// CHECK-LABEL: func @complex(
// CHECK: idx_rt.xpu gather<i64, i64>({{.*}}, [5, 8], 3, 0)
func.func @complex(
    %table: memref<5x4xcomplex<f64>>, %ids: memref<3xi64>,
    %dest: memref<3x4xcomplex<f64>>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xcomplex<f64>>[memref<3xi64>] into memref<3x4xcomplex<f64>>
  return
}

// CHECK-LABEL: func @bf16(
// CHECK: idx_rt.xpu gather<f16, i64>({{.*}}, [5, 4], 3, 0)
func.func @bf16(
    %table: memref<5x4xbf16>, %ids: memref<3xi64>, %dest: memref<3x4xbf16>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xbf16>[memref<3xi64>] into memref<3x4xbf16>
  return
}

// CHECK-LABEL: func @bytes(
// CHECK: idx_rt.xpu gather<i8, i64>({{.*}}, [5, 4], 3, 0)
func.func @bytes(
    %table: memref<5x4xf8E5M2>, %ids: memref<3xi64>,
    %dest: memref<3x4xf8E5M2>) {
  idx.gather %table[%ids] into %dest out_of_bounds(assume) no_wrap
      : memref<5x4xf8E5M2>[memref<3xi64>] into memref<3x4xf8E5M2>
  return
}

// CHECK-LABEL: func @slice_of_i64(
// CHECK: idx_rt.xpu strided_slice_grad<i32>({{.*}}, [5, 2], [1, 0], [3, 2], [1, 1])
func.func @slice_of_i64(%grad: memref<2xi64>, %dest: memref<5xi64>) {
  idx.strided_slice_grad %grad into %dest[1:3]
      : memref<2xi64> into memref<5xi64>
  return
}

// Bytes are widened, and come back as the first of each four.
// CHECK-LABEL: func @slice_of_bytes(
// CHECK: idx_rt.xpu cast<i8, i32>({{.*}}, 2)
// CHECK: idx_rt.xpu strided_slice_grad<i32>({{.*}}, [5], [1], [3], [1])
// CHECK: idx_rt.xpu constant<i64>(%[[FIRST:[a-z0-9_]+]], 1, 0)
// CHECK: idx_rt.xpu gather<i8, i64>({{.*}}, %[[FIRST]], {{.*}}, [5, 4, 1], 1, 1)
func.func @slice_of_bytes(%grad: memref<2xi1>, %dest: memref<5xi1>) {
  idx.strided_slice_grad %grad into %dest[1:3]
      : memref<2xi1> into memref<5xi1>
  return
}

// CHECK-LABEL: func @sum_of_i16(
// CHECK-COUNT-2: idx_rt.xpu cast<i16, i32>(
// CHECK: idx_rt.xpu scatter_nd<i32, i64>({{.*}}, [5, 1], [3, 1], 0)
// CHECK: idx_rt.xpu constant<i64>(
// CHECK: idx_rt.xpu gather<f16, i64>({{.*}}, [5, 2, 1], 1, 1)
func.func @sum_of_i16(
    %updates: memref<3xi16>, %ids: memref<3xi64>, %dest: memref<5xi16>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(assume) no_wrap
      : memref<3xi16> into memref<5xi16>[memref<3xi64>]
  return
}

// CHECK-LABEL: func @store_of_halves(
// CHECK: idx_rt.xpu copy<f16>(
// CHECK: idx_rt.xpu constant<f16>(
// KL3: idx_rt.xpu scatter_nd<f16, i64>({{.*}}, 1)
// kl2 stores only row numbers, and gathers from the 5 old and 3 new rows.
// KL2-COUNT-2: idx_rt.xpu copy<f16>(
// KL2: idx_rt.xpu range<i64>(%[[OLD:[a-z0-9_]+]], 0, 1, 5)
// KL2: idx_rt.xpu range<i64>(%[[NEW:[a-z0-9_]+]], 5, 1, 3)
// KL2: idx_rt.xpu scatter_nd<i64, i64>(%[[NEW]], %[[OLD]], {{.*}}, [5, 1], [3, 1], 1)
// KL2: idx_rt.xpu gather<f16, i64>({{.*}}, %[[OLD]], {{.*}}, [8, 4], 5, 0)
func.func @store_of_halves(
    %grad: memref<5x4xf16>, %ids: memref<3xi64>, %x: memref<5x4xf16>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<5x4xf16>)
      out_of_bounds(assume) no_wrap : memref<5x4xf16>[memref<3xi64>]
  return
}
