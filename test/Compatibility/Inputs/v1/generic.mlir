"builtin.module"() ({
  "func.func"() <{function_type = () -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>), sym_name = "gathers"}> ({
    %24 = "arith.constant"() <{value = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00], [4.000000e+00, 5.000000e+00, 6.000000e+00]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
    %25 = "arith.constant"() <{value = dense<[-1, 0]> : tensor<2xi64>}> : () -> tensor<2xi64>
    %26 = "arith.constant"() <{value = dense<[[0, 7], [-9, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
    %27 = "arith.constant"() <{value = dense<[[1, 2], [-1, 0]]> : tensor<2x2xi16>}> : () -> tensor<2x2xi16>
    %28 = "arith.constant"() <{value = dense<[0, 1]> : tensor<2xindex>}> : () -> tensor<2xindex>
    %29 = "tensor.empty"() : () -> tensor<2x2xf32>
    %30 = "tensor.empty"() : () -> tensor<2xf32>
    %31 = "idx.gather"(%24, %25, %29) <{axis = -1 : i64, batch_dims = 0 : i64, out_of_bounds = #idx.out_of_bounds<error>}> : (tensor<2x3xf32>, tensor<2xi64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %32 = "idx.gather"(%24, %26, %29) <{axis = 1 : i64, batch_dims = 1 : i64, out_of_bounds = #idx.out_of_bounds<clamp>}> : (tensor<2x3xf32>, tensor<2x2xi32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %33 = "idx.gather"(%24, %27, %30) <{axis = 0 : i64, batch_dims = 0 : i64, no_wrap, out_of_bounds = #idx.out_of_bounds<drop>, packed}> : (tensor<2x3xf32>, tensor<2x2xi16>, tensor<2xf32>) -> tensor<2xf32>
    %34 = "idx.gather"(%24, %28, %28, %30) <{axis = 0 : i64, batch_dims = 0 : i64, out_of_bounds = #idx.out_of_bounds<assume>, sorted, unique}> : (tensor<2x3xf32>, tensor<2xindex>, tensor<2xindex>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%31, %32, %33, %34) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index) -> (tensor<2x4xi32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xi64>), sym_name = "scatters"}> ({
  ^bb0(%arg4: index):
    %12 = "arith.constant"() <{value = dense<[1.000000e+01, 2.000000e+01, 3.000000e+01]> : tensor<3xf32>}> : () -> tensor<3xf32>
    %13 = "arith.constant"() <{value = dense<[1.000000e+00, 2.000000e+00, 4.000000e+00, 8.000000e+00]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %14 = "arith.constant"() <{value = dense<[2, 0, -1, 0]> : tensor<4xi64>}> : () -> tensor<4xi64>
    %15 = "arith.constant"() <{value = dense<[2, 5, 0, 6]> : tensor<4xi64>}> : () -> tensor<4xi64>
    %16 = "arith.constant"() <{value = dense<[[[9]], [[-1]]]> : tensor<2x1x1xi32>}> : () -> tensor<2x1x1xi32>
    %17 = "tensor.empty"() : () -> tensor<2x4xi32>
    %18 = "tensor.empty"() : () -> tensor<2x2xi64>
    %19 = "idx.sort_indices"(%14, %arg4, %17) <{batch_dims = 0 : i64, extents = array<i64: -9223372036854775808>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (tensor<4xi64>, index, tensor<2x4xi32>) -> tensor<2x4xi32>
    %20 = "idx.scatter_add"(%13, %14, %19, %12) <{axis = 0 : i64, batch_dims = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 1>, out_of_bounds = #idx.out_of_bounds<error>}> : (tensor<4xf32>, tensor<4xi64>, tensor<2x4xi32>, tensor<3xf32>) -> tensor<3xf32>
    %21 = "idx.scatter_add"(%13, %14, %12) <{axis = 0 : i64, batch_dims = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 0, 1>, out_of_bounds = #idx.out_of_bounds<error>, relaxed, zero_init}> : (tensor<4xf32>, tensor<4xi64>, tensor<3xf32>) -> tensor<3xf32>
    %22 = "idx.scatter"(%13, %15, %12) <{axis = 0 : i64, batch_dims = 0 : i64, out_of_bounds = #idx.out_of_bounds<drop>, unique}> : (tensor<4xf32>, tensor<4xi64>, tensor<3xf32>) -> tensor<3xf32>
    %23 = "idx.sort_indices"(%16, %18) <{batch_dims = 1 : i64, clamp, extents = array<i64: 2, 3>, no_wrap, operandSegmentSizes = array<i32: 1, 0, 1>, packed}> : (tensor<2x1x1xi32>, tensor<2x2xi64>) -> tensor<2x2xi64>
    "func.return"(%19, %20, %21, %22, %23) : (tensor<2x4xi32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x2xi64>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (index) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<f32>, tensor<2x4xf32>, tensor<2x2xf32>, tensor<2xf32>), sym_name = "gradients"}> ({
  ^bb0(%arg3: index):
    %0 = "arith.constant"() <{value = dense<[[1.000000e+00, 2.000000e+00], [4.000000e+00, 8.000000e+00]]> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
    %1 = "arith.constant"() <{value = dense<[3.000000e+00, 5.000000e+00]> : tensor<2xf32>}> : () -> tensor<2xf32>
    %2 = "arith.constant"() <{value = dense<[1, -1]> : tensor<2xi64>}> : () -> tensor<2xi64>
    %3 = "arith.constant"() <{value = dense<[[true, false], [true, true]]> : tensor<2x2xi1>}> : () -> tensor<2x2xi1>
    %4 = "tensor.empty"() : () -> tensor<2x2xf32>
    %5 = "tensor.empty"() : () -> tensor<2xf32>
    %6 = "tensor.empty"() : () -> tensor<f32>
    %7 = "tensor.empty"() : () -> tensor<2x4xf32>
    %8:2 = "idx.index_put_grad"(%0, %2, %4, %5) <{axis = 0 : i64, batch_dims = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 1, 1>, out_of_bounds = #idx.out_of_bounds<error>}> : (tensor<2x2xf32>, tensor<2xi64>, tensor<2x2xf32>, tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>)
    %9 = "idx.index_put_grad"(%0, %3, %6) <{accumulate, axis = 0 : i64, batch_dims = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 0, 1>, out_of_bounds = #idx.out_of_bounds<error>, relaxed}> : (tensor<2x2xf32>, tensor<2x2xi1>, tensor<f32>) -> tensor<f32>
    %10 = "idx.strided_slice_grad"(%1, %arg3, %7) <{axes = array<i64: -1, 0>, slices = [#idx.slice<::-2>, #idx.slice<1:?>], squeeze = array<i64: 0>}> : (tensor<2xf32>, index, tensor<2x4xf32>) -> tensor<2x4xf32>
    %11:2 = "idx.select_grad"(%3, %0, %4, %5) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>, relaxed}> : (tensor<2x2xi1>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>)
    "func.return"(%8#0, %8#1, %9, %10, %11#0, %11#1) : (tensor<2x2xf32>, tensor<2xf32>, tensor<f32>, tensor<2x4xf32>, tensor<2x2xf32>, tensor<2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<i64>, memref<bf16>, memref<?xbf16, strided<[?], offset: ?>>) -> (), sym_name = "buffers"}> ({
  ^bb0(%arg0: memref<i64>, %arg1: memref<bf16>, %arg2: memref<?xbf16, strided<[?], offset: ?>>):
    "idx.scatter_add"(%arg1, %arg0, %arg2) <{axis = 0 : i64, batch_dims = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 0, 1>, out_of_bounds = #idx.out_of_bounds<error>, zero_init}> : (memref<bf16>, memref<i64>, memref<?xbf16, strided<[?], offset: ?>>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

