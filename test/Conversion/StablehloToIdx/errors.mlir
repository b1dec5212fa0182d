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

// -----

func.func @effects(%x: tensor<4xf32>, %initial: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{'stablehlo.reduce' op is not converted}}
  %0 = "stablehlo.reduce"(%x, %initial) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    "stablehlo.custom_call"(%a) <{call_target_name = "log", has_side_effect = true}> : (tensor<f32>) -> ()
    %1 = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%1) : (tensor<f32>) -> ()
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
