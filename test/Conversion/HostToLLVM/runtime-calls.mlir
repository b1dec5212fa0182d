// RUN: idx-opt %s --idx-host-to-llvm --reconcile-unrealized-casts | FileCheck %s \
// RUN:   --implicit-check-not=llvm.call --implicit-check-not=gpu.

// Every call in the output is listed here.

module attributes {gpu.container_module} {
  gpu.binary @idx_kernels [#gpu.object<#nvvm.target, "image">]

  // CHECK-LABEL: llvm.func @allocation(
  // CHECK: llvm.call @idxrtAllocate
  // CHECK: llvm.call @idxrtHasStopped
  // CHECK: llvm.cond_br %{{.*}}, ^[[EXIT:bb[0-9]+]],
  // CHECK: llvm.call @idxrtFree
  // CHECK: ^[[EXIT]]:
  // CHECK-NEXT: llvm.return
  func.func @allocation(%n: index) {
    %0 = gpu.alloc(%n) : memref<?xf32>
    gpu.dealloc %0 : memref<?xf32>
    return
  }

  // CHECK-LABEL: llvm.func @shape_error_stops(
  // CHECK: llvm.call @idxrtShapeError
  // CHECK: llvm.call @idxrtHasStopped
  func.func @shape_error_stops(%n: index) {
    idx_rt.shape_error "extent %d"(%n)
    return
  }

  // CHECK-LABEL: llvm.func @index_error_goes_on(
  // CHECK: llvm.call @idxrtIndexError
  func.func @index_error_goes_on(%n: index) {
    idx_rt.index_error "index %d"(%n)
    return
  }

  // CHECK-LABEL: llvm.func @caller_stops_with_its_callee(
  // CHECK: llvm.call @shape_error_stops
  // CHECK: llvm.call @idxrtHasStopped
  func.func @caller_stops_with_its_callee(%n: index) {
    call @shape_error_stops(%n) : (index) -> ()
    return
  }

  // CHECK-LABEL: llvm.func @launch_does_not_wait(
  // CHECK: llvm.call @idxrtLaunch
  func.func @launch_does_not_wait(%n: index, %data: memref<?xf32>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @idx_kernels::@kernel blocks in (%n, %c1, %c1)
        threads in (%n, %c1, %c1) args(%data : memref<?xf32>)
    return
  }

  // CHECK-LABEL: llvm.func @strides_may_be_negative(
  // CHECK-NOT: nuw
  // CHECK: llvm.load
  func.func @strides_may_be_negative(%a: memref<?xf32, strided<[?]>>, %i: index) -> f32 {
    %0 = memref.load %a[%i] : memref<?xf32, strided<[?]>>
    return %0 : f32
  }
}
