// RUN: idx-opt %s --split-input-file --idx-bufferize | FileCheck %s \
// RUN:   --implicit-check-not=tensor --implicit-check-not=memref.alloc \
// RUN:   --implicit-check-not=memref.copy --implicit-check-not=dealloc

// Every allocation, copy and deallocation in the output is listed here.

// CHECK-LABEL: @result_is_written_in_place(
// CHECK: %[[OUT:.*]] = memref.alloc(%arg2) : memref<?xf32>
// CHECK: idx.gather %arg0[%arg1] into %[[OUT]] out_of_bounds(drop) sorted {tag}
// CHECK-SAME: : memref<5xf32>[memref<?xi64>] into memref<?xf32>
// CHECK: return %[[OUT]]
func.func @result_is_written_in_place(%table: tensor<5xf32>, %ids: tensor<?xi64>,
    %n: index) -> tensor<?xf32> {
  %init = tensor.empty(%n) : tensor<?xf32>
  %0 = idx.gather %table[%ids] into %init out_of_bounds(drop) sorted {tag}
      : tensor<5xf32>[tensor<?xi64>] into tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @read_only_argument_is_copied(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: memref.copy %arg2, %[[OUT]]
// CHECK: idx.scatter_add %arg0 into %[[OUT]][%arg1]
// CHECK: return %[[OUT]]
func.func @read_only_argument_is_copied(%updates: tensor<3xf32>,
    %ids: tensor<3xi64>, %dest: tensor<5xf32>) -> tensor<5xf32> {
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return %0 : tensor<5xf32>
}

// -----

// CHECK-LABEL: @writable_argument_is_updated(
// CHECK: idx.scatter_add %arg0 into %arg2[%arg1]
// CHECK: return %arg2
func.func @writable_argument_is_updated(%updates: tensor<3xf32>,
    %ids: tensor<3xi64>, %dest: tensor<5xf32> {bufferization.writable = true})
    -> tensor<5xf32> {
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return %0 : tensor<5xf32>
}

// -----

// CHECK-LABEL: @zero_init_needs_no_copy(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: idx.scatter_add %arg0 into %[[OUT]][%arg1] zero_init
func.func @zero_init_needs_no_copy(%updates: tensor<3xf32>, %ids: tensor<3xi64>,
    %dest: tensor<5xf32>) -> tensor<5xf32> {
  %0 = idx.scatter_add %updates into %dest[%ids] zero_init
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return %0 : tensor<5xf32>
}

// -----

// CHECK-LABEL: @overwritten_destination_needs_no_copy(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: idx.strided_slice_grad %arg0 into %[[OUT]][%arg2::2]
func.func @overwritten_destination_needs_no_copy(%grad: tensor<3xf32>,
    %dest: tensor<6xf32>, %start: index) -> tensor<6xf32> {
  %0 = idx.strided_slice_grad %grad into %dest[%start::2]
      : tensor<3xf32> into tensor<6xf32>
  return %0 : tensor<6xf32>
}

// -----

// CHECK-LABEL: @old_value_is_read_later(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: memref.copy %arg2, %[[OUT]]
// CHECK: idx.scatter_add %arg0 into %[[OUT]][%arg1]
// CHECK: memref.load %arg2
func.func @old_value_is_read_later(%updates: tensor<3xf32>, %ids: tensor<3xi64>,
    %dest: tensor<5xf32> {bufferization.writable = true}, %i: index)
    -> (tensor<5xf32>, f32) {
  %0 = idx.scatter_add %updates into %dest[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  %old = tensor.extract %dest[%i] : tensor<5xf32>
  return %0, %old : tensor<5xf32>, f32
}

// -----

// CHECK-LABEL: @destination_is_the_table(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: idx.gather %arg0[%arg1] into %[[OUT]]
func.func @destination_is_the_table(
    %table: tensor<3xf32> {bufferization.writable = true}, %ids: tensor<3xi64>)
    -> tensor<3xf32> {
  %0 = idx.gather %table[%ids] into %table
      : tensor<3xf32>[tensor<3xi64>] into tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// CHECK-LABEL: @one_empty_for_two_destinations(
// CHECK-COUNT-2: memref.alloc
// CHECK: idx.select_grad {{.*}} x_grad(%[[X:[a-z_0-9]+]] {{.*}} y_grad(%[[Y:[a-z_0-9]+]]
// CHECK: return %[[X]], %[[Y]]
func.func @one_empty_for_two_destinations(%cond: tensor<3xi1>,
    %grad: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %init = tensor.empty() : tensor<3xf32>
  %x, %y = idx.select_grad %cond, %grad
      x_grad(%init : tensor<3xf32>) y_grad(%init : tensor<3xf32>)
      : tensor<3xi1>, tensor<3xf32>
  return %x, %y : tensor<3xf32>, tensor<3xf32>
}

// -----

// CHECK-LABEL: @temporary_is_freed(
// CHECK: %[[TEMPORARY:.*]] = memref.alloc() : memref<3xf32>
// CHECK: %[[OUT:.*]] = memref.alloc() : memref<6xf32>
// CHECK: idx.strided_slice_grad %[[TEMPORARY]] into %[[OUT]]
// CHECK: memref.dealloc %[[TEMPORARY]]
// CHECK: return %[[OUT]]
func.func @temporary_is_freed(%grad: tensor<5xf32>, %ids: tensor<3xi64>)
    -> tensor<6xf32> {
  %small = tensor.empty() : tensor<3xf32>
  %0 = idx.index_put_grad %grad[%ids] value_grad(%small : tensor<3xf32>)
      : tensor<5xf32>[tensor<3xi64>]
  %large = tensor.empty() : tensor<6xf32>
  %1 = idx.strided_slice_grad %0 into %large[::2]
      : tensor<3xf32> into tensor<6xf32>
  return %1 : tensor<6xf32>
}

// -----

// The caller owns each result.
// CHECK-LABEL: @returned_argument_is_copied(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[OUT]]
// CHECK: return %[[OUT]]
func.func @returned_argument_is_copied(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----

// CHECK-LABEL: @splat_becomes_a_fill(
// CHECK: %[[OUT:.*]] = memref.alloc
// CHECK: linalg.fill {{.*}} outs(%[[OUT]]
// CHECK: idx.scatter_add %arg0 into %[[OUT]]
func.func @splat_becomes_a_fill(%updates: tensor<3xf32>, %ids: tensor<3xi64>)
    -> tensor<5xf32> {
  %ones = arith.constant dense<1.0> : tensor<5xf32>
  %0 = idx.scatter_add %updates into %ones[%ids]
      : tensor<3xf32> into tensor<5xf32>[tensor<3xi64>]
  return %0 : tensor<5xf32>
}

// -----

// CHECK-LABEL: @layout_is_kept(
// CHECK: idx.gather {{.*}} : memref<5xf32, strided<[?], offset: ?>>[memref<3xi64>]
func.func @layout_is_kept(
    %table: tensor<5xf32> {bufferization.buffer_layout = strided<[?], offset: ?>},
    %ids: tensor<3xi64>, %dest: tensor<3xf32> {bufferization.writable = true})
    -> tensor<3xf32> {
  %0 = idx.gather %table[%ids] into %dest
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return %0 : tensor<3xf32>
}

// -----

// A function without tensors gets neither a deallocation nor a copy of the
// argument that it returns, even beside one with tensors.
// CHECK-LABEL: @only_memrefs(
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: idx.gather
// CHECK-NEXT: return %arg0
func.func @only_memrefs(%table: memref<5xf32>, %ids: memref<3xi64>)
    -> memref<5xf32> {
  %dest = memref.alloc() : memref<3xf32>
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return %table : memref<5xf32>
}

// CHECK-LABEL: @neighbor(%arg0: memref<3xf32>
func.func @neighbor(%x: tensor<3xf32>) {
  return
}

// -----

!t = tensor<4xf32>

// CHECK-LABEL: func private @reverse
// CHECK-NEXT: memref.alloc
func.func private @reverse(%x: !t) -> !t {
  %init = tensor.empty() : !t
  %0 = idx.strided_slice_grad %x into %init[::-1] : !t into !t
  return %0 : !t
}

// CHECK-LABEL: @freed_after_last_use
// CHECK-NEXT: %[[A:.*]] = memref.alloc
// CHECK-NEXT: idx.gather {{.*}} into %[[A]]
// CHECK-NEXT: %[[B:.*]] = call @reverse(%[[A]])
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: %[[C:.*]] = memref.alloc
// CHECK-NEXT: idx.gather %[[B]]{{.*}} into %[[C]]
// CHECK-NEXT: memref.dealloc %[[B]]
// CHECK-NEXT: return %[[C]]
func.func @freed_after_last_use(%x: !t, %ids: tensor<4xi64>) -> !t {
  %init = tensor.empty() : !t
  %a = idx.gather %x[%ids] into %init : !t[tensor<4xi64>] into !t
  %b = call @reverse(%a) : (!t) -> !t
  %c = idx.gather %b[%ids] into %init : !t[tensor<4xi64>] into !t
  return %c : !t
}
