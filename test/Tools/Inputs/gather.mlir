func.func @rows(%table: tensor<?x3xf32>, %ids: tensor<?xi64>)
    -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %ids, %c0 : tensor<?xi64>
  %init = tensor.empty(%n) : tensor<?x3xf32>
  %0 = idx.gather %table[%ids] into %init
      : tensor<?x3xf32>[tensor<?xi64>] into tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
