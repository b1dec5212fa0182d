// Each op has a scope, which knows its place and its architecture.

// RUN: idx-opt %s --convert-idx-to-xpu | FileCheck %s -DARCH=3
// RUN: idx-opt %s --convert-idx-to-xpu=arch=kl2 | FileCheck %s -DARCH=2

// RUN: not idx-opt %s --convert-idx-to-xpu=arch=kl1 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: not idx-opt %s --idx-lower-to-xpu=arch=kl1 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: arch must be kl2 or kl3, but is 'kl1'

// RUN: not idx-opt %s --idx-lower-to-xpu=chip=sm_90 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no such option chip

func.func @scope(%grad: memref<4xf32>, %dest: memref<8xf32>) {
  // CHECK-NOT: idx_rt.xpu
  // CHECK: idx_rt.xpu begin("{{.*}}options.mlir:[[#@LINE+5]]:3: 'idx.strided_slice_grad' op ", [[ARCH]])
  // CHECK: idx_rt.xpu alloc_l3_or_gm(32)
  // CHECK: idx_rt.xpu transpose
  // CHECK-NEXT: idx_rt.xpu end()
  // CHECK-NEXT: return
  idx.strided_slice_grad %grad into %dest[::2]
      : memref<4xf32> into memref<8xf32>
  return
}
