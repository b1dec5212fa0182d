// An embedding lookup: one row of the table for each token.
func.func @gather(%table: tensor<4096x256xf32>, %tokens: tensor<8x128xi64>)
    -> tensor<8x128x256xf32> {
  %init = tensor.empty() : tensor<8x128x256xf32>
  %rows = idx.gather %table[%tokens] into %init
      : tensor<4096x256xf32>[tensor<8x128xi64>] into tensor<8x128x256xf32>
  return %rows : tensor<8x128x256xf32>
}
