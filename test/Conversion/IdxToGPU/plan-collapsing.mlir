// RUN: idx-opt %s --convert-idx-to-gpu=print-plan --verify-diagnostics -o /dev/null

// Neighboring axes merge when every operand steps through them as through one.

func.func @index_axes_and_row_axes(
    %table: memref<9x4x8xf32>, %ids: memref<2x3xi64>,
    %dest: memref<2x3x4x8xf32>) {
  // expected-remark @+1 {{dest: strategy = map, space = [6, 32],}}
  idx.gather %table[%ids] into %dest
      : memref<9x4x8xf32>[memref<2x3xi64>] into memref<2x3x4x8xf32>
  return
}

func.func @outer_axes(
    %table: memref<2x5x9x8xf32>, %ids: memref<3xi64>,
    %dest: memref<2x5x3x8xf32>) {
  // expected-remark @+1 {{space = [10, 3, 8],}}
  idx.gather %table[%ids] into %dest axis(2)
      : memref<2x5x9x8xf32>[memref<3xi64>] into memref<2x5x3x8xf32>
  return
}

func.func @unit_axes_vanish(
    %table: memref<1x9x1x8xf32>, %ids: memref<3x1xi64>,
    %dest: memref<1x3x1x1x8xf32>) {
  // expected-remark @+1 {{space = [3, 8],}}
  idx.gather %table[%ids] into %dest axis(1)
      : memref<1x9x1x8xf32>[memref<3x1xi64>] into memref<1x3x1x1x8xf32>
  return
}

func.func @padded_rows(
    %table: memref<9x4x8xf32, strided<[64, 16, 1]>>, %ids: memref<3xi64>,
    %dest: memref<3x4x8xf32>) {
  // expected-remark @+1 {{space = [3, 4, 8],}}
  idx.gather %table[%ids] into %dest
      : memref<9x4x8xf32, strided<[64, 16, 1]>>[memref<3xi64>] into memref<3x4x8xf32>
  return
}

func.func @broadcast_indices(
    %table: memref<9x9x8xf32>, %i: memref<2x1xi64>, %j: memref<3xi64>,
    %dest: memref<2x3x8xf32>) {
  // expected-remark @+1 {{space = [2, 3, 8],}}
  idx.gather %table[%i, %j] into %dest
      : memref<9x9x8xf32>[memref<2x1xi64>, memref<3xi64>] into memref<2x3x8xf32>
  return
}

func.func @same_shapes(
    %cond: memref<2x3x8xi1>, %grad: memref<2x3x8xf32>, %x: memref<2x3x8xf32>,
    %y: memref<2x3x8xf32>) {
  // expected-remark @+1 {{x_grad, y_grad: strategy = map, space = [48],}}
  idx.select_grad %cond, %grad
      x_grad(%x : memref<2x3x8xf32>)
      y_grad(%y : memref<2x3x8xf32>)
      : memref<2x3x8xi1>, memref<2x3x8xf32>
  return
}

func.func @broadcast_condition(
    %cond: memref<2x3x1xi1>, %grad: memref<2x3x8xf32>, %x: memref<2x3x8xf32>) {
  // expected-remark @+1 {{x_grad: strategy = map, space = [6, 8],}}
  idx.select_grad %cond, %grad
      x_grad(%x : memref<2x3x8xf32>)
      : memref<2x3x1xi1>, memref<2x3x8xf32>
  return
}

func.func @axes_around_a_slice(
    %grad: memref<2x3x5x4x8xf32>, %dest: memref<2x3x10x4x8xf32>) {
  // expected-remark @+1 {{space = [6, 10, 32],}}
  idx.strided_slice_grad %grad into %dest[::2] axes [2]
      : memref<2x3x5x4x8xf32> into memref<2x3x10x4x8xf32>
  return
}

func.func @dynamic_axes(%a: memref<?x?x4xf32>, %b: memref<?x?x4xf32>) {
  // expected-remark @+1 {{space = [?],}}
  memref.copy %a, %b : memref<?x?x4xf32> to memref<?x?x4xf32>
  return
}

func.func @sum_of_leading_axes(
    %cond: memref<6x5x8xi1>, %grad: memref<6x5x8xf32>, %x: memref<8xf32>) {
  // expected-remark @+1 {{x_grad: strategy = sum-columns, space = [30, 8],}}
  idx.select_grad %cond, %grad
      x_grad(%x : memref<8xf32>)
      : memref<6x5x8xi1>, memref<6x5x8xf32>
  return
}

func.func @sum_of_trailing_axes(
    %cond: memref<6x5x64xi1>, %grad: memref<6x5x64xf32>,
    %y: memref<6x1x1xf32>) {
  // expected-remark @+1 {{y_grad: strategy = sum-rows, space = [6, 320],}}
  idx.select_grad %cond, %grad
      y_grad(%y : memref<6x1x1xf32>)
      : memref<6x5x64xi1>, memref<6x5x64xf32>
  return
}
