// The gradient of a rotary embedding's even half, `x[..., 0::2]`.
func.func @strided_slice_grad(%grad: tensor<4x128x8x32xf32>)
    -> tensor<4x128x8x64xf32> {
  %init = tensor.empty() : tensor<4x128x8x64xf32>
  %x_grad = idx.strided_slice_grad %grad into %init[0::2] axes [-1]
      : tensor<4x128x8x32xf32> into tensor<4x128x8x64xf32>
  return %x_grad : tensor<4x128x8x64xf32>
}
