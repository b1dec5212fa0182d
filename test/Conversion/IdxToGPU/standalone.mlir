// RUN: idx-opt %s --convert-idx-to-gpu=standalone --canonicalize --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=idx_rt

!ids = memref<8xi64>
!rows = memref<8xf32, 1>

memref.global @weights : memref<4xf32> = dense<1.0>

// The host's ops stay, and without a token each op is waited for.
// CHECK: module attributes {gpu.container_module, idx.messages = ["{{.*}}index %d is out of range
// CHECK: memref.global @weights
// CHECK-LABEL: @blocking(
// CHECK: memref.alloc() : memref<8xf32, 1>
// CHECK: %[[START:.*]] = gpu.wait async{{$}}
// CHECK: gpu.launch_func async [%[[START]]] @idx_standalone_kernels::@gather
// CHECK: gpu.wait [
// CHECK: memref.load
func.func @blocking(%table: !rows, %ids: !ids, %status: memref<5xi64> {idx.status}) -> f32 {
  %rows = memref.alloc() : !rows
  idx.gather %table[%ids] into %rows : !rows[!ids] into !rows
  %c0 = arith.constant 0 : index
  %first = memref.load %rows[%c0] : !rows
  return %first : f32
}

// -----

!ids = memref<8xi64>
!rows = memref<8xf32>

// Without a status buffer, a kernel asserts.
// CHECK: cf.assert {{.*}}'idx.gather' op has a bad index or a false promise
// CHECK-LABEL: @one_token(
// CHECK: %[[BEFORE:.*]] = gpu.memcpy async
// CHECK-NOT: gpu.wait
// CHECK: gpu.alloc async [%[[BEFORE]]]
// CHECK: gpu.launch_func async {{.*}}::@gather_assert
// CHECK: %[[AFTER:.*]] = gpu.dealloc async
// CHECK: gpu.memcpy async [%[[AFTER]]]
func.func @one_token(%table: !rows, %ids: !ids, %rows: !rows) {
  %start = gpu.wait async
  %before = gpu.memcpy async [%start] %table, %rows : !rows, !rows
  idx.gather %table[%ids] into %rows : !rows[!ids] into !rows
  %after = gpu.memcpy async [%before] %table, %rows : !rows, !rows
  gpu.wait [%after]
  return
}

// CHECK-LABEL: @two_tokens(
// CHECK: %[[ONE:.*]] = gpu.memset async
// CHECK: %[[OTHER:.*]] = gpu.memset async
// CHECK: %[[BOTH:.*]] = gpu.wait async [%[[ONE]], %[[OTHER]]]
// CHECK: gpu.launch_func async [%[[BOTH]]]
// CHECK: gpu.wait [
// CHECK: gpu.wait [%[[ONE]], %[[OTHER]]]
func.func @two_tokens(%table: !rows, %ids: !ids, %rows: !rows, %x: f32) {
  %one = gpu.memset async %table, %x : !rows, f32
  %other = gpu.memset async %rows, %x : !rows, f32
  idx.gather %table[%ids] into %rows out_of_bounds(drop) : !rows[!ids] into !rows
  gpu.wait [%one, %other]
  return
}

// -----

!ids = memref<8xi64>
!rows = memref<8xf32>

module attributes {gpu.container_module} {
  gpu.module @own {
    gpu.func @kernel() kernel { gpu.return }
  }

  // CHECK-LABEL: @handle(
  // CHECK-SAME: %[[STREAM:[^:]*]]: !llvm.ptr
  // CHECK: gpu.launch_func <%[[STREAM]] : !llvm.ptr> @own::@kernel
  // CHECK: %[[TOKEN:.*]] = builtin.unrealized_conversion_cast %[[STREAM]]
  // CHECK: gpu.launch_func async [%[[TOKEN]]]
  // CHECK-NOT: gpu.wait
  // CHECK: return
  func.func @handle(%stream: !llvm.ptr, %table: !rows, %ids: !ids, %rows: !rows) {
    %c1 = arith.constant 1 : index
    gpu.launch_func <%stream : !llvm.ptr> @own::@kernel
        blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    idx.gather %table[%ids] into %rows out_of_bounds(drop) : !rows[!ids] into !rows
    idx.gather %rows[%ids] into %table out_of_bounds(drop) : !rows[!ids] into !rows
    return
  }
}

// -----

!ids = memref<100000xi64>
!rows = memref<100000x8xf32>

// CHECK: memref.atomic_rmw addf
// CHECK-LABEL: @atomics(
func.func @atomics(%rows: !rows, %ids: !ids, %sums: !rows) {
  idx.scatter_add %rows into %sums[%ids] relaxed : !rows into !rows[!ids]
  return
}

// -----

// expected-error @+1 {{the argument with 'idx.status' must be a dense memref of 5 i64, but is 'memref<1xi32>'}}
func.func @status(%x: memref<8xi64>, %y: memref<8xi64>, %status: memref<1xi32> {idx.status}) {
  idx.gather %x[%x] into %y : memref<8xi64>[memref<8xi64>] into memref<8xi64>
  return
}
