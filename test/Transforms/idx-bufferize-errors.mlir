// RUN: idx-opt %s --idx-bufferize --verify-diagnostics

func.func @wide_flag(%flag: i128, %x: tensor<4xf32>) {
  // expected-error @+1 {{must have a flag of at most 64 bits in a function with tensors, but has 'i128'}}
  cf.switch %flag : i128, [default: ^other, 5: ^five]
^five:
  return
^other:
  return
}
