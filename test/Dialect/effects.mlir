// RUN: idx-opt %s --canonicalize | FileCheck %s
// RUN: idx-opt %s --cse | FileCheck %s

// No result is used here. An op stays if it writes a memref or can report an
// index error.

// CHECK-LABEL: @gather_error(
// CHECK: idx.gather
func.func @gather_error(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @scatter_add_error(
// CHECK: idx.scatter_add
func.func @scatter_add_error(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @index_put_grad_error(
// CHECK-NEXT: idx.index_put_grad
func.func @index_put_grad_error(
    %grad: tensor<5xf32>, %ids: tensor<3xi64>, %x: tensor<5xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<5xf32>)
      accumulate
      : tensor<5xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @error_with_empty_rows(
// CHECK-NEXT: idx.gather
func.func @error_with_empty_rows(
    %table: tensor<5x0xf32>, %ids: tensor<3xi64>, %dest: tensor<3x0xf32>) {
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5x0xf32>[tensor<3xi64>] into tensor<3x0xf32>
  return
}

// CHECK-LABEL: @drop(
// CHECK-NEXT: return
func.func @drop(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @assume(
// CHECK-NEXT: return
func.func @assume(
    %updates: tensor<3xf32>, %ids: tensor<3xi64>, %dest: tensor<5xf32>) {
  %0 = idx.scatter_add %updates into %dest[%ids] out_of_bounds(assume)
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return
}

// CHECK-LABEL: @clamp(
// CHECK-NEXT: return
func.func @clamp(
    %table: tensor<5x?xf32>, %ids: tensor<3xi64>, %dest: tensor<3x?xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : tensor<5x?xf32>[tensor<3xi64>] into tensor<3x?xf32>
  return
}

// CHECK-LABEL: @clamp_to_an_empty_axis(
// CHECK: idx.gather
func.func @clamp_to_an_empty_axis(
    %table: tensor<0xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : tensor<0xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @clamp_to_a_dynamic_axis(
// CHECK: idx.gather
func.func @clamp_to_a_dynamic_axis(
    %table: tensor<?xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(clamp)
      : tensor<?xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// CHECK-LABEL: @mask(
// CHECK-NEXT: return
func.func @mask(%grad: tensor<5xf32>, %ids: tensor<5xi1>, %x: tensor<5xf32>) {
  %0 = idx.index_put_grad %grad[%ids]
      x_grad(%x : tensor<5xf32>)
      : tensor<5xf32>[tensor<5xi1>]
  return
}

// CHECK-LABEL: @mask_and_index(
// CHECK-NEXT: idx.index_put_grad
func.func @mask_and_index(
    %grad: tensor<5x5xf32>, %i: tensor<5xi1>, %j: tensor<3xi64>,
    %v: tensor<3xf32>) {
  %0 = idx.index_put_grad %grad[%i, %j]
      value_grad(%v : tensor<3xf32>)
      : tensor<5x5xf32>[tensor<5xi1>, tensor<3xi64>]
  return
}

// CHECK-LABEL: @strided_slice_grad(
// CHECK-NEXT: return
func.func @strided_slice_grad(%grad: tensor<3xf32>, %dest: tensor<5xf32>) {
  %0 = idx.strided_slice_grad %grad into %dest[::2]
      : tensor<3xf32> into tensor<5xf32>
  return
}

// CHECK-LABEL: @select_grad(
// CHECK-NEXT: return
func.func @select_grad(
    %cond: tensor<3xi1>, %grad: tensor<3xf32>, %x: tensor<3xf32>) {
  %0 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<3xf32>)
      : tensor<3xi1>, tensor<3xf32>
  return
}

// CHECK-LABEL: @gather_memrefs(
// CHECK-NEXT: idx.gather
func.func @gather_memrefs(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  idx.gather %table[%ids] into %dest out_of_bounds(drop)
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// CHECK-LABEL: @scatter_add_memrefs(
// CHECK-NEXT: idx.scatter_add
func.func @scatter_add_memrefs(
    %updates: memref<3xf32>, %ids: memref<3xi64>, %dest: memref<5xf32>) {
  idx.scatter_add %updates into %dest[%ids] out_of_bounds(drop)
      : memref<3xf32> into memref<5xf32>[memref<3xi64>]
  return
}

// CHECK-LABEL: @index_put_grad_memrefs(
// CHECK-NEXT: idx.index_put_grad
func.func @index_put_grad_memrefs(
    %grad: memref<5xf32>, %ids: memref<5xi1>, %v: memref<f32>) {
  idx.index_put_grad %grad[%ids]
      value_grad(%v : memref<f32>)
      : memref<5xf32>[memref<5xi1>]
  return
}

// CHECK-LABEL: @strided_slice_grad_memrefs(
// CHECK-NEXT: idx.strided_slice_grad
func.func @strided_slice_grad_memrefs(
    %grad: memref<3xf32>, %dest: memref<5xf32>) {
  idx.strided_slice_grad %grad into %dest[::2]
      : memref<3xf32> into memref<5xf32>
  return
}

// CHECK-LABEL: @select_grad_memrefs(
// CHECK-NEXT: idx.select_grad
func.func @select_grad_memrefs(
    %cond: memref<3xi1>, %grad: memref<3xf32>, %y: memref<3xf32>) {
  idx.select_grad %cond, %grad
      y_grad(%y : memref<3xf32>)
      : memref<3xi1>, memref<3xf32>
  return
}
