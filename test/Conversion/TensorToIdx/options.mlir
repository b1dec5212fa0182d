// RUN: idx-opt %s --convert-tensor-to-idx="out-of-bounds=clamp raise-gradients=false" \
// RUN:   | FileCheck %s -DGATHER=clamp -DSCATTER=drop
// RUN: idx-opt %s --convert-tensor-to-idx="out-of-bounds=assume raise-gradients=false" \
// RUN:   | FileCheck %s -DGATHER=assume -DSCATTER=assume
// RUN: not idx-opt %s --convert-tensor-to-idx=out-of-bounds=wrap 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD

// BAD: out-of-bounds must be error, clamp, drop or assume, but is 'wrap'

!t = tensor<5xf32>
!r = tensor<3xf32>
!i = tensor<3x1xindex>

// CHECK: idx.gather {{.*}} out_of_bounds([[GATHER]])
// CHECK: idx.scatter {{.*}} out_of_bounds([[SCATTER]])
// CHECK: tensor.insert_slice
func.func @main(%t: !t, %ids: !i) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %0 = tensor.gather %t[%ids] gather_dims([0]) : (!t, !i) -> !r
  %1 = tensor.scatter %0 into %t[%ids] scatter_dims([0]) unique
      : (!r, !t, !i) -> !t
  %2 = tensor.insert_slice %0 into %zeros[0] [3] [1] : !r into !t
  return %1, %2 : !t, !t
}
