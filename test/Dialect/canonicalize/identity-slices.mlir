// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<1x4xf32>
!d = tensor<?xf32>

// CHECK-LABEL: @whole(
// CHECK-NEXT: return %arg0, %arg0
func.func @whole(%grad: !t, %x: !t) -> (!t, !t) {
  %0 = idx.strided_slice_grad %grad into %x[:] : !t into !t
  %1 = idx.strided_slice_grad %grad into %x[::-3, -4:99] : !t into !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @reversed(
// CHECK-NEXT: idx.strided_slice_grad
func.func @reversed(%grad: !t, %x: !t) -> !t {
  %0 = idx.strided_slice_grad %grad into %x[:, ::-1] : !t into !t
  return %0 : !t
}

// CHECK-LABEL: @dynamic_step(
// CHECK-NEXT: idx.strided_slice_grad
func.func @dynamic_step(%grad: !t, %x: !t, %step: index) -> !t {
  %0 = idx.strided_slice_grad %grad into %x[::%step] : !t into !t
  return %0 : !t
}

// CHECK-LABEL: @same_dynamic_extent(
// CHECK-NEXT: return %arg0
func.func @same_dynamic_extent(%grad: !d) -> !d {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %grad, %c0 : !d
  %x = tensor.empty(%n) : !d
  %0 = idx.strided_slice_grad %grad into %x[0::1] : !d into !d
  return %0 : !d
}

// CHECK-LABEL: @extents_to_check(
// CHECK-COUNT-3: idx.strided_slice_grad
func.func @extents_to_check(%grad: !d, %x: !d) -> (!d, !d, !d) {
  %0 = idx.strided_slice_grad %grad into %x[:] : !d into !d
  %1 = idx.strided_slice_grad %grad into %grad[:9] : !d into !d
  %2 = idx.strided_slice_grad %grad into %grad[1:] : !d into !d
  return %0, %1, %2 : !d, !d, !d
}

// CHECK-LABEL: @memrefs(
// CHECK-NEXT: idx.strided_slice_grad
func.func @memrefs(%grad: memref<4xf32>, %x: memref<4xf32>) {
  idx.strided_slice_grad %grad into %x[:] : memref<4xf32> into memref<4xf32>
  return
}
