// DEFINE: %{run} = idx-run %s 2>&1

// RUN: %{run} --input=-128 --input=1 --input=1e-2 --input=65504 | FileCheck %s
// CHECK: output #0: i8 = [-128]
// CHECK: output #1: i1 = [1]
// CHECK: output #2: f32 = [0.01]
// CHECK: output #3: f16 = [65504]

// The ends of each range are numbers, and so is what only rounds to one.
// RUN: %{run} --input=127 --input=0 --input=1e-45 --input=-65519 | FileCheck %s --check-prefix=ENDS
// ENDS: f32 = [1.4013e-45]
// ENDS: f16 = [-65504]
// RUN: %{run} --input=0 --input=0 --input=-inf --input=-0e-999 | FileCheck %s --check-prefix=SPECIAL
// SPECIAL: f32 = [-inf]
// SPECIAL: f16 = [-0]

// RUN: not %{run} --input= | FileCheck %s --check-prefix=BAD -DTEXT= -DTYPE=i8
// RUN: not %{run} --input=0 --input=0 --input= | FileCheck %s --check-prefix=BAD -DTEXT= -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=1,5 | FileCheck %s --check-prefix=BAD -DTEXT=1,5 -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=4e38 | FileCheck %s --check-prefix=BAD -DTEXT=4e38 -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=1e999 | FileCheck %s --check-prefix=BAD -DTEXT=1e999 -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=7e-46 | FileCheck %s --check-prefix=BAD -DTEXT=7e-46 -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=1e-999 | FileCheck %s --check-prefix=BAD -DTEXT=1e-999 -DTYPE=f32
// RUN: not %{run} --input=0 --input=0 --input=0 --input=65520 | FileCheck %s --check-prefix=HALF
// HALF: '65520' is not a number of type f16, whose magnitudes other than 0 and inf are from 5.96e-08 to 6.5504e+04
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
