// RUN: idx-opt %s --canonicalize=test-convergence | FileCheck %s

!t = tensor<4xf32>
!d = tensor<?xf32>
!c = tensor<4xi1>

// CHECK-LABEL: @all_false(
// CHECK-NEXT: %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<4xf32>
// CHECK-NEXT: return %[[ZEROS]], %arg0
func.func @all_false(%grad: !t, %x: !t) -> (!t, !t) {
  %cond = arith.constant dense<false> : !c
  %0:2 = idx.select_grad %cond, %grad x_grad(%x : !t) y_grad(%x : !t) : !c, !t
  return %0#0, %0#1 : !t, !t
}

// CHECK-LABEL: @still_a_sum(
// CHECK: %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<4xf32>
// CHECK: %[[SUM:.*]] = idx.select_grad %{{.*}}, %arg0 x_grad(%arg1 : tensor<f32>) :
// CHECK-NEXT: return %[[SUM]], %[[ZEROS]]
func.func @still_a_sum(%grad: !t, %x: tensor<f32>) -> (tensor<f32>, !t) {
  %cond = arith.constant dense<true> : !c
  %0:2 = idx.select_grad %cond, %grad
      x_grad(%x : tensor<f32>) y_grad(%grad : !t) : !c, !t
  return %0#0, %0#1 : tensor<f32>, !t
}

// CHECK-LABEL: @varies(
// CHECK: %[[BOTH:.*]]:2 = idx.select_grad
// CHECK-NEXT: return %[[BOTH]]#0, %[[BOTH]]#1
func.func @varies(%grad: !t, %x: !t) -> (!t, !t) {
  %cond = arith.constant dense<[true, true, true, false]> : !c
  %0:2 = idx.select_grad %cond, %grad x_grad(%x : !t) y_grad(%x : !t) : !c, !t
  return %0#0, %0#1 : !t, !t
}

// CHECK-LABEL: @one_condition(
// CHECK-NEXT: return %arg0
func.func @one_condition(%grad: !d) -> !d {
  %cond = arith.constant dense<true> : tensor<i1>
  %0 = idx.select_grad %cond, %grad x_grad(%grad : !d) : tensor<i1>, !d
  return %0 : !d
}

// CHECK-LABEL: @extents_to_check(
// CHECK-COUNT-3: idx.select_grad
func.func @extents_to_check(%grad: !d, %x: !d, %y: !t) -> (!d, !d, !t) {
  %four = arith.constant dense<true> : !c
  %one = arith.constant dense<true> : tensor<i1>
  %0 = idx.select_grad %four, %grad x_grad(%grad : !d) : !c, !d
  %1 = idx.select_grad %one, %grad x_grad(%x : !d) : tensor<i1>, !d
  %2 = idx.select_grad %one, %grad y_grad(%y : !t) : tensor<i1>, !d
  return %0, %1, %2 : !d, !d, !t
}
