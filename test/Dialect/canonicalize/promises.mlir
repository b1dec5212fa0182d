// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<5xf32>
!d = tensor<?xf32>
!u = tensor<3xf32>
!i = tensor<3xi64>

// CHECK-LABEL: @all(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] out_of_bounds(assume) sorted unique :
func.func @all(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[0, 2, -1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @equal_once_wrapped(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] out_of_bounds(assume) sorted :
func.func @equal_once_wrapped(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[1, 4, -1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @descending_once_wrapped(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] out_of_bounds(assume) unique :
func.func @descending_once_wrapped(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[-1, 0, 1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @past_the_end(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] :
func.func @past_the_end(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[5, 0, 0]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @before_the_start(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] sorted unique :
func.func @before_the_start(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[-6, 0, 1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @no_wrap(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] no_wrap unique :
func.func @no_wrap(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[0, 1, -1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] no_wrap : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @dynamic_extent(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] sorted unique :
func.func @dynamic_extent(%u: !u, %t: !d) -> !d {
  %ids = arith.constant dense<[0, 1, 2]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !d[!i]
  return %0 : !d
}

// CHECK-LABEL: @wraps_on_a_dynamic_extent(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] :
func.func @wraps_on_a_dynamic_extent(%u: !u, %t: !d) -> !d {
  %ids = arith.constant dense<[-1, 0, 1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] : !u into !d[!i]
  return %0 : !d
}

// CHECK-LABEL: @given_promises_stay(
// CHECK: idx.scatter_add %arg0 into %arg1[%{{.*}}] out_of_bounds(assume) sorted unique :
func.func @given_promises_stay(%u: !u, %t: !t) -> !t {
  %ids = arith.constant dense<[1, 0, 1]> : !i
  %0 = idx.scatter_add %u into %t[%ids] sorted unique : !u into !t[!i]
  return %0 : !t
}

// CHECK-LABEL: @mask(
// CHECK: x_grad(%arg0 : tensor<5xf32>) :
func.func @mask(%t: !t) -> !t {
  %mask = arith.constant dense<[true, false, false, false, true]> : tensor<5xi1>
  %0 = idx.index_put_grad %t[%mask] x_grad(%t : !t) : !t[tensor<5xi1>]
  return %0 : !t
}

// CHECK-LABEL: @one_index_is_unknown(
// CHECK: into %arg2 :
func.func @one_index_is_unknown(%t: tensor<5x5xf32>, %j: !i, %u: !u) -> !u {
  %i = arith.constant dense<[0, 1, 2]> : !i
  %0 = idx.gather %t[%i, %j] into %u : tensor<5x5xf32>[!i, !i] into !u
  return %0 : !u
}
