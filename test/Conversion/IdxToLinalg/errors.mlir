// RUN: not idx-opt %s --idx-fuse --convert-idx-to-linalg 2>&1 | FileCheck %s

// CHECK: is what idx-fuse makes, which must not run before convert-idx-to-linalg
func.func @fused(%x: tensor<4xf32>, %ids: tensor<4xi64>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %0 = idx.gather %x[%ids] into %e : tensor<4xf32>[tensor<4xi64>] into tensor<4xf32>
  %1 = idx.scatter_add %0 into %e[%ids] zero_init
      : tensor<4xf32> into tensor<4xf32>[tensor<4xi64>]
  return %1 : tensor<4xf32>
}
