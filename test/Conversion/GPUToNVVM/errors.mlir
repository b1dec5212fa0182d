// RUN: idx-opt %s --idx-gpu-to-nvvm --verify-diagnostics

// RUN: not idx-opt %s --idx-gpu-to-nvvm=chip=sm_70 2>&1 | FileCheck %s -DCHIP=sm_70
// RUN: not idx-opt %s --idx-gpu-to-nvvm=chip=sm_91 2>&1 | FileCheck %s -DCHIP=sm_91
// RUN: not idx-opt %s --idx-gpu-to-nvvm=chip=h100 2>&1 | FileCheck %s -DCHIP=h100
// CHECK: error: chip must be one of sm_75, {{.*}}sm_90, {{.*}}, but is '[[CHIP]]'

gpu.module @idx_kernels {
  gpu.func @host_op() kernel {
    // expected-error @+1 {{failed to legalize operation 'idx_rt.status'}}
    %0 = idx_rt.status : memref<5xi64>
    gpu.return
  }
}
