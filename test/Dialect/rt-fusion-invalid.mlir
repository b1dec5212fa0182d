// RUN: idx-opt %s --split-input-file --verify-diagnostics

func.func @argument_is_missing(%x: tensor<4xf32>) {
  // expected-error @+1 {{must have a block argument for each operand, of its type}}
  %0 = idx_rt.fusion ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%out: tensor<4xf32>):
    idx_rt.yield %out : tensor<4xf32>
  }
  return
}

// -----

func.func @argument_has_another_type(%x: tensor<4xf32>) {
  // expected-error @+1 {{must have a block argument for each operand, of its type}}
  %0 = idx_rt.fusion outs(%x : tensor<4xf32>) {
  ^bb0(%out: tensor<?xf32>):
    idx_rt.yield %out : tensor<?xf32>
  }
  return
}

// -----

func.func @yields_another_type(%x: tensor<4xf32>) {
  // expected-error @+1 {{must yield a value of the type 'tensor<4xf32>'}}
  %0 = idx_rt.fusion outs(%x : tensor<4xf32>) {
  ^bb0(%out: tensor<4xf32>):
    %1 = idx_rt.transient() : tensor<5xf32>
    idx_rt.yield %1 : tensor<5xf32>
  }
  return
}

// -----

func.func @has_another_terminator(%x: tensor<4xf32>) {
  // expected-error @+1 {{must yield a value of the type 'tensor<4xf32>'}}
  %0 = idx_rt.fusion outs(%x : tensor<4xf32>) {
  ^bb0(%out: tensor<4xf32>):
    llvm.unreachable
  }
  return
}

// -----

func.func @destination_is_a_buffer(%x: memref<4xf32>) {
  // expected-error @+1 {{invalid kind of type specified}}
  %0 = idx_rt.fusion outs(%x : memref<4xf32>) {}
  return
}

// -----

func.func @yield_outside_a_fusion(%x: tensor<4xf32>) {
  // expected-error @+1 {{expects parent op 'idx_rt.fusion'}}
  idx_rt.yield %x : tensor<4xf32>
}

// -----

// expected-error @+1 {{must have a size for each dynamic extent of 'tensor<?x4xf32>', but has 0}}
%0 = idx_rt.transient() : tensor<?x4xf32>

// -----

// expected-error @+1 {{must be ranked tensor of any type values or memref of any type values}}
%0 = idx_rt.transient() : tensor<*xf32>
