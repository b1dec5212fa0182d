// After the conversion, only MLIR's own tools are needed.

// RUN: idx-opt %s --convert-idx-to-linalg \
// RUN:   | mlir-opt --one-shot-bufferize=bufferize-function-boundaries \
// RUN:     --buffer-deallocation-pipeline --convert-bufferization-to-memref \
// RUN:     --convert-linalg-to-loops --expand-strided-metadata --lower-affine \
// RUN:     --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts -o %t
// RUN: mlir-runner %t --entry-point-result=f32 | FileCheck %s
// RUN: not --crash mlir-runner %t -e bad_index --entry-point-result=f32

!four = tensor<4xf32>
!ids = tensor<4xi64>

// Returns the decimal number that has these digits.
func.func private @number(%digits: !four) -> f32 {
  %zero = arith.constant 0.0 : f32
  %ten = arith.constant 10.0 : f32
  %number = affine.for %i = 0 to 4 iter_args(%high = %zero) -> f32 {
    %digit = tensor.extract %digits[%i] : !four
    %shifted = arith.mulf %high, %ten : f32
    %sum = arith.addf %shifted, %digit : f32
    affine.yield %sum : f32
  }
  return %number : f32
}

// CHECK: 2.034000e+03
func.func @main() -> f32 {
  %x = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !four
  %ids = arith.constant dense<[3, 0, -1, 1]> : !ids
  %shuffle = arith.constant dense<[1, 3, 0, 2]> : !ids
  %cond = arith.constant dense<[true, false, true, true]> : tensor<4xi1>
  %e = tensor.empty() : !four
  %o = tensor.empty() : tensor<2x4xi32>

  // [4, 1, 4, 2]
  %0 = idx.gather %x[%ids] into %e : !four[!ids] into !four
  // [2, 4, 3, 12]
  %order = idx.sort_indices [%ids] over [4] into %o : [!ids] into tensor<2x4xi32>
  %1 = idx.scatter_add %0 into %x[%ids] order(%order : tensor<2x4xi32>)
      : !four into !four[!ids]
  // [3, 2, 12, 4]
  %2 = idx.scatter %1 into %x[%shuffle] unique : !four into !four[!ids]
  // [4, 3, 4, 2]
  %3 = idx.index_put_grad %2[%ids] value_grad(%e : !four) : !four[!ids]
  // [2, 4, 3, 4]
  %4 = idx.strided_slice_grad %3 into %e[::-1] : !four into !four
  // [2, 0, 3, 4]
  %5 = idx.select_grad %cond, %4 x_grad(%e : !four) : tensor<4xi1>, !four
  %number = call @number(%5) : (!four) -> f32
  return %number : f32
}

func.func @bad_index() -> f32 {
  %x = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !four
  %ids = arith.constant dense<[0, 1, 4, 2]> : !ids
  %0 = idx.gather %x[%ids] into %x : !four[!ids] into !four
  %number = call @number(%0) : (!four) -> f32
  return %number : f32
}
