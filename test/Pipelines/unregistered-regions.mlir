// An unregistered op with a region is kept, or diagnosed beside tensors.

// DEFINE: %{opt} = idx-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics
// RUN: %{opt} --idx-bufferize | FileCheck %s
// RUN: %{opt} --idx-lower-to-cpu | FileCheck %s
// RUN: %{opt} --idx-lower-to-gpu | FileCheck %s
// RUN: %{opt} --idx-lower-to-nvvm --idx-lower-host | FileCheck %s
// RUN: %{opt} --idx-lower-to-sim | FileCheck %s
// RUN: %{opt} --idx-lower-to-xpu | FileCheck %s

func.func @on_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'other.map' op must be registered to stand in a function with tensors}}
  %y = "other.map"(%x) ({
  ^bb0(%element: f32):
    "other.yield"(%element) : (f32) -> ()
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @beside_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'other.scope' op must be registered}}
  "other.scope"() ({
  ^bb0:
  }, {}) : () -> ()
  return %x : tensor<4xf32>
}

// -----

// CHECK: "other.table"
// CHECK: "other.entry"() {target = @tensors}
"other.table"() ({
  "other.entry"() {target = @tensors} : () -> ()
}) : () -> ()

// CHECK: "other.repeat"
// CHECK: "other.yield"
func.func @scalars(%x: f32, %memory: memref<?xf32>) {
  "other.repeat"(%memory) ({
  ^bb0(%count: i32):
    %square = arith.mulf %x, %x : f32
    %ratio = arith.divsi %count, %count : i32
    "other.yield"(%square, %ratio) : (f32, i32) -> ()
  }) : (memref<?xf32>) -> ()
  "other.empty"() ({
  ^bb0:
  }) : () -> ()
  return
}

// CHECK: @tensors(
// CHECK-NOT: idx.gather %{{.*}} : tensor
func.func @tensors(%x: tensor<4xf32>, %ids: tensor<4xi64>) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %y = idx.gather %x[%ids] into %e : tensor<4xf32>[tensor<4xi64>] into tensor<4xf32>
  return %y : tensor<4xf32>
}
