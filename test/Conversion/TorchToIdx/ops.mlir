// RUN: idx-opt %s --convert-torch-to-idx --verify-diagnostics | FileCheck %s
// RUN: idx-opt %s --convert-torch-to-idx=out-of-bounds=drop --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=DROP

#row = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> (i, j)>
!rows = tensor<5x4xf32>
!table = tensor<10x4xf32>

// CHECK-LABEL: @embedding(
// CHECK: %[[DEST:.*]] = tensor.empty()
// CHECK-NEXT: %[[ROWS:.*]] = idx.gather %arg0[%arg1] into %[[DEST]] no_wrap :
// CHECK-NEXT: return %[[ROWS]]
// DROP-LABEL: @embedding(
// DROP: idx.gather {{.*}} out_of_bounds(drop)
// DROP: cf.assert
func.func @embedding(%x: !table, %ids: tensor<5xi64>) -> !rows {
  %c10 = arith.constant 10 : index
  %init = tensor.empty() : !rows
  %0 = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<5xi64>) outs(%init : !rows) {
  ^bb0(%id: i64, %old: f32):
    %i = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %fits = arith.cmpi slt, %i, %c10 : index
    cf.assert %fits, "out of range"
    %element = tensor.extract %x[%i, %j] : !table
    linalg.yield %element : f32
  } -> !rows
  return %0 : !rows
}

// No index is read, so it is no gather.
// CHECK-LABEL: @transpose(
// CHECK: tensor.extract %arg0
func.func @transpose(%x: !table, %init: tensor<4x10xf32>) -> tensor<4x10xf32> {
  %0 = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%init : tensor<4x10xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %element = tensor.extract %x[%j, %i] : !table
    linalg.yield %element : f32
  } -> tensor<4x10xf32>
  return %0 : tensor<4x10xf32>
}

// CHECK-LABEL: @scatters(
// CHECK: idx.scatter_reduce last {{.*}}[%arg1] packed :
// CHECK: idx.scatter {{.*}}[%arg1] packed no_wrap unique :
// CHECK: "tm_tensor.scatter"
// CHECK: "tm_tensor.scatter"
func.func @scatters(%x: !table, %ids: tensor<5x1xi32>, %rows: !rows) {
  %0 = "tm_tensor.scatter"(%rows, %ids, %x) <{dimension_map = array<i64: 0>, unique_indices = true}> ({
  ^bb0(%new: f32, %old: f32):
    "tm_tensor.yield"(%new) : (f32) -> ()
  }) : (!rows, tensor<5x1xi32>, !table) -> !table
  %1 = "iree_linalg_ext.scatter"(%rows, %ids, %0) <{dimension_map = array<i64: 0>, unique_indices = true}> ({
  ^bb0(%new: f32, %old: f32):
    "iree_linalg_ext.yield"(%new) : (f32) -> ()
  }) : (!rows, tensor<5x1xi32>, !table) -> !table
  // expected-remark @+1 {{its body must add, multiply, take an extreme or overwrite, as idx does with 'f32'}}
  %2 = "tm_tensor.scatter"(%rows, %ids, %1) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%new: f32, %old: f32):
    %max = arith.maxnumf %new, %old : f32
    "tm_tensor.yield"(%max) : (f32) -> ()
  }) : (!rows, tensor<5x1xi32>, !table) -> !table
  // expected-remark @+1 {{it must take updates, integer indices and a table that fit its dimension_map}}
  %3 = "tm_tensor.scatter"(%rows, %ids, %2) <{dimension_map = array<i64: 2>}>
      : (!rows, tensor<5x1xi32>, !table) -> !table
  return
}
