// RUN: idx-run %s --target=cuda-sim --compare | FileCheck %s
// CHECK: cuda-sim matches reference

func.func @main(%offsets: tensor<9xi32>) -> tensor<40xi64> {
  %empty = tensor.empty() : tensor<40xi64>
  %ids = idx.segment_ids %offsets into %empty : tensor<9xi32> into tensor<40xi64>
  return %ids : tensor<40xi64>
}
