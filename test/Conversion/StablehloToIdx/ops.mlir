// RUN: idx-opt %s --convert-stablehlo-to-idx | FileCheck %s

// test/Conformance has what JAX emits. These are the forms that it does not.

// The parts of a start come first, and address the table's axes in reverse.
// CHECK-LABEL: @leading_vector_axis(
// CHECK: tensor.extract_slice %arg1[1, 0] [1, 5]
// CHECK: tensor.extract_slice %arg1[0, 0] [1, 5]
// CHECK: %[[ROWS:.*]] = idx.gather %arg0[{{.*}} no_wrap out_of_bounds(clamp) : tensor<10x4xf32>[tensor<5xui8>, tensor<5xui8>]
// CHECK-NEXT: "stablehlo.tanh"(%[[ROWS]])
func.func @leading_vector_axis(%x: tensor<10x4xf32>, %i: tensor<2x5xui8>) -> tensor<5xf32> {
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 1>, indices_are_sorted = true,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [1, 0]>}>
      : (tensor<10x4xf32>, tensor<2x5xui8>) -> tensor<5xf32>
  %1 = "stablehlo.tanh"(%0) : (tensor<5xf32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// CHECK-LABEL: @two_tables(
// CHECK: %[[SUMS:.*]] = idx.scatter_add %arg0 into %arg0[%arg2] no_wrap out_of_bounds(drop) :
// CHECK: %[[ANY:.*]] = idx.scatter_reduce max %arg1 into %arg1[%arg2] no_wrap out_of_bounds(drop) :
// CHECK: return %[[SUMS]], %[[ANY]]
func.func @two_tables(%x: tensor<5xf32>, %y: tensor<5xi1>, %i: tensor<5xi32>)
    -> (tensor<5xf32>, tensor<5xi1>) {
  %0:2 = "stablehlo.scatter"(%x, %y, %i, %x, %y) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %p: tensor<i1>, %b: tensor<f32>, %q: tensor<i1>):
    %1 = "stablehlo.add"(%b, %a) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %2 = "stablehlo.or"(%p, %q) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "stablehlo.return"(%1, %2) : (tensor<f32>, tensor<i1>) -> ()
  }) : (tensor<5xf32>, tensor<5xi1>, tensor<5xi32>, tensor<5xf32>, tensor<5xi1>)
      -> (tensor<5xf32>, tensor<5xi1>)
  return %0#0, %0#1 : tensor<5xf32>, tensor<5xi1>
}

// It adds 9, which is not the extent.
// CHECK-LABEL: @no_wrap(
// CHECK: %[[IDS:.*]] = "stablehlo.select"
// CHECK: idx.gather %arg0[%[[IDS]]] into %{{.*}} no_wrap
func.func @no_wrap(%x: tensor<10xf32>, %i: tensor<5xi32>) -> tensor<5xf32> {
  %zero = "stablehlo.constant"() <{value = dense<0> : tensor<5xi32>}> : () -> tensor<5xi32>
  %nine = "stablehlo.constant"() <{value = dense<9> : tensor<5xi32>}> : () -> tensor<5xi32>
  %0 = "stablehlo.compare"(%i, %zero) <{comparison_direction = #stablehlo<comparison_direction LT>}>
      : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi1>
  %1 = "stablehlo.add"(%i, %nine) : (tensor<5xi32>, tensor<5xi32>) -> tensor<5xi32>
  %2 = "stablehlo.select"(%0, %1, %i) : (tensor<5xi1>, tensor<5xi32>, tensor<5xi32>) -> tensor<5xi32>
  %3 = "stablehlo.gather"(%x, %2) <{slice_sizes = array<i64: 1>, dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10xf32>, tensor<5xi32>) -> tensor<5xf32>
  return %3 : tensor<5xf32>
}

// CHECK-LABEL: @pads(
// CHECK: idx.strided_slice_grad %arg0 into %{{.*}}[1:6:2]
// CHECK: "stablehlo.pad"
func.func @pads(%x: tensor<3xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %zero = "stablehlo.constant"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %minus = "stablehlo.constant"() <{value = dense<-0.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = "stablehlo.pad"(%x, %zero) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 2>,
      interior_padding = array<i64: 1>}> : (tensor<3xf32>, tensor<f32>) -> tensor<8xf32>
  %1 = "stablehlo.pad"(%x, %minus) <{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 2>,
      interior_padding = array<i64: 1>}> : (tensor<3xf32>, tensor<f32>) -> tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}
