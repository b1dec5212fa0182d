// DEFINE: %{run} = idx-run %s --input=random --output=%t.npy 2>&1
// RUN: rm -f %t.npy
// RUN: not %{run} --input=5 | FileCheck %s -DINDEX=5
// RUN: not %{run} --input=-6 --target=cuda-sim | FileCheck %s -DINDEX=-6
// RUN: not %{run} --input=-6 --target=xpu-sim | FileCheck %s -DINDEX=-6
// RUN: %if gpu %{ not %{run} --input=5 --target=cuda | FileCheck %s -DINDEX=5 %}
// RUN: not test -e %t.npy

// RUN: %{run} --input=-5 --target=cuda-sim
// RUN: test -e %t.npy

func.func @main(%table: tensor<5xf32>, %i: i64) -> tensor<f32> {
  %index = tensor.empty() : tensor<i64>
  %ids = linalg.fill ins(%i : i64) outs(%index : tensor<i64>) -> tensor<i64>
  %init = tensor.empty() : tensor<f32>
  // CHECK-NOT: output #
  // CHECK: idx-run: error: {{.*}}index-error.mlir:[[#@LINE+2]]:8: 'idx.gather' op
  // CHECK-SAME: index [[INDEX]] is out of range for axis 0: the valid range is [-5, 5)
  %0 = idx.gather %table[%ids] into %init
      : tensor<5xf32>[tensor<i64>] into tensor<f32>
  return %0 : tensor<f32>
}
