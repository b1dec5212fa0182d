// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --mlir-print-op-generic | idx-opt | FileCheck %s

// CHECK-LABEL: @constants(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[1:7:2]
// CHECK-SAME: : tensor<3x4xf32> into tensor<8x4xf32>
func.func @constants(%grad: tensor<3x4xf32>, %dest: tensor<8x4xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[1:7:2]
      : tensor<3x4xf32> into tensor<8x4xf32>
  return
}

// CHECK-LABEL: @bounds_left_out(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[:, 2:, :2, ::3]
// CHECK-SAME: : tensor<8x6x2x3xf32> into tensor<8x8x8x8xf32>
func.func @bounds_left_out(
    %grad: tensor<8x6x2x3xf32>, %dest: tensor<8x8x8x8xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[:, 2:, :2, ::3]
      : tensor<8x6x2x3xf32> into tensor<8x8x8x8xf32>
  return
}

// CHECK-LABEL: @trailing_colon(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[:, 1:]
// CHECK-SAME: : tensor<8x7xf32>
func.func @trailing_colon(%grad: tensor<8x7xf32>, %dest: tensor<8x8xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[::, 1::]
      : tensor<8x7xf32> into tensor<8x8xf32>
  return
}

// CHECK-LABEL: @negative(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[-2:-7:-2] axes [-1]
// CHECK-SAME: : tensor<4x3xi1> into tensor<4x8xi1>
func.func @negative(%grad: tensor<4x3xi1>, %dest: tensor<4x8xi1>) {
  %0 = idx.strided_slice_grad %grad into %dest[-2:-7:-2] axes [-1]
      : tensor<4x3xi1> into tensor<4x8xi1>
  return
}

// CHECK-LABEL: @operands(
// CHECK-NEXT: idx.strided_slice_grad %arg0 into %arg1[%arg2:%arg3, 1::%arg4]
// CHECK-SAME: : memref<?x?xf16> into memref<?x8xf16>
func.func @operands(
    %grad: memref<?x?xf16>, %dest: memref<?x8xf16>, %a: index, %b: index,
    %c: index) {
  idx.strided_slice_grad %grad into %dest[%a:%b, 1::%c]
      : memref<?x?xf16> into memref<?x8xf16>
  return
}

// CHECK-LABEL: @squeeze(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[-1:] axes [1] squeeze [-1]
// CHECK-SAME: : tensor<4xf8E4M3FN> into tensor<4x8xf8E4M3FN>
func.func @squeeze(%grad: tensor<4xf8E4M3FN>, %dest: tensor<4x8xf8E4M3FN>) {
  %0 = idx.strided_slice_grad %grad into %dest[-1:] axes [1] squeeze [-1]
      : tensor<4xf8E4M3FN> into tensor<4x8xf8E4M3FN>
  return
}

// CHECK-LABEL: @no_slices(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[]
// CHECK-SAME: : tensor<f32> into tensor<f32>
func.func @no_slices(%grad: tensor<f32>, %dest: tensor<f32>) {
  %0 = idx.strided_slice_grad %grad into %dest[] : tensor<f32> into tensor<f32>
  return
}

// CHECK-LABEL: @empty_slice(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[5:2]
// CHECK-SAME: : tensor<0xf32> into tensor<8xf32>
func.func @empty_slice(%grad: tensor<0xf32>, %dest: tensor<8xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[5:2]
      : tensor<0xf32> into tensor<8xf32>
  return
}

// CHECK-LABEL: @bounds_beyond_the_extent(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[-100:100]
// CHECK-SAME: : tensor<8xf32> into tensor<8xf32>
func.func @bounds_beyond_the_extent(
    %grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[-100:100]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// CHECK-LABEL: @huge_bounds_saturate(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg1[-9223372036854775807:9223372036854775807]
// CHECK-SAME: : tensor<8xf32>
func.func @huge_bounds_saturate(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[-9223372036854775808:99999999999999999999]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// CHECK-LABEL: @generic(
// CHECK-NEXT: %0 = idx.strided_slice_grad %arg0 into %arg2[1:%arg1:2]
// CHECK-SAME: : tensor<?xf32> into tensor<8xf32>
func.func @generic(%grad: tensor<?xf32>, %end: index, %dest: tensor<8xf32>) {
  %0 = "idx.strided_slice_grad"(%grad, %end, %dest)
      <{slices = [#idx.slice<1:?:2>]}>
      : (tensor<?xf32>, index, tensor<8xf32>) -> tensor<8xf32>
  return
}
