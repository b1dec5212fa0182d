// The gradients of a cache update, `cache[slots] = entries`.
func.func @index_put_grad(%grad: tensor<2048x128xf32>, %slots: tensor<512xi64>)
    -> (tensor<2048x128xf32>, tensor<512x128xf32>) {
  %cache = tensor.empty() : tensor<2048x128xf32>
  %entries = tensor.empty() : tensor<512x128xf32>
  %cache_grad, %entries_grad = idx.index_put_grad %grad[%slots]
      x_grad(%cache : tensor<2048x128xf32>)
      value_grad(%entries : tensor<512x128xf32>)
      : tensor<2048x128xf32>[tensor<512xi64>]
  return %cache_grad, %entries_grad : tensor<2048x128xf32>, tensor<512x128xf32>
}
