// RUN: idx-opt %s -o %t.before
// RUN: idx-opt %s --idx-fuse | diff %t.before -

// The pass changes nothing here. Each function is named for the reason.

!vec = tensor<4xf32>
!square = tensor<4x4xf32>
!ids = tensor<4xi64>
#same = affine_map<(i) -> (i)>

func.func @result_is_also_returned(%x: !vec, %ids: !ids) -> (!vec, !vec) {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1 = linalg.exp ins(%0 : !vec) outs(%x : !vec) -> !vec
  return %0, %1 : !vec, !vec
}

func.func @two_readers(%x: !vec, %ids: !ids) -> (!vec, !vec) {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1 = linalg.exp ins(%0 : !vec) outs(%x : !vec) -> !vec
  %2 = idx.scatter_add %0 into %x[%ids] : !vec into !vec[!ids]
  return %1, %2 : !vec, !vec
}

// The gather's errors must not depend on the condition.
func.func @reader_in_another_block(%x: !vec, %ids: !ids, %cond: i1) -> !vec {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1 = scf.if %cond -> !vec {
    %2 = linalg.exp ins(%0 : !vec) outs(%x : !vec) -> !vec
    scf.yield %2 : !vec
  } else {
    scf.yield %x : !vec
  }
  return %1 : !vec
}

func.func @reader_broadcasts(%x: !vec, %ids: !ids, %dest: !square) -> !square {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1 = linalg.broadcast ins(%0 : !vec) outs(%dest : !square) dimensions = [0]
  return %1 : !square
}

func.func @reader_transposes(%x: !square, %ids: !ids) -> !square {
  %0 = idx.gather %x[%ids] into %x : !square[!ids] into !square
  %1 = linalg.transpose ins(%0 : !square) outs(%x : !square) permutation = [1, 0]
  return %1 : !square
}

func.func @reader_reduces(%x: !square, %ids: !ids, %dest: !vec) -> !vec {
  %0 = idx.gather %x[%ids] into %x : !square[!ids] into !square
  %1 = linalg.reduce { arith.addf } ins(%0 : !square) outs(%dest : !vec) dimensions = [1]
  return %1 : !vec
}

func.func @reader_has_two_results(%x: !vec, %ids: !ids) -> (!vec, !vec) {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1:2 = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%0 : !vec) outs(%x, %x : !vec, !vec) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    linalg.yield %a, %a : f32, f32
  } -> (!vec, !vec)
  return %1#0, %1#1 : !vec, !vec
}

func.func @body_is_not_arithmetic(%x: !vec, %at: tensor<4xindex>, %ids: !ids) -> !vec {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%at : tensor<4xindex>) outs(%x : !vec) {
  ^bb0(%i: index, %old: f32):
    %element = tensor.extract %x[%i] : !vec
    linalg.yield %element : f32
  } -> !vec
  %1 = idx.scatter_add %0 into %x[%ids] : !vec into !vec[!ids]
  return %1 : !vec
}

!complex = tensor<4xcomplex<f32>>
func.func @elements_are_complex(%x: !complex, %ids: !ids) -> !complex {
  %0 = idx.gather %x[%ids] into %x : !complex[!ids] into !complex
  %1 = linalg.copy ins(%0 : !complex) outs(%x : !complex) -> !complex
  return %1 : !complex
}

func.func @producer_reads_its_destination(%x: !vec, %ids: !ids) -> !vec {
  %0 = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%x : !vec) {
  ^bb0(%old: f32):
    %new = arith.negf %old : f32
    linalg.yield %new : f32
  } -> !vec
  %1 = idx.scatter_add %0 into %x[%ids] : !vec into !vec[!ids]
  return %1 : !vec
}

func.func @read_as_table_index_or_destination(%x: !vec, %ids: !ids) -> !vec {
  %table = linalg.exp ins(%x : !vec) outs(%x : !vec) -> !vec
  %index = idx.gather %ids[%ids] into %ids : !ids[!ids] into !ids
  %dest = idx.gather %table[%ids] into %x : !vec[!ids] into !vec
  %0 = idx.scatter_add %x into %dest[%index] : !vec into !vec[!ids]
  return %0 : !vec
}

