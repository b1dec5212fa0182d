// RUN: idx-opt %s --idx-renumber-switches | FileCheck %s

// CHECK-LABEL: @wide_case(
// CHECK: %[[DEFAULT:.*]] = arith.constant 1 : index
// CHECK: %[[NUMBER:.*]] = arith.constant 4294967301 : index
// CHECK: %[[MATCHES:.*]] = arith.cmpi eq, %arg0, %[[NUMBER]]
// CHECK: %[[FIRST:.*]] = arith.constant 0 : index
// CHECK: %[[TAKEN:.*]] = arith.select %[[MATCHES]], %[[FIRST]], %[[DEFAULT]]
// CHECK: scf.index_switch %[[TAKEN]]
// CHECK-NEXT: case 0 {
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
