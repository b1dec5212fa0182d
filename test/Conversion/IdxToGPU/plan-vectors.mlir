// RUN: idx-opt %s --convert-idx-to-gpu=print-plan --verify-diagnostics -o /dev/null

// An argument's alignment is not known before the call, so each width that the
// rows allow gets a variant.

func.func @rows_of_16_bytes(
    %table: memref<9x4xf32>, %ids: memref<3xi64>, %dest: memref<3x4xf32>) {
  // expected-remark @+1 {{vectorize = [16B/i32, 8B/i32, 4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x4xf32>[memref<3xi64>] into memref<3x4xf32>
  return
}

func.func @rows_of_24_bytes(
    %table: memref<9x6xf32>, %ids: memref<3xi64>, %dest: memref<3x6xf32>) {
  // expected-remark @+1 {{vectorize = [8B/i32, 4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x6xf32>[memref<3xi64>] into memref<3x6xf32>
  return
}

func.func @odd_rows(
    %table: memref<9x7xf32>, %ids: memref<3xi64>, %dest: memref<3x7xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x7xf32>[memref<3xi64>] into memref<3x7xf32>
  return
}

func.func @f16(
    %table: memref<9x8xf16>, %ids: memref<3xi64>, %dest: memref<3x8xf16>) {
  // expected-remark @+1 {{vectorize = [16B/i32, 8B/i32, 4B/i32, 2B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x8xf16>[memref<3xi64>] into memref<3x8xf16>
  return
}

func.func @i8(
    %table: memref<9x16xi8>, %ids: memref<3xi64>, %dest: memref<3x16xi8>) {
  // expected-remark @+1 {{vectorize = [16B/i32, 8B/i32, 4B/i32, 2B/i32, 1B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x16xi8>[memref<3xi64>] into memref<3x16xi8>
  return
}

func.func @f64(
    %table: memref<9x2xf64>, %ids: memref<3xi64>, %dest: memref<3x2xf64>) {
  // expected-remark @+1 {{vectorize = [16B/i32, 8B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x2xf64>[memref<3xi64>] into memref<3x2xf64>
  return
}

func.func @complex(
    %table: memref<9x3xcomplex<f32>>, %ids: memref<3xi64>,
    %dest: memref<3x3xcomplex<f32>>) {
  // expected-remark @+1 {{vectorize = [8B/i32, 4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x3xcomplex<f32>>[memref<3xi64>] into memref<3x3xcomplex<f32>>
  return
}

func.func @row_stride_limits_the_width(
    %table: memref<9x8xf32, strided<[10, 1]>>, %ids: memref<3xi64>,
    %dest: memref<3x8xf32>) {
  // expected-remark @+1 {{vectorize = [8B/i32, 4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x8xf32, strided<[10, 1]>>[memref<3xi64>] into memref<3x8xf32>
  return
}

// Each lane is loaded by itself, and the store is still wide.
func.func @gaps_in_the_table(
    %table: memref<9x8xf32, strided<[16, 2]>>, %ids: memref<3xi64>,
    %dest: memref<3x8xf32>) {
  // expected-remark @+1 {{vectorize = [16B/i32, 8B/i32, 4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x8xf32, strided<[16, 2]>>[memref<3xi64>] into memref<3x8xf32>
  return
}

func.func @dynamic_rows(
    %table: memref<9x?xf64>, %ids: memref<3xi64>, %dest: memref<3x?xf64>) {
  // expected-remark @+2 {{vectorize = [16B/i32, 8B/i32, 16B/i64, 8B/i64]}}
  // expected-remark @+1 {{strategy = check}}
  idx.gather %table[%ids] into %dest
      : memref<9x?xf64>[memref<3xi64>] into memref<3x?xf64>
  return
}

func.func @allocations_are_aligned(%ids: memref<3xi64>) {
  %table = memref.alloc() : memref<9x4xf32>
  %dest = memref.alloc() : memref<3x4xf32>
  // expected-remark @+1 {{vectorize = [16B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x4xf32>[memref<3xi64>] into memref<3x4xf32>
  return
}
