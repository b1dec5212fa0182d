// RUN: idx-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must call a function of the bridge, but calls 'matmul'}}
idx_rt.xpu matmul()

// -----

// expected-error @+1 {{expected a type of XDNN, but found f64}}
idx_rt.xpu copy<f64>(0, 0, 1)

// -----

// expected-error @+1 {{must call 'copy' as (type, number, number, number), not (number, number, number)}}
idx_rt.xpu copy(0, 0, 1)

// -----

// expected-error @+1 {{not (type, text, number, list)}}
idx_rt.xpu copy<f32>("x", 0, [1])

// -----

// expected-error @+1 {{must call 'ncluster' as () -> number, not ()}}
idx_rt.xpu ncluster()

// -----

// expected-error @+1 {{must call 'end' as (), not () -> number}}
%0 = idx_rt.xpu end() -> index

// -----

// expected-error @+1 {{has the unknown type number 8}}
"idx_rt.xpu"() <{callee = "copy", scalars = array<i64: 8>, arguments = [0, 0, 1]}> : () -> ()

// -----

// expected-error @+1 {{not (type, number, number, ?)}}
"idx_rt.xpu"() <{callee = "copy", scalars = array<i64: 7>, arguments = [0, 0, 1 : i32]}> : () -> ()

// -----

func.func @surplus_operand(%n: index) {
  // expected-error @+1 {{must have 0 operands, but has 1}}
  "idx_rt.xpu"(%n) <{callee = "end", scalars = array<i64>, arguments = []}> : (index) -> ()
  return
}
