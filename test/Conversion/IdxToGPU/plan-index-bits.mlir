// RUN: idx-opt %s --convert-idx-to-gpu="print-plan max-vector-bytes=4" \
// RUN:   --verify-diagnostics -o /dev/null

func.func @just_below_2_to_the_31(
    %a: memref<2147483647xf32>, %b: memref<2147483647xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i32]}}
  memref.copy %a, %b : memref<2147483647xf32> to memref<2147483647xf32>
  return
}

func.func @exactly_2_to_the_31(
    %a: memref<2147483648xf32>, %b: memref<2147483648xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  memref.copy %a, %b : memref<2147483648xf32> to memref<2147483648xf32>
  return
}

func.func @product_is_0_in_32_bits(
    %a: memref<65536x65536xf32>, %b: memref<65536x65536xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  memref.copy %a, %b : memref<65536x65536xf32> to memref<65536x65536xf32>
  return
}

func.func @complex_parts_count(
    %a: memref<1073741824xcomplex<f32>>, %b: memref<1073741824xcomplex<f32>>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  memref.copy %a, %b
      : memref<1073741824xcomplex<f32>> to memref<1073741824xcomplex<f32>>
  return
}

func.func @dynamic(%a: memref<?xf32>, %b: memref<?xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i32, 4B/i64]}}
  memref.copy %a, %b : memref<?xf32> to memref<?xf32>
  return
}

func.func @few_elements_far_apart(
    %a: memref<3xf32, strided<[1073741824]>>,
    %b: memref<3xf32, strided<[1073741824]>>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  memref.copy %a, %b
      : memref<3xf32, strided<[1073741824]>> to memref<3xf32, strided<[1073741824]>>
  return
}

func.func @huge_table(
    %table: memref<16777216x128xf32>, %ids: memref<3xi64>,
    %dest: memref<3x128xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  idx.gather %table[%ids] into %dest
      : memref<16777216x128xf32>[memref<3xi64>] into memref<3x128xf32>
  return
}

func.func @huge_result(
    %table: memref<9x128xf32>, %ids: memref<16777216xi32>,
    %dest: memref<16777216x128xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i64]}}
  idx.gather %table[%ids] into %dest
      : memref<9x128xf32>[memref<16777216xi32>] into memref<16777216x128xf32>
  return
}

func.func @wide_indices_into_a_small_table(
    %table: memref<9x4xf32>, %ids: memref<3xi64>, %dest: memref<3x4xf32>) {
  // expected-remark @+1 {{vectorize = [4B/i32]}}
  idx.gather %table[%ids] into %dest
      : memref<9x4xf32>[memref<3xi64>] into memref<3x4xf32>
  return
}
