// RUN: not idx-run %s 2>&1 | FileCheck %s

// CHECK: error: input #1 is promised to be unique, and cannot be made up from the 3 indices of one axis; pass a file
func.func @main(%updates: tensor<8xf32>, %i: tensor<8xi64>, %j: tensor<8xi64>,
    %dest: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = idx.scatter_add %updates into %dest[%i, %j] unique zero_init
      : tensor<8xf32> into tensor<3x3xf32>[tensor<8xi64>, tensor<8xi64>]
  return %0 : tensor<3x3xf32>
}
