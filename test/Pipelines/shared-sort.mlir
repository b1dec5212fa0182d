// RUN: idx-opt %s --cse | FileCheck %s --check-prefix=CSE
// RUN: idx-opt %s --idx-lower-to-gpu | FileCheck %s --implicit-check-not=idx_rt.sort_rows

// CSE: %[[ORDER:.*]] = idx.sort_indices
// CSE-NOT: idx.sort_indices
// CSE-COUNT-2: order(%[[ORDER]] :

// CHECK: func.func @two_layers(
// CHECK: idx_rt.sort_rows
func.func @two_layers(%ids: tensor<9000xi64>, %a: tensor<9000x64xf32>,
    %b: tensor<9000x32xf32>) -> (tensor<500x64xf32>, tensor<500x32xf32>) {
  %init0 = tensor.empty() : tensor<2x9000xi32>
  %order0 = idx.sort_indices [%ids] over [500] into %init0
      : [tensor<9000xi64>] into tensor<2x9000xi32>
  %dest0 = tensor.empty() : tensor<500x64xf32>
  %0 = idx.scatter_add %a into %dest0[%ids] order(%order0 : tensor<2x9000xi32>)
      zero_init : tensor<9000x64xf32> into tensor<500x64xf32>[tensor<9000xi64>]

  %init1 = tensor.empty() : tensor<2x9000xi32>
  %order1 = idx.sort_indices [%ids] over [500] into %init1
      : [tensor<9000xi64>] into tensor<2x9000xi32>
  %dest1 = tensor.empty() : tensor<500x32xf32>
  %1 = idx.scatter_add %b into %dest1[%ids] order(%order1 : tensor<2x9000xi32>)
      zero_init : tensor<9000x32xf32> into tensor<500x32xf32>[tensor<9000xi64>]
  return %0, %1 : tensor<500x64xf32>, tensor<500x32xf32>
}
