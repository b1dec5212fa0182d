// RUN: idx-opt %s --convert-tensor-to-idx | FileCheck %s

!g = tensor<3xf32>
!t = tensor<9xf32>

// CHECK-LABEL: @constant(
// CHECK-NEXT: %[[DEST:.*]] = tensor.empty()
// CHECK-NEXT: idx.strided_slice_grad %arg0 into %[[DEST]][2:3, 1:7:2] squeeze [0]
func.func @constant(%grad: !g) -> tensor<4x9xf32> {
  %zeros = arith.constant dense<0.0> : tensor<4x9xf32>
  %0 = tensor.insert_slice %grad into %zeros[2, 1] [1, 3] [1, 2]
      : !g into tensor<4x9xf32>
  return %0 : tensor<4x9xf32>
}

// CHECK-LABEL: @fill_with_another_use(
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: %[[GRAD:.*]] = idx.strided_slice_grad %arg0 into %arg1[%arg2:%{{.*}}]
// CHECK-NEXT: return %[[GRAD]], %[[ZEROS]]
func.func @fill_with_another_use(%grad: !g, %t: !t, %first: index) -> (!t, !t) {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%t : !t) -> !t
  %0 = tensor.insert_slice %grad into %zeros[%first] [3] [1] : !g into !t
  return %0, %zeros : !t, !t
}

// CHECK-LABEL: @splat(
// CHECK-NOT: tensor.splat
// CHECK: tensor.empty(%arg1)
// CHECK-NEXT: idx.strided_slice_grad
func.func @splat(%grad: tensor<3xi8>, %n: index) -> tensor<?xi8> {
  %zero = arith.constant 0 : i8
  %zeros = tensor.splat %zero[%n] : tensor<?xi8>
  %0 = tensor.insert_slice %grad into %zeros[0] [3] [1]
      : tensor<3xi8> into tensor<?xi8>
  return %0 : tensor<?xi8>
}

// CHECK-LABEL: @not_zeros(
// CHECK-COUNT-4: tensor.insert_slice
func.func @not_zeros(%grad: !g, %t: !t, %value: f32) -> (!t, !t, !t, !t) {
  %negative = arith.constant dense<-0.0> : !t
  %ones = arith.constant dense<1.0> : !t
  %unknown = linalg.fill ins(%value : f32) outs(%t : !t) -> !t
  %empty = tensor.empty() : !t
  %0 = tensor.insert_slice %grad into %negative[0] [3] [1] : !g into !t
  %1 = tensor.insert_slice %grad into %ones[0] [3] [1] : !g into !t
  %2 = tensor.insert_slice %grad into %unknown[0] [3] [1] : !g into !t
  %3 = tensor.insert_slice %grad into %empty[0] [3] [1] : !g into !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// CHECK-LABEL: @strides(
// CHECK-COUNT-3: tensor.insert_slice
func.func @strides(%grad: !g, %step: index) -> (!t, !t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %0 = tensor.insert_slice %grad into %zeros[0] [3] [%step] : !g into !t
  %1 = tensor.insert_slice %grad into %zeros[0] [3] [0] : !g into !t
  %2 = tensor.insert_slice %grad into %zeros[4] [3] [-1] : !g into !t
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: @element_type(
// CHECK: tensor.insert_slice
func.func @element_type(%grad: tensor<3xi4>) -> tensor<9xi4> {
  %zeros = arith.constant dense<0> : tensor<9xi4>
  %0 = tensor.insert_slice %grad into %zeros[0] [3] [1]
      : tensor<3xi4> into tensor<9xi4>
  return %0 : tensor<9xi4>
}

// One step past the last element is no 64-bit number. The IR must stay valid.
// CHECK-LABEL: @end_overflows(
!huge = tensor<9223372036854775807xf32>
func.func @end_overflows(%grad: tensor<1xf32>) -> !huge {
  %zeros = arith.constant dense<0.0> : !huge
  %0 = tensor.insert_slice %grad into %zeros[9223372036854775806] [1] [2]
      : tensor<1xf32> into !huge
  return %0 : !huge
}
