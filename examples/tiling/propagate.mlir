// Message passing in a graph network: each edge reads the row of its source,
// scales it, and adds it to the row of its target. As written, the function
// stores two tensors with a row for every edge. tile_and_fuse.mlir makes one
// loop of the three ops.

#element = affine_map<(edge, feature) -> (edge, feature)>
#edge = affine_map<(edge, feature) -> (edge)>

func.func @propagate(%nodes: tensor<100x64xf32>, %sources: tensor<1000xi64>,
                     %targets: tensor<1000xi64>, %weights: tensor<1000xf32>)
    -> tensor<100x64xf32> {
  // A gather that can report a bad index has a side effect, and the whole op
  // would stay beside its tiles. One that drops such an index is removed.
  %edges = tensor.empty() : tensor<1000x64xf32>
  %rows = idx.gather %nodes[%sources] into %edges out_of_bounds(drop)
      : tensor<100x64xf32>[tensor<1000xi64>] into tensor<1000x64xf32>

  %messages = linalg.generic {indexing_maps = [#element, #edge, #element],
                              iterator_types = ["parallel", "parallel"]}
      ins(%rows, %weights : tensor<1000x64xf32>, tensor<1000xf32>)
      outs(%edges : tensor<1000x64xf32>) {
  ^bb0(%feature: f32, %weight: f32, %unused: f32):
    %scaled = arith.mulf %feature, %weight : f32
    linalg.yield %scaled : f32
  } -> tensor<1000x64xf32>

  %init = tensor.empty() : tensor<100x64xf32>
  %sums = idx.scatter_add %messages into %init[%targets] zero_init
      : tensor<1000x64xf32> into tensor<100x64xf32>[tensor<1000xi64>]
  return %sums : tensor<100x64xf32>
}
