// RUN: idx-opt %s --convert-tensor-to-idx \
// RUN:   | FileCheck %s --implicit-check-not=idx.select_grad

// Execution/test_upstream_ops.py has the indexing maps of linalg.generic.

!c = tensor<2x3xi1>
!t = tensor<2x3xf32>

// CHECK-LABEL: @either_order(
// CHECK: %[[BOTH:.*]]:2 = idx.select_grad %arg0, %arg1 x_grad
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %[[BOTH]]#1
// CHECK-NEXT: return %[[BOTH]]#0, %[[NEGATED]]
func.func @either_order(%c: !c, %g: !t) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %y = arith.select %c, %zeros, %g : !c, !t
  %negated = arith.negf %y : !t
  %x = linalg.select ins(%c, %g, %zeros : !c, !t, !t) outs(%g : !t) -> !t
  return %x, %negated : !t, !t
}

// CHECK-LABEL: @tosa_broadcasts(
// CHECK: idx.select_grad {{.*}} : tensor<2x1xi1>, tensor<2x3xf32>
func.func @tosa_broadcasts(%c: tensor<2x1xi1>, %g: !t) -> (!t, !t) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}>
      : () -> tensor<1x1xf32>
  %x = tosa.select %c, %g, %zero : (tensor<2x1xi1>, !t, tensor<1x1xf32>) -> !t
  %y = tosa.select %c, %zero, %g : (tensor<2x1xi1>, tensor<1x1xf32>, !t) -> !t
  return %x, %y : !t, !t
}

// None of the others is raised.

// CHECK-LABEL: @no_partner(
func.func @no_partner(%c: !c, %d: !c, %g: !t, %h: !t)
    -> (!t, !t, !t, !t, !t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %negative = arith.constant dense<-0.0> : !t
  %ones = arith.constant dense<1.0> : !t
  %x = arith.select %c, %g, %zeros : !c, !t
  %0 = arith.select %c, %g, %zeros : !c, !t
  %1 = arith.select %d, %zeros, %g : !c, !t
  %2 = arith.select %c, %zeros, %h : !c, !t
  %3 = arith.select %c, %negative, %g : !c, !t
  %4 = arith.select %c, %ones, %g : !c, !t
  return %x, %0, %1, %2, %3, %4 : !t, !t, !t, !t, !t, !t
}

// CHECK-LABEL: @another_block(
func.func @another_block(%c: !c, %g: !t) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %x = arith.select %c, %g, %zeros : !c, !t
  %y = scf.execute_region -> !t {
    %0 = arith.select %c, %zeros, %g : !c, !t
    scf.yield %0 : !t
  }
  return %x, %y : !t, !t
}

// CHECK-LABEL: @scalar_condition(
func.func @scalar_condition(%c: i1, %g: !t) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %x = arith.select %c, %g, %zeros : !t
  %y = arith.select %c, %zeros, %g : !t
  return %x, %y : !t, !t
}

// CHECK-LABEL: @broadcast_gradient(
!d = tensor<?x3xf32>
!row = tensor<1x3xf32>
func.func @broadcast_gradient(%c: !c, %row: !row, %g: !d) -> (!t, !t, !d, !d) {
  %zeros = arith.constant dense<0.0> : !row
  %0 = tosa.select %c, %row, %zeros : (!c, !row, !row) -> !t
  %1 = tosa.select %c, %zeros, %row : (!c, !row, !row) -> !t
  %2 = tosa.select %c, %g, %zeros : (!c, !d, !row) -> !d
  %3 = tosa.select %c, %zeros, %g : (!c, !row, !d) -> !d
  return %0, %1, %2, %3 : !t, !t, !d, !d
}

#all = affine_map<(i, j) -> (i, j)>
#swap = affine_map<(i, j) -> (j, i)>
#plain = {indexing_maps = [#all, #all, #all],
          iterator_types = ["parallel", "parallel"]}
#swap_first = {indexing_maps = [#swap, #all, #all],
               iterator_types = ["parallel", "parallel"]}

// CHECK-LABEL: @body_does_more(
func.func @body_does_more(%c: !c, %g: !t) -> (!t, !t) {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !t
  %x = arith.select %c, %g, %zeros : !c, !t
  %y = linalg.generic #plain ins(%c, %g : !c, !t) outs(%g : !t) {
  ^bb0(%p: i1, %v: f32, %unused: f32):
    %negated = arith.negf %v : f32
    %0 = arith.select %p, %zero, %negated : f32
    linalg.yield %0 : f32
  } -> !t
  return %x, %y : !t, !t
}

// CHECK-LABEL: @transposed_gradient(
!s = tensor<2x2xf32>
func.func @transposed_gradient(%c: tensor<2x2xi1>, %g: !s) -> (!s, !s) {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !s
  %x = arith.select %c, %g, %zeros : tensor<2x2xi1>, !s
  %y = linalg.generic #swap_first
      ins(%g, %c : !s, tensor<2x2xi1>) outs(%g : !s) {
  ^bb0(%v: f32, %p: i1, %unused: f32):
    %0 = arith.select %p, %zero, %v : f32
    linalg.yield %0 : f32
  } -> !s
  return %x, %y : !s, !s
}

// A condition that is all false counts as zeros, but its shape still matters.
// CHECK-LABEL: @transposed_false_condition(
func.func @transposed_false_condition(%g: !t) -> (!t, !t) {
  %zero = arith.constant 0.0 : f32
  %c = arith.constant dense<false> : tensor<3x2xi1>
  %x = linalg.generic #swap_first
      ins(%c, %g : tensor<3x2xi1>, !t) outs(%g : !t) {
  ^bb0(%p: i1, %v: f32, %unused: f32):
    %0 = arith.select %p, %v, %zero : f32
    linalg.yield %0 : f32
  } -> !t
  %y = linalg.generic #swap_first
      ins(%c, %g : tensor<3x2xi1>, !t) outs(%g : !t) {
  ^bb0(%p: i1, %v: f32, %unused: f32):
    %0 = arith.select %p, %zero, %v : f32
    linalg.yield %0 : f32
  } -> !t
  return %x, %y : !t, !t
}
