// RUN: idx-opt %s --verify-roundtrip | FileCheck %s
// RUN: idx-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: func @calls(
// CHECK-SAME: %[[X:.*]]: index, %[[N:.*]]: index)
func.func @calls(%x: index, %n: index) {
  // CHECK-NEXT: idx_rt.xpu begin("a \22site\22 ", 3)
  idx_rt.xpu begin("a \"site\" ", 3)
  // CHECK-NEXT: %[[Y:.*]] = idx_rt.xpu alloc_l3_or_gm(%[[N]]) -> index
  %y = idx_rt.xpu alloc_l3_or_gm(%n) -> index
  // CHECK-NEXT: idx_rt.xpu gather<bf16, i32>(%[[X]], %[[Y]], 0, [%[[N]], 64], 8, 0)
  idx_rt.xpu gather<bf16, i32>(%x, %y, 0, [%n, 64], 8, 0)
  // CHECK-NEXT: idx_rt.xpu constant<bool>(%[[X]], 1, -1) {note}
  idx_rt.xpu constant<bool>(%x, 1, -1) {note}
  // Equal calls are not merged, nor unused ones removed.
  // CHECK-NEXT: idx_rt.xpu alloc_l3_or_gm(%[[N]])
  %unused = idx_rt.xpu alloc_l3_or_gm(%n) -> index
  // CHECK-NEXT: idx_rt.xpu end()
  idx_rt.xpu end()
  return
}
