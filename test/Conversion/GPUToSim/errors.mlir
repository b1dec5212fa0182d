// RUN: idx-opt %s --split-input-file --verify-diagnostics --idx-gpu-to-sim

gpu.module @idx_kernels {
  gpu.func @unknown_op() kernel {
    // expected-error @+1 {{'gpu.cluster_id' op is not supported by cuda-sim}}
    %0 = gpu.cluster_id x
    gpu.return
  }
}

// -----

gpu.module @idx_kernels {
  // expected-error @+1 {{must be a kernel without attributions to run on cuda-sim}}
  gpu.func @device_function() {
    gpu.return
  }
}

// -----

gpu.module @idx_kernels {
  // expected-error @+1 {{must be a kernel without attributions to run on cuda-sim}}
  gpu.func @attribution() private(%local: memref<4xf32, 5>) kernel {
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @idx_kernels [#gpu.object<#nvvm.target, "image">]
  func.func @binary() {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must launch a gpu.func to run on cuda-sim}}
    gpu.launch_func @idx_kernels::@kernel blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    gpu.func @kernel() kernel {
      gpu.return
    }
  }
  func.func @two_dimensions(%n: index) {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must be one-dimensional, with index sizes and no clusters or tokens}}
    gpu.launch_func @idx_kernels::@kernel blocks in (%c1, %n, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

gpu.module @idx_kernels {
  gpu.func @unchecked_two_dimensions(%data: memref<2x2xf32>, %i: index) kernel {
    // expected-error @+1 {{'memref.load' op is not supported by cuda-sim}}
    %0 = memref.load %data[%i, %i] : memref<2x2xf32>
    gpu.return
  }
}

// -----

gpu.module @idx_kernels {
  gpu.func @unchecked_unsigned(%data: memref<2xui32>, %i: index) kernel {
    // expected-error @+1 {{'memref.load' op is not supported by cuda-sim}}
    %0 = memref.load %data[%i] : memref<2xui32>
    gpu.return
  }
}

// -----

gpu.module @idx_kernels {
  gpu.func @unchecked_strided(%data: memref<2xf32, strided<[2]>>, %i: index) kernel {
    // expected-error @+1 {{'memref.load' op is not supported by cuda-sim}}
    %0 = memref.load %data[%i] : memref<2xf32, strided<[2]>>
    gpu.return
  }
}

// -----

gpu.module @idx_kernels {
  gpu.func @unchecked_store(%data: memref<2x2xf32>, %x: f32, %i: index) kernel {
    // expected-error @+1 {{'memref.store' op is not supported by cuda-sim}}
    memref.store %x, %data[%i, %i] : memref<2x2xf32>
    gpu.return
  }
}
