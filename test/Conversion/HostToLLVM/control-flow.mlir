// RUN: idx-opt %s --idx-host-to-llvm --reconcile-unrealized-casts \
// RUN:   | FileCheck %s --implicit-check-not=scf.

// CHECK-LABEL: @wide_case(
// CHECK: %[[DEFAULT:.*]] = llvm.mlir.constant(1 : index)
// CHECK: %[[NUMBER:.*]] = llvm.mlir.constant(4294967301 : index)
// CHECK: %[[MATCHES:.*]] = llvm.icmp "eq" %arg0, %[[NUMBER]]
// CHECK: %[[FIRST:.*]] = llvm.mlir.constant(0 : index)
// CHECK: %[[TAKEN:.*]] = llvm.select %[[MATCHES]], %[[FIRST]], %[[DEFAULT]]
// CHECK: %[[NARROW:.*]] = llvm.trunc %[[TAKEN]]
// CHECK: llvm.switch %[[NARROW]]
// CHECK-NEXT: 0: ^
func.func @wide_case(%n: index) {
  scf.index_switch %n
  case 4294967301 {
    scf.yield
  }
  default {
    scf.yield
  }
  return
}

// The loop becomes two other `scf` loops on its way to branches.
// CHECK-LABEL: @nested(
// CHECK: llvm.icmp "slt" %{{.*}}, %arg0
// CHECK: llvm.cond_br %arg1
// CHECK: llvm.cond_br %arg2
// CHECK: llvm.call @idxrtShapeError
func.func @nested(%n: index, %checked: i1, %holds: i1) {
  scf.forall (%i) in (%n) {
    scf.if %checked {
      cf.assert %holds, "it does not hold"
    }
  }
  return
}
