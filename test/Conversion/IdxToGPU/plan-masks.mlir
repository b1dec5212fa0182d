// RUN: idx-opt %s --convert-idx-to-gpu=print-plan -o /dev/null 2>&1 | FileCheck %s

// The gradient takes little memory, but the mask's positions pass 2^32.
// CHECK: remark: value_grad: {{.*}} vectorize = [8B/i64, 4B/i64]
!grad = memref<131072x65535xf32, strided<[0, 1]>>
func.func @large_mask(%grad: !grad, %mask: memref<131072x65535xi1>,
                      %value: memref<2xf32>) {
  idx.index_put_grad %grad[%mask] value_grad(%value : memref<2xf32>)
      : !grad[memref<131072x65535xi1>]
  return
}
