// RUN: idx-opt %s --convert-idx-to-gpu=max-vector-bytes=1 --canonicalize | FileCheck %s \
// RUN:   --implicit-check-not=gpu.launch_func --implicit-check-not=gpu.alloc \
// RUN:   --implicit-check-not=gpu.memset --implicit-check-not=gpu.memcpy \
// RUN:   --implicit-check-not=gpu.wait --implicit-check-not=idx_rt.nonzero

// With scalar accesses and static shapes a plan has one variant. All the work
// that each op queues is listed here.

// CHECK-LABEL: @gather(
// CHECK: gpu.launch_func @idx_kernels::@gather_map
func.func @gather(
    %table: memref<9x4xf32>, %ids: memref<3xi64>, %dest: memref<3x4xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<9x4xf32>[memref<3xi64>] into memref<3x4xf32>
  return
}

// CHECK-LABEL: @empty_result(
// CHECK-NEXT: return
func.func @empty_result(
    %table: memref<9x4xf32>, %ids: memref<0xi64>, %dest: memref<0x4xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<9x4xf32>[memref<0xi64>] into memref<0x4xf32>
  return
}

// CHECK-LABEL: @empty_rows_still_check_indices(
// CHECK: gpu.launch_func @idx_kernels::@gather_check
func.func @empty_rows_still_check_indices(
    %table: memref<9x0xf32>, %ids: memref<3xi64>, %dest: memref<3x0xf32>) {
  idx.gather %table[%ids] into %dest
      : memref<9x0xf32>[memref<3xi64>] into memref<3x0xf32>
  return
}

// CHECK-LABEL: @empty_rows_without_errors(
// CHECK-NEXT: return
func.func @empty_rows_without_errors(
    %table: memref<9x0xf32>, %ids: memref<3xi64>, %dest: memref<3x0xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : memref<9x0xf32>[memref<3xi64>] into memref<3x0xf32>
  return
}

// CHECK-LABEL: @slice_needs_no_fill(
// CHECK: gpu.launch_func @idx_kernels::@strided_slice_grad_map
func.func @slice_needs_no_fill(%grad: memref<4x3xf32>, %dest: memref<8x9xf32>) {
  idx.strided_slice_grad %grad into %dest[::2, 7:1:-2]
      : memref<4x3xf32> into memref<8x9xf32>
  return
}

// CHECK-LABEL: @both_selections_share_a_pass(
// CHECK: gpu.launch_func @idx_kernels::@select_grad_map
func.func @both_selections_share_a_pass(
    %cond: memref<8xi1>, %grad: memref<8xf32>, %x: memref<8xf32>,
    %y: memref<8xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<8xf32>)
      y_grad(%y : memref<8xf32>)
      : memref<8xi1>, memref<8xf32>
  return
}

// CHECK-LABEL: @one_selection(
// CHECK: gpu.launch_func @idx_kernels::@select_grad_map
func.func @one_selection(
    %cond: memref<8xi1>, %grad: memref<8xf32>, %y: memref<8xf32>) {
  idx.select_grad %cond, %grad
      y_grad(%y : memref<8xf32>)
      : memref<8xi1>, memref<8xf32>
  return
}

// CHECK-LABEL: @short_sum_needs_no_fill(
// CHECK: gpu.launch_func @idx_kernels::@select_grad_sum
func.func @short_sum_needs_no_fill(
    %cond: memref<4x8xi1>, %grad: memref<4x8xf32>, %x: memref<8xf32>) {
  idx.select_grad %cond, %grad
      x_grad(%x : memref<8xf32>)
      : memref<4x8xi1>, memref<4x8xf32>
  return
}

// CHECK-LABEL: @only_value_grad(
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_map
func.func @only_value_grad(
    %grad: memref<9x4xf32>, %ids: memref<3xi64>, %v: memref<3x4xf32>) {
  idx.index_put_grad %grad[%ids]
      value_grad(%v : memref<3x4xf32>)
      : memref<9x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @only_x_grad(
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_map
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_
func.func @only_x_grad(
    %grad: memref<9x4xf32>, %ids: memref<3xi64>, %x: memref<9x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<9x4xf32>)
      : memref<9x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @accumulate_copies_and_checks(
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_map
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_check
func.func @accumulate_copies_and_checks(
    %grad: memref<9x4xf32>, %ids: memref<3xi64>, %x: memref<9x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<9x4xf32>)
      accumulate
      : memref<9x4xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @one_mask_needs_no_list(
// CHECK: gpu.launch_func @idx_kernels::@index_put_grad_map
func.func @one_mask_needs_no_list(
    %grad: memref<9x4xf32>, %ids: memref<9xi1>, %x: memref<9x4xf32>) {
  idx.index_put_grad %grad[%ids]
      x_grad(%x : memref<9x4xf32>)
      : memref<9x4xf32>[memref<9xi1>]
  return
}

// CHECK-LABEL: @fill(
// CHECK: gpu.launch_func @idx_kernels::@fill_map
func.func @fill(%x: f32, %a: memref<8xf32>) {
  linalg.fill ins(%x : f32) outs(%a : memref<8xf32>)
  return
}
