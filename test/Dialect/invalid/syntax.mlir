// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @unknown_mode(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{out_of_bounds must be error, clamp, drop or assume, but is 'wrap'}}
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(wrap)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @mode_is_no_keyword(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{expected valid keyword}}
  %0 = idx.gather %table[%ids] into %dest out_of_bounds(1)
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @repeated_clause(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{`sorted` clause can appear at most once}}
  %0 = idx.gather %table[%ids] into %dest sorted sorted
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @clause_of_another_op(
    %table: tensor<5xf32>, %ids: tensor<3xi64>, %dest: tensor<3xf32>) {
  // expected-error @+1 {{expected ':'}}
  %0 = idx.gather %table[%ids] into %dest zero_init
      : tensor<5xf32>[tensor<3xi64>] into tensor<3xf32>
  return
}

// -----

func.func @slice_without_a_colon(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{expected ':'}}
  %0 = idx.strided_slice_grad %grad into %dest[3]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @slice_with_four_bounds(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{expected ']'}}
  %0 = idx.strided_slice_grad %grad into %dest[0:8:1:1]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @sign_without_a_number(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{expected integer value}}
  %0 = idx.strided_slice_grad %grad into %dest[-:]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @question_mark_outside_the_attribute(
    %grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{expected ':'}}
  %0 = idx.strided_slice_grad %grad into %dest[?:]
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

func.func @axes_without_brackets(%grad: tensor<8xf32>, %dest: tensor<8xf32>) {
  // expected-error @+1 {{expected '['}}
  %0 = idx.strided_slice_grad %grad into %dest[:] axes 0
      : tensor<8xf32> into tensor<8xf32>
  return
}

// -----

// expected-error @+1 {{expected ':'}}
func.func private @slice_attribute() attributes {slice = #idx.slice<1>}
