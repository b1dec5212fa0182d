// RUN: idx-opt %s --convert-stablehlo-to-idx --verify-diagnostics | not grep idx\\.

// Without the dialect, nothing has verified these ops.

func.func @type(%x: tensor<10x4xi4>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{is not converted: idx takes ranked tensors of up to 8 axes}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xi4>, tensor<5x1xi32>) -> tensor<5x4xi4>
  return
}

func.func @no_numbers(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{it has no dimension numbers}}
  %0 = "stablehlo.gather"(%x, %i) : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @operands(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{it must take a table and indices}}
  %0 = "stablehlo.gather"(%x) : (tensor<10x4xf32>) -> tensor<5x4xf32>
  return
}

func.func @list(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{offset_dims must list integers}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @parts(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{each start must have one part for each axis}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<start_index_map = [0, 1], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @axis(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{its axes must be in range, and differ}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [7], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @ranks(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{its axes must add up to the ranks}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @starts(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{the data must have one window for each start}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<6x4xf32>
  return
}

func.func @window(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{a window must fit in the table}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 5>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x5xf32>
  return
}

func.func @sizes(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{slice_sizes must be the windows that 'tensor<5x4xf32>' states, but is [1, 3]}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 3>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return
}

func.func @dynamic(%x: tensor<10x4xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{its windows must be static}}
  %0 = "stablehlo.dynamic_gather"(%x, %i) : (tensor<10x4xf32>, tensor<5x1xi32>) -> tensor<5x?xf32>
  return
}

func.func @body(%x: tensor<5xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{its body must add, subtract, multiply, take an extreme or overwrite}}
  %0 = "stablehlo.scatter"(%x, %i, %x) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %1 = "stablehlo.subtract"(%new, %old) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%1) : (tensor<f32>) -> ()
  }) : (tensor<5xf32>, tensor<5x1xi32>, tensor<5xf32>) -> tensor<5xf32>
  return
}

func.func @effects(%x: tensor<5xf32>, %i: tensor<5x1xi32>) {
  // expected-remark @+1 {{and return one, with no effects}}
  %0 = "stablehlo.scatter"(%x, %i, %x) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    "stablehlo.custom_call"(%old) <{call_target_name = "log", has_side_effect = true}> : (tensor<f32>) -> ()
    %1 = "stablehlo.add"(%old, %new) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%1) : (tensor<f32>) -> ()
  }) : (tensor<5xf32>, tensor<5x1xi32>, tensor<5xf32>) -> tensor<5xf32>
  return
}
