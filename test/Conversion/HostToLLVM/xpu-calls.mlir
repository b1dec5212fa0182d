// RUN: idx-opt %s --idx-host-to-llvm --reconcile-unrealized-casts | FileCheck %s

// CHECK-LABEL: llvm.func @numbers(
// CHECK-SAME: %[[X:.*]]: i64)
// CHECK: llvm.call @idxrtXpuBegin({{.*}}) : (!llvm.ptr, i64) -> ()
// CHECK: %[[Y:.*]] = llvm.call @idxrtXpuAllocL3OrGm({{.*}}) : (i64) -> i64
// CHECK: %[[F32:.*]] = llvm.mlir.constant(7 : i64)
// CHECK: %[[LENGTH:.*]] = llvm.mlir.constant(6 : i64)
// CHECK: llvm.call @idxrtXpuCopy(%[[F32]], %[[X]], %[[Y]], %[[LENGTH]])
// CHECK: llvm.call @idxrtXpuEnd()
func.func @numbers(%x: index) {
  idx_rt.xpu begin("site", 3)
  %y = idx_rt.xpu alloc_l3_or_gm(24) -> index
  idx_rt.xpu copy<f32>(%x, %y, 6)
  idx_rt.xpu end()
  return
}

// The lists share one array, and each starts with its length.
// CHECK-LABEL: llvm.func @lists(
// CHECK: %[[WORDS:.*]] = llvm.alloca
// CHECK-COUNT-5: llvm.store
// CHECK-NOT: llvm.store
// CHECK: %[[AXES:.*]] = llvm.getelementptr %[[WORDS]][3]
// CHECK: llvm.call @idxrtXpuReduceSum({{.*}}, %[[AXES]])
// CHECK-SAME: (i64, i64, i64, !llvm.ptr, !llvm.ptr) -> ()
func.func @lists(%x: index, %y: index, %n: index) {
  idx_rt.xpu reduce_sum<f32>(%x, %y, [%n, 4], [1])
  return
}

// CHECK-LABEL: llvm.func @host_memory(
// CHECK: llvm.call @idxrtAllocateOnHost
// CHECK: llvm.call @idxrtHasStopped
// CHECK: llvm.call @idxrtFree
func.func @host_memory() {
  %0 = memref.alloc() {idx_rt.host} : memref<4xf32>
  memref.dealloc %0 {idx_rt.host} : memref<4xf32>
  return
}

// The host must not compute with what a failed download left, and divide by 0.
// CHECK-LABEL: llvm.func @a_failed_download_stops(
// CHECK: llvm.call @idxrtXpuDownload
// CHECK-NEXT: llvm.call @idxrtHasStopped
func.func @a_failed_download_stops(%host: index, %device: index) {
  idx_rt.xpu download(%host, %device, 16)
  return
}
