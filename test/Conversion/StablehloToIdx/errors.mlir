// RUN: idx-opt %s --convert-stablehlo-to-idx=all-ops --split-input-file --verify-diagnostics

func.func @unknown(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'stablehlo.cholesky' op is not converted: idx has no lowering for it}}
  %0 = "stablehlo.cholesky"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @dynamic(%x: tensor<?xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{its shapes must be static}}
  %0 = "stablehlo.reshape"(%x) : (tensor<?xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @pretty(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{can be read only in generic form; export 'stablehlo' with}}
  %0 = stablehlo.add %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
