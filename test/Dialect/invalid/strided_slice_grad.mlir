// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @L1_count(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{has 2 slices, but 1 ax}}
  %0 = idx.strided_slice_grad %grad into %dest[:, :] axes [0]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @L1_more_slices_than_axes(
    %grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{sliced axis 1 is out of range for 'dest' of rank 1 (L1)}}
  %0 = idx.strided_slice_grad %grad into %dest[:, :]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @L1_axis_too_low(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{sliced axis -2 is out of range for 'dest' of rank 1 (L1)}}
  %0 = idx.strided_slice_grad %grad into %dest[:] axes [-2]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @L1_named_twice(%grad: tensor<8x8xf32>, %dest: tensor<8x8xf32>) {
  // expected-error @+1 {{sliced axis -1 is named twice (L1)}}
  %0 = idx.strided_slice_grad %grad into %dest[:, :] axes [1, -1]
      : tensor<8x8xf32> into tensor<8x8xf32>
  return
}

// -----

func.func @L2_missing_operands(%grad: tensor<3xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{has 2 dynamic bounds, but 0 operands for them (L2)}}
  %0 = "idx.strided_slice_grad"(%grad, %dest)
      <{slices = [#idx.slice<?:?>]}>
      : (tensor<3xf32>, tensor<8xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @L3_zero_step(%grad: tensor<8x8xf32>, %dest: tensor<8x8xf32>) {
  // expected-error @+1 {{the step of slice #1 must not be 0 (L3)}}
  %0 = idx.strided_slice_grad %grad into %dest[:, ::0]
      : tensor<8x8xf32> into tensor<8x8xf32>
  return
}

// -----

func.func @L4_out_of_range(%grad: tensor<f32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{squeezed axis 1 is out of range for 'dest' of rank 1 (L4)}}
  %0 = idx.strided_slice_grad %grad into %dest[0:1] squeeze [1]
      : tensor<f32> into tensor<8xf32>
  return
}

// -----

func.func @L4_named_twice(%grad: tensor<f32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{squeezed axis -1 is named twice (L4)}}
  %0 = idx.strided_slice_grad %grad into %dest[0:1] squeeze [0, -1]
      : tensor<f32> into tensor<8xf32>
  return
}

// -----

func.func @L4_not_sliced(%grad: tensor<8xf32>, %dest: tensor<8x1xf32>) {
  // expected-error @+1 {{squeezed axis 1 is not sliced (L4)}}
  %0 = idx.strided_slice_grad %grad into %dest[:] squeeze [1]
      : tensor<8xf32> into tensor<8x1xf32>
  return
}

// -----

func.func @L4_two_elements(%grad: tensor<f32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{squeezed axis 0 must select one element, but selects 2 (L4)}}
  %0 = idx.strided_slice_grad %grad into %dest[0:2] squeeze [0]
      : tensor<f32> into tensor<8xf32>
  return
}

// -----

func.func @L4_no_element(%grad: tensor<f32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{squeezed axis 0 must select one element, but selects 0 (L4)}}
  %0 = idx.strided_slice_grad %grad into %dest[8:9] squeeze [0]
      : tensor<f32> into tensor<8xf32>
  return
}

// -----

func.func @L5_extent(%grad: tensor<4xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{'out_grad' must have the shape of the slice, [3], but has [4] (L5)}}
  %0 = idx.strided_slice_grad %grad into %dest[::-3]
      : tensor<4xf32> into tensor<8xf32>
  return
}

// -----

func.func @L5_squeezed_axis_is_kept(
    %grad: tensor<1xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{the shape of the slice, [], but has [1] (L5)}}
  %0 = idx.strided_slice_grad %grad into %dest[0:1] squeeze [0]
      : tensor<1xf32> into tensor<8xf32>
  return
}
