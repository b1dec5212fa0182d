// RUN: idx-opt %s --convert-idx-to-gpu="max-vector-bytes=4" | FileCheck %s

// The sum's kernel writes the other gradient too.
// CHECK-LABEL: func.func @mask_token
// CHECK-NOT:     select_grad_map
// CHECK:         gpu.launch_func @idx_kernels::@select_grad_sum
// CHECK-NOT:     select_grad_map
func.func @mask_token(%cond: memref<64x1xi1>, %grad: memref<64x8xf32>,
                      %x: memref<64x8xf32>, %y: memref<8xf32>) {
  idx.select_grad %cond, %grad x_grad(%x : memref<64x8xf32>)
      y_grad(%y : memref<8xf32>) : memref<64x1xi1>, memref<64x8xf32>
  return
}

// CHECK-LABEL: func.func @wide_rows
// CHECK:         gpu.launch_func @idx_kernels::@index_put_grad_marks
// CHECK-NOT:     index_put_grad_direct
func.func @wide_rows(%grad: memref<64x8xf32>, %ids: memref<9xi64>,
                     %x: memref<64x8xf32>, %value: memref<9x8xf32>) {
  idx.index_put_grad %grad[%ids] x_grad(%x : memref<64x8xf32>)
      value_grad(%value : memref<9x8xf32>) : memref<64x8xf32>[memref<9xi64>]
  return
}

// CHECK-LABEL: func.func @narrow_rows
// CHECK-NOT:     index_put_grad_marks
// CHECK:         gpu.launch_func @idx_kernels::@index_put_grad_direct
func.func @narrow_rows(%grad: memref<64x7xf32>, %ids: memref<9xi64>,
                       %x: memref<64x7xf32>) {
  idx.index_put_grad %grad[%ids] x_grad(%x : memref<64x7xf32>)
      : memref<64x7xf32>[memref<9xi64>]
  return
}
