// DEFINE: %{run} = idx-run %s 2>&1

// RUN: %{run} --input=-128 --input=1 --input=1e-2 --input=65504 | FileCheck %s
// CHECK: output #0: i8 = [-128]
// CHECK: output #1: i1 = [1]
// CHECK: output #2: f32 = [0.01]
// CHECK: output #3: f16 = [65504]

// RUN: not %{run} --input=128 | FileCheck %s --check-prefix=BAD -DTEXT=128 -DTYPE=i8
// RUN: not %{run} --input=1.5 | FileCheck %s --check-prefix=BAD -DTEXT=1.5 -DTYPE=i8
// RUN: not %{run} --input=0 --input=2 | FileCheck %s --check-prefix=BAD -DTEXT=2 -DTYPE=i1
// RUN: not %{run} --input=0 --input=0 --input=pi | FileCheck %s --check-prefix=BAD -DTEXT=pi -DTYPE=f32
// BAD: error: input #{{[0-2]}}: '[[TEXT]]' is not a number of type [[TYPE]]

func.func @main(%a: i8, %b: i1, %c: f32, %d: f16)
    -> (tensor<i8>, tensor<i1>, tensor<f32>, tensor<f16>) {
  %0 = tensor.from_elements %a : tensor<i8>
  %1 = tensor.from_elements %b : tensor<i1>
  %2 = tensor.from_elements %c : tensor<f32>
  %3 = tensor.from_elements %d : tensor<f16>
  return %0, %1, %2, %3 : tensor<i8>, tensor<i1>, tensor<f32>, tensor<f16>
}
