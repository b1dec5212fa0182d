// Every op, clause and attribute of version 1. Never edit this folder.

func.func @gathers() -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %table = arith.constant dense<[[1., 2., 3.], [4., 5., 6.]]> : tensor<2x3xf32>
  %columns = arith.constant dense<[-1, 0]> : tensor<2xi64>
  %batched = arith.constant dense<[[0, 7], [-9, 1]]> : tensor<2x2xi32>
  %pairs = arith.constant dense<[[1, 2], [-1, 0]]> : tensor<2x2xi16>
  %ascending = arith.constant dense<[0, 1]> : tensor<2xindex>
  %square = tensor.empty() : tensor<2x2xf32>
  %pair = tensor.empty() : tensor<2xf32>
  %0 = idx.gather %table[%columns] into %square axis(-1) out_of_bounds(error)
      : tensor<2x3xf32>[tensor<2xi64>] into tensor<2x2xf32>
  %1 = idx.gather %table[%batched] into %square axis(1) batch_dims(1) out_of_bounds(clamp)
      : tensor<2x3xf32>[tensor<2x2xi32>] into tensor<2x2xf32>
  %2 = idx.gather %table[%pairs] into %pair packed no_wrap out_of_bounds(drop)
      : tensor<2x3xf32>[tensor<2x2xi16>] into tensor<2xf32>
  %3 = idx.gather %table[%ascending, %ascending] into %pair out_of_bounds(assume) sorted unique
      : tensor<2x3xf32>[tensor<2xindex>, tensor<2xindex>] into tensor<2xf32>
  return %0, %1, %2, %3 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>
}

func.func @scatters(%rows: index)
    -> (tensor<2x4xi32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xi64>) {
  %base = arith.constant dense<[10., 20., 30.]> : tensor<3xf32>
  %updates = arith.constant dense<[1., 2., 4., 8.]> : tensor<4xf32>
  %ids = arith.constant dense<[2, 0, -1, 0]> : tensor<4xi64>
  %distinct = arith.constant dense<[2, 5, 0, 6]> : tensor<4xi64>
  %tuples = arith.constant dense<[[[9]], [[-1]]]> : tensor<2x1x1xi32>
  %narrow = tensor.empty() : tensor<2x4xi32>
  %wide = tensor.empty() : tensor<2x2xi64>
  %0 = idx.sort_indices [%ids] over [%rows] into %narrow : [tensor<4xi64>] into tensor<2x4xi32>
  %1 = idx.scatter_add %updates into %base[%ids] order(%0 : tensor<2x4xi32>)
      : tensor<4xf32> into tensor<3xf32>[tensor<4xi64>]
  %2 = idx.scatter_add %updates into %base[%ids] zero_init relaxed
      : tensor<4xf32> into tensor<3xf32>[tensor<4xi64>]
  %3 = idx.scatter %updates into %base[%distinct] out_of_bounds(drop) unique
      : tensor<4xf32> into tensor<3xf32>[tensor<4xi64>]
  %4 = idx.sort_indices [%tuples] over [2, 3] into %wide batch_dims(1) packed no_wrap clamp
      : [tensor<2x1x1xi32>] into tensor<2x2xi64>
  return %0, %1, %2, %3, %4
      : tensor<2x4xi32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xi64>
}

func.func @gradients(%end: index) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<f32>,
                                      tensor<2x4xf32>, tensor<2x2xf32>, tensor<2xf32>) {
  %grad = arith.constant dense<[[1., 2.], [4., 8.]]> : tensor<2x2xf32>
  %row = arith.constant dense<[3., 5.]> : tensor<2xf32>
  %ids = arith.constant dense<[1, -1]> : tensor<2xi64>
  %mask = arith.constant dense<[[true, false], [true, true]]> : tensor<2x2xi1>
  %square = tensor.empty() : tensor<2x2xf32>
  %pair = tensor.empty() : tensor<2xf32>
  %scalar = tensor.empty() : tensor<f32>
  %wide = tensor.empty() : tensor<2x4xf32>
  %0, %1 = idx.index_put_grad %grad[%ids]
      x_grad(%square : tensor<2x2xf32>) value_grad(%pair : tensor<2xf32>)
      : tensor<2x2xf32>[tensor<2xi64>]
  %2 = idx.index_put_grad %grad[%mask] value_grad(%scalar : tensor<f32>) accumulate relaxed
      : tensor<2x2xf32>[tensor<2x2xi1>]
  %3 = idx.strided_slice_grad %row into %wide[::-2, 1:%end] axes [-1, 0] squeeze [0]
      : tensor<2xf32> into tensor<2x4xf32>
  %4, %5 = idx.select_grad %mask, %grad
      x_grad(%square : tensor<2x2xf32>) y_grad(%pair : tensor<2xf32>) relaxed
      : tensor<2x2xi1>, tensor<2x2xf32>
  return %0, %1, %2, %3, %4, %5 : tensor<2x2xf32>, tensor<2xf32>, tensor<f32>,
                                  tensor<2x4xf32>, tensor<2x2xf32>, tensor<2xf32>
}

func.func @buffers(%id: memref<i64>, %update: memref<bf16>,
                   %dest: memref<?xbf16, strided<[?], offset: ?>>) {
  idx.scatter_add %update into %dest[%id] zero_init
      : memref<bf16> into memref<?xbf16, strided<[?], offset: ?>>[memref<i64>]
  return
}
