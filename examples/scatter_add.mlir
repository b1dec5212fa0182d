// A graph network's aggregation: each node sums the messages of its edges. The
// sums are reproducible; add `relaxed` to allow atomics.
func.func @scatter_add(%messages: tensor<8192x128xf32>,
                       %targets: tensor<8192xi64>) -> tensor<1024x128xf32> {
  %init = tensor.empty() : tensor<1024x128xf32>
  %nodes = idx.scatter_add %messages into %init[%targets] zero_init
      : tensor<8192x128xf32> into tensor<1024x128xf32>[tensor<8192xi64>]
  return %nodes : tensor<1024x128xf32>
}
