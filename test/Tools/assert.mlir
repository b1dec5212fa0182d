// A failed assertion fails the call. `not` would not accept an abort.
// RUN: not idx-run %s --input=0 2>&1 | FileCheck %s
// RUN: not idx-run %s --input=0 --target=cuda-sim 2>&1 | FileCheck %s
// CHECK: idx-run: error: the count must be positive

// RUN: idx-run %s --input=1
// RUN: idx-run %s --input=1 --target=cuda-sim

func.func @main(%count: index) {
  %c0 = arith.constant 0 : index
  %positive = arith.cmpi sgt, %count, %c0 : index
  cf.assert %positive, "the count must be positive"
  return
}
