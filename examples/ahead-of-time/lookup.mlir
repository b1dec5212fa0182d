// Looks up rows of a table, and scales them.
func.func @rows(%table: tensor<?x4xf32>, %ids: tensor<?xi64>, %scale: f32)
    -> tensor<?x4xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %ids, %zero : tensor<?xi64>
  %init = tensor.empty(%count) : tensor<?x4xf32>
  %rows = idx.gather %table[%ids] into %init
      : tensor<?x4xf32>[tensor<?xi64>] into tensor<?x4xf32>
  %scaled = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%rows, %scale : tensor<?x4xf32>, f32) outs(%init : tensor<?x4xf32>) {
  ^bb0(%element: f32, %factor: f32, %unused: f32):
    %product = arith.mulf %element, %factor : f32
    linalg.yield %product : f32
  } -> tensor<?x4xf32>
  return %scaled : tensor<?x4xf32>
}
