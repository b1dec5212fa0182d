// RUN: idx-opt %s --split-input-file --verify-diagnostics --idx-host-to-llvm

func.func @strided_allocation() {
  // expected-error @+1 {{must allocate a dense memref in the default memory space, with no token, but has the type 'memref<4xf32, strided<[2]>>'}}
  %0 = memref.alloc() : memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @memory_space() {
  // expected-error @+1 {{but has the type 'memref<4xf32, 1>'}}
  %0 = gpu.alloc() : memref<4xf32, 1>
  return
}

// -----

func.func @token() {
  // expected-error @+1 {{with no token}}
  %0:2 = gpu.alloc async () : memref<4xf32>
  return
}

// -----

func.func @unranked(%a: memref<*xf32>) {
  // expected-error @+1 {{must free a ranked memref}}
  memref.dealloc %a : memref<*xf32>
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    gpu.func @kernel() kernel {
      gpu.return
    }
  }
  func.func @not_compiled() {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must launch a kernel of a gpu.binary; run gpu-module-to-binary or idx-gpu-to-sim}}
    gpu.launch_func @idx_kernels::@kernel blocks in (%c1, %c1, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.binary @idx_kernels [#gpu.object<#nvvm.target, "image">]
  func.func @two_dimensions(%n: index) {
    %c1 = arith.constant 1 : index
    // expected-error @+1 {{must be one-dimensional, with index sizes and no clusters or tokens}}
    gpu.launch_func @idx_kernels::@kernel blocks in (%c1, %n, %c1)
        threads in (%c1, %c1, %c1)
    return
  }
}

// -----

func.func @not_lowered(
    %table: memref<5xf32>, %ids: memref<3xi64>, %dest: memref<3xf32>) {
  // expected-error @+1 {{failed to legalize operation 'idx.gather'}}
  idx.gather %table[%ids] into %dest
      : memref<5xf32>[memref<3xi64>] into memref<3xf32>
  return
}

// -----

func.func @allocation_in_a_region() {
  // expected-error @+1 {{'omp.parallel' op must be lowered to branches before idx-host-to-llvm}}
  omp.parallel {
    %scratch = memref.alloc() : memref<4xf32>
    omp.terminator
  }
  return
}
