// Makes one loop of the ops in propagate.mlir, which holds 256 rows at a time:
//
//   idx-opt propagate.mlir \
//       --transform-preload-library=transform-library-paths=tile_and_fuse.mlir \
//       --transform-interpreter | idx-run - --target=cuda-sim --compare

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(
      %root: !transform.any_op {transform.readonly}) {
    %scatter = transform.structured.match ops{["idx.scatter_add"]} in %root
        : (!transform.any_op) -> !transform.any_op

    // The loops of a scatter are the axes of its updates: here the edges and
    // the features. The edges are a reduction, so only the first tile clears
    // the destination, and the others add to it.
    %tile, %loop = transform.structured.fuse %scatter tile_sizes [256, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)

    // Shrink the empty tensor to the size of a tile, and tidy up.
    %function = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.tensor.fold_tensor_empty
      transform.apply_patterns.canonicalization
    } {apply_cse} : !transform.any_op
    transform.yield
  }
}
