// RUN: idx-opt %s --idx-lower-to-nvvm=format=nvvm | FileCheck %s
// RUN: idx-opt %s --idx-lower-to-sim | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: idx-opt %s --idx-lower-to-cpu | FileCheck %s --check-prefixes=CHECK,HOST

// A compiler's own kernels, and the ops that idx cannot lower, are left to it.
module attributes {gpu.container_module} {
  // CHECK: gpu.module @own [#rocdl.target] {
  // CHECK-NEXT: gpu.func @kernel(%{{.*}}: f32) kernel {
  // CHECK-NEXT: gpu.return
  gpu.module @own [#rocdl.target] {
    gpu.func @kernel(%value: f32) kernel {
      gpu.return
    }
  }

  // HOST: llvm.func @main
  // CHECK-NOT: idx.gather %
  // CHECK: omp.barrier
  // CHECK: gpu.launch_func @own::@kernel {{.*}} args(%{{[a-z0-9]+}} : f32){{$}}
  func.func @main(%table: memref<4xf32>, %ids: memref<2xi32>, %rows: memref<2xf32>,
                  %size: index, %value: f32) {
    idx.gather %table[%ids] into %rows : memref<4xf32>[memref<2xi32>] into memref<2xf32>
    omp.barrier
    gpu.launch_func @own::@kernel blocks in (%size, %size, %size)
        threads in (%size, %size, %size) args(%value : f32)
    return
  }
}
