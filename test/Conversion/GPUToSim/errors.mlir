// RUN: idx-opt %s --split-input-file --verify-diagnostics --idx-gpu-to-sim

gpu.module @kernels {
  gpu.func @unknown_op() kernel {
    // expected-error @+1 {{'gpu.cluster_id' op is not supported by cuda-sim}}
    %0 = gpu.cluster_id x
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{must be a kernel without attributions to run on cuda-sim}}
  gpu.func @device_function() {
    gpu.return
  }
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{must be a kernel without attributions to run on cuda-sim}}
  gpu.func @attribution() private(%local: memref<4xf32, 5>) kernel {
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @kernels [#gpu.object<#nvvm.target, "image">]
  func.func @binary() {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must launch a gpu.func to run on cuda-sim}}
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel() kernel {
      gpu.return
    }
  }
  func.func @two_dimensions(%n: index) {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must be one-dimensional, with index sizes and no clusters, tokens or dynamic shared memory}}
    gpu.launch_func @kernels::@kernel blocks in (%c1, %n, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel() kernel {
      gpu.return
    }
  }
  func.func @shared_memory(%bytes: i32) {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must be one-dimensional, with index sizes and no clusters, tokens or dynamic shared memory}}
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1) dynamic_shared_memory_size %bytes
    return
  }
}
