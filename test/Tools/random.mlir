// DEFINE: %{gather} = idx-run %S/Inputs/gather.mlir 2>&1

// RUN: %{gather} | FileCheck %s -DROWS=16
// RUN: %{gather} --dynamic-extent=5 | FileCheck %s -DROWS=5
// Random indices stay within a table of any size.
// RUN: %{gather} --input=random:2x3 --input=random:100 | FileCheck %s -DROWS=100
// CHECK: output #0: [[ROWS]]x3xf32 = [

// RUN: %{gather} --seed=1 > %t.first
// RUN: %{gather} --seed=1 > %t.again
// RUN: %{gather} --seed=2 > %t.other
// RUN: diff %t.first %t.again
// RUN: not diff %t.first %t.other

// RUN: not %{gather} --input=random:2y3 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: error: input #0: '2y3' is not a shape like 2x3

// RUN: not %{gather} --input=random:-2x3 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: input #0: no array can have the type -2x3xf32

// RUN: not %{gather} --input=random:6 | FileCheck %s --check-prefix=RANK
// RANK: error: input #0 must have rank 2, but is 6xf32

// RUN: not %{gather} --input=random:2x4 | FileCheck %s --check-prefix=EXTENT
// EXTENT: error: argument #0 of 'rows' must have the extent 3 on axis 1, but has 4

// Random indices keep an op's promises, which here leave only one choice.
// RUN: idx-run %s | FileCheck %s --check-prefix=PROMISES
// PROMISES: output #0: 6xi32 = [0, 1, 2, 3, 4, 5]
func.func @main(%table: tensor<6xf32>, %ids: tensor<6xi32>) -> tensor<6xi32> {
  %0 = idx.gather %table[%ids] into %table sorted unique
      : tensor<6xf32>[tensor<6xi32>] into tensor<6xf32>
  return %ids : tensor<6xi32>
}