func.func @select_grad_sums(%cond: tensor<4xi1>, %grad: !square, %row: tensor<1x4xf32>)
    -> (!square, tensor<1x4xf32>) {
  %x, %y = idx.select_grad %cond, %grad x_grad(%grad : !square)
      y_grad(%row : tensor<1x4xf32>) : tensor<4xi1>, !square
  %0 = linalg.exp ins(%y : tensor<1x4xf32>) outs(%row : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %x, %0 : !square, tensor<1x4xf32>
}

!any = tensor<?xf32>
func.func @select_grad_may_sum(%cond: tensor<i1>, %grad: !any, %dest: !any) -> !any {
  %x = idx.select_grad %cond, %grad x_grad(%dest : !any) : tensor<i1>, !any
  %0 = linalg.exp ins(%x : !any) outs(%dest : !any) -> !any
  return %0 : !any
}

func.func @value_grad_sums(%grad: !square, %ids: !ids, %row: !vec) -> !vec {
  %value = idx.index_put_grad %grad[%ids] value_grad(%row : !vec) : !square[!ids]
  %0 = linalg.exp ins(%value : !vec) outs(%row : !vec) -> !vec
  return %0 : !vec
}

func.func @value_grad_has_a_mask(%grad: !vec, %mask: tensor<4xi1>) -> !vec {
  %value = idx.index_put_grad %grad[%mask] value_grad(%grad : !vec) : !vec[tensor<4xi1>]
  %0 = linalg.exp ins(%value : !vec) outs(%grad : !vec) -> !vec
  return %0 : !vec
}

func.func @added_scatter_is_not_into_zeros(%x: !vec, %ids: !ids, %old: !vec) -> !vec {
  %0 = idx.scatter_add %x into %x[%ids] : !vec into !vec[!ids]
  %1 = linalg.add ins(%old, %0 : !vec, !vec) outs(%old : !vec) -> !vec
  return %1 : !vec
}

func.func @scatter_is_subtracted(%x: !vec, %ids: !ids, %old: !vec) -> !vec {
  %0 = idx.scatter_add %x into %x[%ids] zero_init : !vec into !vec[!ids]
  %1 = linalg.sub ins(%old, %0 : !vec, !vec) outs(%old : !vec) -> !vec
  return %1 : !vec
}

func.func @scatter_is_added_to_itself(%x: !vec, %ids: !ids) -> !vec {
  %0 = idx.scatter_add %x into %x[%ids] zero_init : !vec into !vec[!ids]
  %1 = linalg.add ins(%0, %0 : !vec, !vec) outs(%x : !vec) -> !vec
  return %1 : !vec
}

func.func @addend_is_transposed(%x: !square, %ids: !ids, %old: !square) -> !square {
  %0 = idx.scatter_add %x into %x[%ids] zero_init : !square into !square[!ids]
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<add>
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>,
                       affine_map<(i, j) -> (i, j)>]
      ins(%0, %old : !square, !square) outs(%x : !square) -> !square
  return %1 : !square
}

!buffer = memref<4xf32>
func.func @operands_are_buffers(%x: !buffer, %ids: memref<4xi64>, %rows: !buffer) {
  idx.gather %x[%ids] into %rows : !buffer[memref<4xi64>] into !buffer
  idx.scatter_add %rows into %x[%ids] : !buffer into !buffer[memref<4xi64>]
  return
}

func.func @arg_reads_the_updates_again(%x: !vec, %ids: !ids) -> (!vec, !ids) {
  %0 = idx.gather %x[%ids] into %x : !vec[!ids] into !vec
  %1:2 = idx.scatter_reduce max %0 into %x[%ids] arg(%ids : !ids) : !vec into !vec[!ids]
  return %1#0, %1#1 : !vec, !ids
}

func.func @only_a_sum_moves_into_its_addend(%x: !vec, %ids: !ids) -> !vec {
  %0 = idx.scatter_reduce max %x into %x[%ids] zero_init : !vec into !vec[!ids]
  %1 = linalg.add ins(%0, %x : !vec, !vec) outs(%x : !vec) -> !vec
  return %1 : !vec
}

func.func @sum_to_is_no_producer(%x: !square, %dest: !vec) -> !vec {
  %0 = idx.sum_to %x into %dest : !square into !vec
  %1 = linalg.exp ins(%0 : !vec) outs(%dest : !vec) -> !vec
  return %1 : !vec
}
