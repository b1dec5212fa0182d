// RUN: idx-opt %s --idx-gpu-to-sim | FileCheck %s --implicit-check-not=gpu.

// CHECK-LABEL: func.func @main(
// CHECK: idx_rt.simulate @kernel blocks %arg0 threads %arg1 shared %{{.*}}(%arg2 : memref<?xf32>)

// CHECK-LABEL: func.func private @kernel(
// CHECK-SAME: %[[BLOCK:[^:]*]]: index, %[[THREAD:[^:]*]]: index, %{{.*}}: index, %{{.*}}: index, %[[DATA:[^:]*]]:
// CHECK: %[[READABLE:.*]] = idx_rt.check_access %[[DATA]][%[[BLOCK]]] count 4 alignment 16
// CHECK: scf.if %[[READABLE]]
// CHECK-NEXT: vector.load
// CHECK: idx_rt.check_access %[[DATA]][%[[THREAD]]] count 4 alignment 16
// CHECK: arith.addf
// CHECK: %[[WRITABLE:.*]] = idx_rt.check_access %[[DATA]][%[[THREAD]]] count 4 alignment 16
// CHECK: scf.if %[[WRITABLE]]
// CHECK-NEXT: vector.store
module attributes {gpu.container_module} {
  gpu.module @idx_kernels {
    gpu.func @kernel(%data: memref<?xf32>) kernel {
      %block = gpu.block_id x
      %thread = gpu.thread_id x
      %0 = vector.load %data[%block] {alignment = 16} : memref<?xf32>, vector<4xf32>
      idx_rt.atomic_add %0, %data[%thread] : vector<4xf32>, memref<?xf32>
      gpu.return
    }
  }

  func.func @main(%blocks: index, %threads: index, %data: memref<?xf32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @idx_kernels::@kernel blocks in (%blocks, %c1, %c1)
        threads in (%threads, %c1, %c1) args(%data : memref<?xf32>)
    return
  }
}
