func.func private @filled(%value: f64) -> tensor<1xf64> {
  %init = tensor.empty() : tensor<1xf64>
  %filled = linalg.fill ins(%value : f64) outs(%init : tensor<1xf64>) -> tensor<1xf64>
  return %filled : tensor<1xf64>
}

// Returns the sum of its arguments, and %half.
func.func @scalars(%flag: i1, %byte: i8, %count: index, %half: bf16, %single: f32, %double: f64)
    -> (tensor<1xf64>, tensor<1xf64>) {
  %a = arith.uitofp %flag : i1 to f64
  %b = arith.sitofp %byte : i8 to f64
  %word = arith.index_cast %count : index to i64
  %c = arith.sitofp %word : i64 to f64
  %d = arith.extf %single : f32 to f64
  %ab = arith.addf %a, %b : f64
  %cd = arith.addf %c, %d : f64
  %abcd = arith.addf %ab, %cd : f64
  %sum = arith.addf %abcd, %double : f64
  %wider = arith.extf %half : bf16 to f32
  %widest = arith.extf %wider : f32 to f64
  %first = func.call @filled(%sum) : (f64) -> tensor<1xf64>
  %second = func.call @filled(%widest) : (f64) -> tensor<1xf64>
  return %first, %second : tensor<1xf64>, tensor<1xf64>
}

func.func @add(%updates: memref<?xbf16, strided<[?]>>, %ids: memref<?xi32>, %dest: memref<2xbf16>) {
  idx.scatter_add %updates into %dest[%ids]
      : memref<?xbf16, strided<[?]>> into memref<2xbf16>[memref<?xi32>]
  return
}

func.func @copy(%values: tensor<2xi32>) -> tensor<2xi32> {
  return %values : tensor<2xi32>
}
