// The gradients of `where(keep, tokens, mask_token)`. The one mask token stands
// in for many rows, so its gradient is their sum.
func.func @select_grad(%keep: tensor<1024x1xi1>, %grad: tensor<1024x256xf32>)
    -> (tensor<1024x256xf32>, tensor<256xf32>) {
  %tokens = tensor.empty() : tensor<1024x256xf32>
  %mask_token = tensor.empty() : tensor<256xf32>
  %tokens_grad, %mask_token_grad = idx.select_grad %keep, %grad
      x_grad(%tokens : tensor<1024x256xf32>)
      y_grad(%mask_token : tensor<256xf32>)
      : tensor<1024x1xi1>, tensor<1024x256xf32>
  return %tokens_grad, %mask_token_grad : tensor<1024x256xf32>, tensor<256xf32>
}
