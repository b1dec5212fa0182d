// RUN: idx-opt %s --idx-gpu-to-nvvm=chip=sm_90 | FileCheck %s
// RUN: idx-opt %s --idx-gpu-to-nvvm=chip=sm_89 | FileCheck %s --check-prefix=OLD \
// RUN:   --implicit-check-not=griddepcontrol --implicit-check-not=starts_early

// OLD: llvm.store
module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    // CHECK-LABEL: llvm.func @clear
    // CHECK-NOT: llvm.store
    // CHECK: nvvm.griddepcontrol wait
    // CHECK: llvm.store
    gpu.func @clear(%array: memref<f32>) kernel {
      %zero = arith.constant 0.0 : f32
      memref.store %zero, %array[] : memref<f32>
      gpu.return
    }
  }

  // A kernel that was compiled elsewhere may not wait.
  gpu.binary @idx_kernels_0 [#gpu.object<#nvvm.target, "">]

  // CHECK-LABEL: func.func @main
  // CHECK: @idx_kernels::@clear {{.*}} {idx_rt.starts_early}
  // CHECK-NOT: starts_early
  func.func @main(%array: memref<f32>) {
    %one = arith.constant 1 : index
    gpu.launch_func @idx_kernels::@clear blocks in (%one, %one, %one)
        threads in (%one, %one, %one) args(%array : memref<f32>)
    gpu.launch_func @idx_kernels_0::@other blocks in (%one, %one, %one)
        threads in (%one, %one, %one)
    return
  }
}
